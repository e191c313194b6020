"""`verify` with whisper-large against `generate` at batch 64, and `align` against `whisperx.align`. Needs CUDA."""

import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.clips import common_voice, write_manifest
from benchmarks.harness import run_peer, run_phoasr, show
from phoasr.core import audio

MODEL = "openai/whisper-large-v3"


def distinct_clips(folder: Path, count: int) -> list[tuple[Path, str]]:
    """A clip that comes round again is shifted by a sample, so that no model's memory of it helps."""
    originals, clips = common_voice("validated", count), []
    for number, (path, text) in enumerate(islice(cycle(originals), count)):
        file = folder / f"{number}.flac"
        file.write_bytes(audio.encode_flac(np.roll(audio.load(path), number // len(originals))))
        clips.append((file, text))
    return clips


def main(count: int = 20_000) -> None:
    if not torch.cuda.is_available():
        print("Not run: there is no CUDA device.")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        manifest, out = write_manifest(folder / "clips.jsonl", distinct_clips(folder, count)), folder / "out.jsonl"
        options = (manifest, "--recipe", "light", "--out")
        verify = run_phoasr("step", "verify", *options, folder / "verify.jsonl", "--set", f"verify.model={MODEL}")
        align = run_phoasr("step", "align", *options, folder / "align.jsonl")
        generate = run_peer("stock_generate.py", manifest, out, MODEL)
        whisperx = run_peer("whisperx_align.py", manifest, out)
    show("verify with whisper-large, against generate at batch 64", generate / verify, "x", at_least=5)
    show("align, against whisperx.align", whisperx / align, "x", at_least=5)
