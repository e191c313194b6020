"""What the training benchmarks share: Common Voice split anew by speaker, a short run, and its errors."""

import json
from collections import Counter
from pathlib import Path

import torch
from datasets import Dataset
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from benchmarks.clips import common_voice_table
from phoasr import runner
from phoasr.core import audio
from phoasr.core.loading import OpenedDataset
from phoasr.core.metrics import Counts, n_wer_counts
from phoasr.core.models.device import best_device, fastest_dtype
from phoasr.core.models.whisper import Whisper
from phoasr.core.rows import COLUMNS, Row, new_row, stable_rank, to_table
from phoasr.processors.clean import Clean

TINY = "openai/whisper-tiny"
_HELD_OUT_ROWS = 250
_MOST_ROWS_OF_A_HELD_OUT_SPEAKER = 15


def listed() -> list[Row]:
    """The Vietnamese clips that listeners validated."""
    return [
        new_row(
            id=line["path"],
            language="vi",
            speaker=line["client_id"],
            raw_text=line["sentence"],
            text=line["sentence"],
            audio={"bytes": None, "path": str(line["file"])},
        )
        for line in common_voice_table()
    ]


def built(folder: Path, test_share: float) -> Path:
    """A `light` build of the validated clips, split anew by speaker."""
    lines = [{key: row[key] for key in ("id", "speaker", "text")} | {"audio": row["audio"]["path"]} for row in listed()]
    (manifest := folder / "commonvoice.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    runner.build(manifest, folder / "build", recipe="light", settings={"split.test": test_share})
    return folder / "build"


def common_voice(most: int | None = None) -> tuple[list[Row], list[Row]]:
    """Cleaned rows to train on, and rows of many other speakers. With `most`, only that many of the former."""
    rows = listed()
    sizes, unseen = Counter(row["speaker"] for row in rows), set()
    for speaker in sorted(sizes, key=lambda speaker: stable_rank(0, speaker)):
        if sizes[speaker] <= _MOST_ROWS_OF_A_HELD_OUT_SPEAKER and sum(map(sizes.get, unseen)) < _HELD_OUT_ROWS:
            unseen.add(speaker)
    train = [row for row in rows if row["speaker"] not in unseen]
    held = [row for row in rows if row["speaker"] in unseen]
    if most:
        train, held = sorted(train, key=lambda row: stable_rank(0, row["id"]))[:most], []
    return Clean().run(train), Clean().run(held)


def run_settings(rows: list[Row], out: Path) -> dict:
    """Arguments for a trainer that keep its last weights and leave scoring to the benchmark."""
    split = Dataset(to_table(rows, COLUMNS))
    opened = OpenedDataset({"train": split, "validation": split.select([0])}, "default", "local-", ["cc0-1.0"])
    return {"dataset": "commonvoice-vi", "opened": opened, "out": out, "validate_every": 10**9, "test_rows": 0}


def errors(model: str | Path, rows: list[Row]) -> Counts:
    """A Whisper's N-WER counts, by greedy decoding of the full window."""
    device = best_device()
    weights = WhisperForConditionalGeneration.from_pretrained(model, dtype=fastest_dtype(device)).to(device)
    with torch.no_grad():
        whisper = Whisper(weights, WhisperProcessor.from_pretrained(model))
        heard = whisper.transcribe([audio.load(row["audio"]) for row in rows], "vi")
    return n_wer_counts([row["text"] for row in rows], [hypothesis.text for hypothesis in heard], "vi")
