"""What is scored of a row, and reading it from JSON lines or SegLST."""

import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_records
from phoasr.core.metrics.timing import TimedWord
from phoasr.core.text import SPEAKER_CHANGE

GROUPINGS = ("source", "region", "gender")

_EXAMPLE = '{"id": "1", "text": "xin chào"}'

# A file of JSON lines or SegLST, or its rows.
Rows = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


class Turn(NamedTuple):
    speaker: str
    text: str


@dataclass(slots=True)
class Transcript:
    """A row's text, or None if it has none; its turns, if it names the speakers; and its words that have times."""

    id: str | None = None
    text: str | None = ""
    turns: list[Turn] = field(default_factory=list)
    words: list[TimedWord] = field(default_factory=list)
    audio: str | None = None
    recording: str | None = None
    offset: float | None = None
    language: str | None = None
    groups: dict[str, str] = field(default_factory=dict)

    @property
    def session(self) -> str | None:
        """The name of the recording that this is all or part of."""
        return self.recording or self.id

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Transcript":
        """Raises `ValueError`, with the cause, for a row of the wrong shape."""
        if not isinstance(row, Mapping):
            raise ValueError("it is not a JSON object")
        if "session_id" in row and "text" not in row and not isinstance(row.get("words"), list):
            segment = {"recording": row["session_id"], "offset": row.get("start_time"), "text": row.get("words")}
            row = {**row, **segment, "id": None, "words": None}
        text, words = row.get("text"), row.get("words") or []
        if not isinstance(text, str | None):
            raise ValueError("`text` must be a string")
        if not isinstance(words, list) or not all(isinstance(word, Mapping) and "word" in word for word in words):
            raise ValueError("`words` must be a list of objects with `word`, `start` and `end`")
        if text is None and row.get("words") is not None:
            text = " ".join(str(word["word"]) for word in words)
        return cls(
            id=_name(row.get("id")),
            text=text,
            turns=_turns(text or "", words, _name(row.get("speaker"))),
            words=[_timed(word) for word in words if word.get("start") is not None and word.get("end") is not None],
            audio=_name(row["audio"]) if isinstance(row.get("audio"), str) else None,
            recording=_name(row.get("recording")),
            offset=None if row.get("offset") is None else _seconds(row["offset"]),
            language=_name(row.get("language")),
            groups={key: name for key in GROUPINGS if (name := _name(row.get(key)))},
        )


def read_transcripts(rows: Rows, name: str) -> list[Transcript]:
    """`name` stands for the rows in messages."""
    if isinstance(rows, str | os.PathLike):
        rows = _file_rows(Path(rows))
    transcripts: list[Transcript] = []
    keys: set[str] = set()
    for number, row in enumerate(rows, 1):
        try:
            transcripts.append(Transcript.from_row(row))
        except ValueError as error:
            raise PhoasrError(f"Row {number} of {name} cannot be scored: {error}.") from error
        keys.update(row)
    if transcripts and keys.isdisjoint({"text", "words"}):
        raise PhoasrError(f"No row of {name} has `text` or `words`; rename one of {', '.join(sorted(keys))}.")
    return transcripts


def join(session: str, parts: Sequence[Transcript]) -> Transcript:
    """The rows of one recording as one, in order of time, in the groups that they all share."""
    spoken = sorted((part for part in parts if part.text), key=lambda part: part.offset or 0.0)
    return Transcript(
        id=session,
        text=" ".join(part.text or "" for part in spoken) if any(part.text is not None for part in parts) else None,
        turns=[turn for part in spoken for turn in part.turns] if all(part.turns for part in spoken) else [],
        words=[_shifted(word, part.offset or 0.0) for part in spoken for word in part.words],
        language=parts[0].language,
        groups={key: name for key, name in parts[0].groups.items() if all(p.groups.get(key) == name for p in parts)},
    )


def _file_rows(path: Path) -> Iterator[Any]:
    for _, row in read_records(path):
        if isinstance(row, PhoasrError):
            raise PhoasrError(f"Cannot score {path}: {row}. Each line must be like {_EXAMPLE}.")
        yield row


def _turns(text: str, words: Sequence[Mapping[str, Any]], speaker: str | None) -> list[Turn]:
    names = [_name(word.get("speaker")) for word in words]
    if not any(names):
        return [Turn(speaker, text)] if speaker and SPEAKER_CHANGE not in text else []
    # A diariser leaves some words unnamed; they go to the speaker before them.
    current = next(filter(None, names))
    named = [(current := name or current, str(word["word"])) for name, word in zip(names, words, strict=True)]
    return [Turn(name, " ".join(word for _, word in run)) for name, run in groupby(named, key=lambda pair: pair[0])]


def _timed(word: Mapping[str, Any]) -> TimedWord:
    start, end = _seconds(word["start"]), _seconds(word["end"])
    if end < start:
        raise ValueError(f"the word {word['word']!r} ends at {end:g} s, before its start at {start:g} s")
    return {"word": str(word["word"]), "start": start, "end": end}


def _shifted(word: TimedWord, seconds: float) -> TimedWord:
    return {**word, "start": word["start"] + seconds, "end": word["end"] + seconds}


def _seconds(value: Any) -> float:
    try:
        if math.isfinite(seconds := float(value)):
            return seconds
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{value!r} is not a number of seconds")


def _name(value: Any) -> str | None:
    return None if value is None else unicodedata.normalize("NFC", str(value)).strip() or None
