"""The row schema that sources, steps, builds and trainers share."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

import pyarrow as pa

Row = dict[str, Any]

SPLITS = ("train", "validation", "test")
TIME_GRID = 0.02


class Word(TypedDict):
    """One word of `text.split()`, with its punctuation, timed in seconds from the clip's start."""

    word: str
    start: float
    end: float
    score: float | None
    speaker: str | None


AUDIO = pa.struct({"bytes": pa.binary(), "path": pa.string()})
WORDS = pa.list_(
    pa.struct(
        {"word": pa.string(), "start": pa.float64(), "end": pa.float64(), "score": pa.float64(), "speaker": pa.string()}
    )
)

COLUMNS: dict[str, pa.DataType] = {
    "id": pa.string(),
    "source": pa.string(),
    "license": pa.string(),
    "language": pa.string(),
    "split": pa.string(),
    "audio": AUDIO,
    "duration": pa.float64(),
    "recording": pa.string(),
    "offset": pa.float64(),
    "source_rate": pa.int32(),
    "speaker": pa.string(),
    "channel": pa.string(),
    "gender": pa.string(),
    "age": pa.string(),
    "region": pa.string(),
    "province": pa.string(),
    "raw_text": pa.string(),
    "text_origin": pa.string(),
    "text": pa.string(),
    "spoken_text": pa.string(),
    "words": WORDS,
    "rejected": pa.string(),
}

# What a source knows about cutting a recording. `segment` consumes these, and no build stores them.
HINTS: dict[str, pa.DataType] = {
    "span": pa.struct({"start": pa.float64(), "end": pa.float64(), "audio_channel": pa.int32()}),
    "cues": pa.list_(
        pa.struct({"start": pa.float64(), "end": pa.float64(), "text": pa.string(), "speaker": pa.string()})
    ),
}


def new_row(**values: Any) -> Row:
    """A row with every column, null where no value is given."""
    return dict.fromkeys(COLUMNS) | values


def reject(row: Row, step: str, reason: str) -> None:
    """Set a row aside, keeping the first reason. Particulars go in brackets after the kind of reason."""
    if row.get("rejected") is None:
        row["rejected"] = f"{step}: {reason}"


def reason_kind(rejected: str) -> str:
    """`clean: too long (41.0 s)` becomes `clean: too long`, so that reasons can be counted."""
    return rejected.split(" (", 1)[0]


def speakers_of(row: Row) -> set[str]:
    """Everyone whom a row or its words name."""
    return {speaker for part in (row, *(row.get("words") or ())) if (speaker := part.get("speaker"))}


def on_grid(seconds: float) -> float:
    """Round a time to the 20 ms grid."""
    return round(round(seconds / TIME_GRID) * TIME_GRID, 2)


def stable_rank(seed: int, key: str) -> int:
    """A seeded pseudo-random number for a key: sorting by it shuffles the same way in any row order."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=8).digest())


def digest(*parts: Any) -> str:
    """A short key for JSON values."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=8).hexdigest()


def to_table(rows: Iterable[Row], columns: Mapping[str, pa.DataType]) -> pa.Table:
    """The named columns of some rows, typed even where every value is null."""
    return pa.Table.from_pylist(list(rows), schema=pa.schema(columns))
