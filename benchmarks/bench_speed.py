"""Each step and the whole build against the tools that people use now, through the CLI with start-up included."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import phoasr
from benchmarks.clips import common_voice, write_manifest
from benchmarks.harness import run_peer, run_phoasr, seconds, show
from phoasr.core.metrics import n_wer

MODEL = "openai/whisper-small"


def read(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def ffmpeg_each(clips: list[tuple[Path, str]], folder: Path) -> None:
    for path, _ in clips:
        command = ["ffmpeg", "-v", "error", "-i", path, "-ac", "1", "-ar", "16000", folder / f"{path.stem}.flac"]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)


def compare(label: str, theirs: float, ours: float, at_least: float) -> None:
    show(f"{label} ({theirs:.1f} s against {ours:.1f} s)", theirs / ours, "x", at_least=at_least)


def measure_clean(clips: list[tuple[Path, str]], folder: Path) -> float:
    """Returns ffmpeg's seconds a clip."""
    folder.mkdir()
    manifest, out = write_manifest(folder / "clips.jsonl", clips), folder / "clean.jsonl"
    ours = run_phoasr("step", "clean", manifest, "--out", out)
    theirs = seconds(lambda: ffmpeg_each(clips, folder))
    compare(f"clean, {len(clips)} clips: one ffmpeg a clip", theirs, ours, 15)
    speed = sum(row["duration"] or 0 for row in read(out)) / ours / (os.cpu_count() or 1)
    show(f"clean, {len(clips)} clips: real time a core", speed, "x", at_least=1000)
    return theirs / len(clips)


def main(count: int = 500, decoded: int = 500) -> None:
    """faster-whisper takes the first `decoded` clips. It pads each to 30 s, so its time scales with their number."""
    if not shutil.which("ffmpeg"):
        raise SystemExit("This benchmark needs ffmpeg on PATH as its peer.")
    clips = common_voice("validated", count)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        every = common_voice("validated") + common_voice("invalidated")
        ffmpeg = measure_clean(every, folder / "clean") * count
        manifest = write_manifest(folder / "clips.jsonl", clips)
        unlabelled = write_manifest(folder / "unlabelled.jsonl", clips, with_text=False)
        verify = run_phoasr("step", "verify", manifest, "--recipe", "light", "--out", folder / "verify.jsonl")
        transcribe = run_phoasr("step", "transcribe", unlabelled, "--recipe", "light", "--out", folder / "labels.jsonl")
        align = run_phoasr("step", "align", manifest, "--recipe", "light", "--out", folder / "align.jsonl")
        build = run_phoasr("build", manifest, "--recipe", "light", "--out", folder / "build")
        whisperx = run_peer("whisperx_align.py", manifest, folder / "whisperx.jsonl")
        phoasr.export(MODEL, folder / "peer", format="ctranslate2", quantization="int8")
        first = write_manifest(folder / "first.jsonl", clips[:decoded])
        decode = run_peer("faster_whisper_decode.py", first, folder / "peer.jsonl", folder / "peer") * count / decoded
        peer, labels = read(folder / "peer.jsonl"), read(folder / "labels.jsonl")

    compare("verify: faster-whisper", decode, verify, 4)
    compare("transcribe: faster-whisper", decode, transcribe, 2)
    compare("align: whisperx.align", whisperx, align, 2.5)
    compare("build: the three peers in a row", ffmpeg + decode + whisperx, build, 3)
    texts = [row["text"] for row in peer]
    full = 100 * n_wer(texts, [row["heard"] for row in peer], "vi")
    short = 100 * n_wer(texts, [row["raw_text"] or "" for row in labels[:decoded]], "vi")
    show("WER of faster-whisper, with the full window", full, "%")
    show("WER of transcribe, with the short window", short, "%", at_most=round(full + 1.5, 1))
    papers = sum(n_wer([row["text"]], [row["heard"]], "vi") <= 0.05 for row in peer)
    show("clips kept by the 5% rule on faster-whisper's output", 100 * papers / decoded, "%")
