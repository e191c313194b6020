"""Manifests for NeMo, Lhotse and LJSpeech's readers, one for each split."""

import gzip
import itertools
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

from phoasr.core.progress import note
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.exporting.clips import Clip
from phoasr.exporting.timings import timed_words

_LABELS = ("speaker", "gender", "language")
_OTHERS = ("spoken_text", "text_origin", "age", "region", "province", "estimated", "source", "license")


def write_nemo(clips: Iterable[Clip], folder: Path) -> None:
    for split, part in _by_split(clips):
        with (folder / f"{split}_manifest.json").open("w", encoding="utf-8") as file:
            for clip in part:
                line = {"audio_filepath": str(clip.path), "duration": clip.seconds, "text": clip.row["text"] or ""}
                _write_line(file, line | _known(clip, "id", *_LABELS, *_OTHERS, "words"))


def write_lhotse(clips: Iterable[Clip], folder: Path) -> None:
    for split, part in _by_split(clips):
        with ExitStack() as stack:
            files = [
                stack.enter_context(gzip.open(folder / f"{kind}_{split}.jsonl.gz", "wt", encoding="utf-8"))
                for kind in ("recordings", "supervisions", "cuts")
            ]
            for clip in part:
                for file, record in zip(files, _lhotse_records(clip), strict=True):
                    _write_line(file, record)


def write_ljspeech(clips: Iterable[Clip], folder: Path) -> None:
    """`metadata.csv` has every clip, as `name|text|spoken text`."""
    untranscribed = 0
    with (folder / "metadata.csv").open("w", encoding="utf-8", newline="\n") as whole:
        for split, part in _by_split(clips):
            with (folder / f"metadata_{split}.csv").open("w", encoding="utf-8", newline="\n") as file:
                for clip in part:
                    if not (text := clip.row["text"]):
                        untranscribed += 1
                        clip.path.unlink()
                        continue
                    line = f"{clip.path.stem}|{_one_cell(text)}|{_one_cell(clip.row['spoken_text'] or text)}\n"
                    whole.write(line)
                    file.write(line)
    if untranscribed:
        note(f"{untranscribed:,} rows are left out, since they have no text.")


def _lhotse_records(clip: Clip) -> tuple[dict[str, Any], ...]:
    id = clip.row["id"]
    recording = {
        "id": id,
        "sources": [{"type": "file", "channels": [0], "source": str(clip.path)}],
        "sampling_rate": clip.rate,
        "num_samples": clip.frames,
        "duration": clip.seconds,
        "channel_ids": [0],
    }
    whole = {"id": id, "start": 0.0, "duration": clip.seconds, "channel": 0}
    supervision = whole | {"recording_id": id, "custom": _known(clip, *_OTHERS)} | _known(clip, "text", *_LABELS)
    if words := timed_words(clip):
        items = [[word["word"], word["start"], round(word["end"] - word["start"], 6), word["score"]] for word in words]
        supervision["alignment"] = {"word": items}
    return recording, supervision, whole | {"supervisions": [supervision], "recording": recording, "type": "MonoCut"}


def _by_split(clips: Iterable[Clip]) -> Iterator[tuple[str, Iterator[Clip]]]:
    return itertools.groupby(clips, attrgetter("split"))


def _known(clip: Clip, *columns: str) -> dict[str, Any]:
    return {column: clip.row[column] for column in columns if clip.row.get(column) is not None}


def _write_line(file: IO[str], record: dict[str, Any]) -> None:
    file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _one_cell(text: str) -> str:
    """The format has no quoting, so its separators cannot be kept."""
    return " ".join(text.replace("|", " ").replace(SPEAKER_CHANGE, " ").split())
