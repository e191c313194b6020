"""The clips of a source that can be turns. They wait on disk, so that memory does not grow with their audio."""

import os
import pickle
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, BinaryIO, NamedTuple

from phoasr.core.errors import BadRow
from phoasr.core.progress import progress
from phoasr.core.rows import COLUMNS, SPLITS, Row, speakers_of
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.dataset_builders.conversations.folder import REJECT_COLUMNS
from phoasr.dataset_builders.conversations.turns import check_word_times
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.source import Source


class _Label(NamedTuple):
    speaker: str
    split: str
    language: str
    recording: str | None


class _Shelf:
    """Values that wait in a file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: dict[str, int] = {}

    def put(self, id: str, value: Any) -> None:
        self._places[id] = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file)

    def get(self, id: str) -> Any:
        if id not in self._places:
            return None
        self._file.seek(self._places[id])
        return pickle.load(self._file)


class Clips:
    """`outside` says whether any audio lay outside its manifest's folder, and so may not be published."""

    def __init__(self, source: Source, scratch: BinaryIO, needs_word_times: bool) -> None:
        self.rejects: list[Row] = []
        self.outside = False
        self._source, self._taken = source, Ledger()
        self._stored, self._audio = _Shelf(scratch), _Shelf(scratch)
        self._embedded: set[str] = set()
        self._labels: dict[str, _Label] = {}
        self._names: dict[tuple[str, str], str] = {}
        self._highest_split: dict[str, str] = {}
        for row in progress(source.rows(), "reading clips"):
            # What a model made up is never held out.
            row["split"] = "train" if row["text_origin"] == "synthetic" else row["split"] or "train"
            self._note_split(row)
            if row["rejected"]:
                self.rejects.append(as_reject(row))
                continue
            try:
                self._add(row, needs_word_times)
            except BadRow as reason:
                self.rejects.append(set_aside(row, str(reason)))

    def fetch_audio(self, ids: Iterable[str]) -> None:
        """Shards and archives can be read only in order, so the wanted clips are copied out of them."""
        wanted = self._embedded.intersection(ids)
        for row in progress(self._source.rows(), "reading audio") if wanted else ():
            if row["id"] in wanted:
                self._audio.put(row["id"], row["audio"]["bytes"])

    def row(self, id: str) -> Row:
        row = self._stored.get(id)
        return row | {"audio": {"bytes": self._audio.get(id), "path": row["audio"]}}

    def by_recording(self) -> dict[str, list[str]]:
        """The ids of each recording's clips, in order."""
        recordings = defaultdict(list)
        for id in sorted(self._labels):
            recordings[str(self._labels[id].recording)].append(id)
        return recordings

    def by_speaker(self) -> dict[tuple[str, str], dict[str, list[str]]]:
        """For each split and language, the ids of each speaker's clips. Nobody is left in two splits."""
        groups: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for id, (speaker, split, language, _) in list(self._labels.items()):
            if split == self._highest_split[speaker]:
                groups[split, language][speaker].append(id)
            else:
                self._set_aside(id, f"speaker is in {self._highest_split[speaker]}")
        return dict(sorted(groups.items()))

    def set_aside_others(self, used: Collection[str], reason: str) -> None:
        for id in [id for id in self._labels if id not in used]:
            self._set_aside(id, reason)

    def _set_aside(self, id: str, reason: str) -> None:
        del self._labels[id]
        self.rejects.append(set_aside(self._stored.get(id), reason))

    def _name(self, source: str, speaker: str) -> str:
        """The speaker's own, unless another source has a speaker of that name."""
        if (source, speaker) not in self._names:
            self._names[source, speaker] = self._taken.unique(speaker)
        return self._names[source, speaker]

    def _note_split(self, row: Row) -> None:
        for name in (self._name(row["source"], speaker) for speaker in sorted(speakers_of(row))):
            self._highest_split[name] = max(row["split"], self._highest_split.get(name, "train"), key=SPLITS.index)

    def _add(self, row: Row, needs_word_times: bool) -> None:
        in_words = speakers_of({"words": row["words"]})
        named = row["speaker"] or next(iter(in_words), None)
        if not row["text"]:
            raise BadRow("no text")
        if row.get("span") or row.get("cues"):
            raise BadRow("a part of a recording, which `phoasr build` must cut first")
        if len(in_words) > 1 or SPEAKER_CHANGE in row["text"]:
            raise BadRow("several speakers")
        if not named:
            raise BadRow("no speaker is named")
        if row["words"] or needs_word_times:
            check_word_times(row)
        speaker, sound = self._name(row["source"], named), row["audio"] or {}
        stored = {column: row[column] for column in COLUMNS} | {"speaker": speaker, "audio": sound.get("path")}
        self._stored.put(row["id"], stored)
        if sound.get("bytes") is not None:
            self._embedded.add(row["id"])
        self._labels[row["id"]] = _Label(speaker, row["split"], row["language"], row["recording"])
        self.outside |= bool(row.get("outside"))


def as_reject(row: Row) -> Row:
    return {column: row[column] for column in REJECT_COLUMNS}


def set_aside(row: Row, reason: str) -> Row:
    return as_reject(row | {"rejected": f"mix: {reason}"})
