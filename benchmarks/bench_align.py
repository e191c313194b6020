"""`phoasr step align` against `whisperx.align`, with the same weights, start-up and calibration included."""

import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import run_peer, run_phoasr, show
from benchmarks.splicing import source_clips
from phoasr.core import audio


def write_manifest(folder: Path, count: int) -> tuple[Path, float]:
    """Common Voice clips as 16 kHz FLAC, and their seconds. No two are alike, so that none is remembered."""
    manifest, seconds = folder / "clips.jsonl", 0.0
    clips = [clip for clip in source_clips("vi") if clip[0].suffix == ".mp3"]
    with manifest.open("w", encoding="utf-8") as lines:
        for number, (path, text) in enumerate(islice(cycle(clips), count)):
            samples = np.roll(audio.load(path), number // len(clips))
            (folder / f"{number}.flac").write_bytes(audio.encode_flac(samples))
            print(json.dumps({"audio": f"{number}.flac", "text": text}), file=lines)
            seconds += len(samples) / audio.SAMPLE_RATE
    return manifest, seconds


def main(count: int | None = None) -> None:
    on_gpu = torch.cuda.is_available()
    # On a GPU, 500 clips would measure little but start-up.
    count = count or (5000 if on_gpu else 500)
    with tempfile.TemporaryDirectory() as name:
        manifest, seconds = write_manifest(Path(name), count)
        ours = run_phoasr("step", "align", manifest, "--recipe", "light", "--out", Path(name, "ours.jsonl"))
        theirs = run_peer("whisperx_align.py", manifest, Path(name, "theirs.jsonl"))
    show(f"align {count} clips: whisperx.align", seconds / theirs, "x real time")
    show(f"align {count} clips: phoasr", seconds / ours, "x real time")
    show(
        f"align: speed against whisperx.align on a {'GPU' if on_gpu else 'CPU'}",
        theirs / ours,
        "x",
        at_least=5 if on_gpu else 2.5,
    )
