"""What every layout is: a way to read rows from a tree."""

import itertools
import posixpath
import random
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from phoasr.core.audio import Encoded, open_audio
from phoasr.core.errors import BadRow
from phoasr.core.progress import note
from phoasr.core.rows import Row, reject
from phoasr.dataset_builders.locating import Locator, shown
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.speakers import speaker_labels
from phoasr.dataset_builders.spellings import folder_split
from phoasr.dataset_builders.trees import Tree, is_media, without_suffix

_SAMPLED_HEADERS = 200
# Layouts whose paths say who speaks: VIVOS, LibriSpeech and Vietnam-Celeb.
_PATH_CONVENTIONS = (
    re.compile(r"(?:^|/)waves/(?P<speaker>[^/]+)/(?P<id>(?P=speaker)_[^/]+)\.\w+$"),
    re.compile(r"(?:^|/)(?P<speaker>\d+)/(?:\d+/)?(?P<id>(?P<recording>(?P=speaker)-\d+)-\d+)\.\w+$"),
    re.compile(r"(?:^|/)(?P<speaker>id\d{5})/\d+\.wav$"),
)


class Estimate(NamedTuple):
    """Each is None where it is unknown."""

    rows: int | None
    hours: float | None
    download_bytes: int | None


class Layout(ABC):
    """Its rows have only the columns that it knows, and an `id` or else a `key` to make one from."""

    kind: str

    def __init__(self, tree: Tree, options: SourceOptions) -> None:
        self.tree = tree
        self.options = options

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    @abstractmethod
    def stamps(self) -> Iterable[str]:
        """Strings that change when the rows do."""

    @abstractmethod
    def estimate(self) -> Estimate: ...

    def wants(self, split: str | None) -> bool:
        return self.options.split in (None, split)


class FileLayout(Layout):
    """A layout whose audio lies in files of its tree."""

    def __init__(self, tree: Tree, options: SourceOptions) -> None:
        super().__init__(tree, options)
        self.locator = Locator(tree)
        # Whether the user meant the whole tree, and should hear of recordings that no row names.
        self.covers_tree = True
        self._is_outside = cache(tree.is_outside)
        self.note_once = cache(lambda message: note(f"{options.name}: {message}"))

    @abstractmethod
    def entries(self) -> Iterator[Row]:
        """Rows that name their `file` in place of `audio`."""

    def rows(self) -> Iterator[Row]:
        # Segments of one recording follow each other, and share its bytes.
        read = lru_cache(1)(self.tree.audio)
        unlisted = set(self.tree.media) if self.covers_tree and not self.options.split else set()
        for entry in self.tree.in_reading_order(self._wanted_entries()):
            if file := entry.pop("file", None):
                unlisted.discard(file)
                try:
                    entry["audio"] = dict(read(file))
                except BadRow as reason:
                    reject(entry, "source", str(reason))
            yield entry
        if unlisted and not self.options.limit:
            self.note_once(f"no row names {len(unlisted):,} of the audio files, such as {min(unlisted)}")

    def stamps(self) -> Iterable[str]:
        if self.tree.version:
            return [self.tree.version]
        return (f"{entry} {self.tree.stamp(entry.get('file', ''))}" for entry in self._wanted_entries())

    def estimate(self) -> Estimate:
        rows, seconds, untimed, download = 0, 0.0, 0, 0
        sample: list[Row] = []
        chance = random.Random(0)
        for entry in self._wanted_entries():
            rows += 1
            download += self.tree.download_bytes([entry["file"]] if "file" in entry else [])
            if (known := _stated_seconds(entry)) is not None:
                seconds += known
            elif "file" in entry:
                untimed += 1
                place = len(sample) if len(sample) < _SAMPLED_HEADERS else chance.randrange(untimed)
                if place < _SAMPLED_HEADERS:
                    sample[place : place + 1] = [entry]
        if sample and download:
            return Estimate(rows, None, download)
        measured = [self.seconds(entry["file"]) or 0.0 for entry in self.tree.in_reading_order(sample)]
        return Estimate(rows, (seconds + untimed * sum(measured) / max(len(measured), 1)) / 3600, download)

    def seconds(self, file: str) -> float | None:
        with suppress(BadRow):
            return header_seconds(self.tree.audio(file))
        return None

    def with_audio(self, entry: Row, reference: Any, listed_in: str, above: int = 0) -> Row:
        """The entry with the file that a manifest refers to, or with the reason that there is none."""
        if isinstance(reference, dict):
            reference = reference.get("path")
        reference = str(reference or "").encode(errors="replace").decode()
        try:
            entry["file"] = self.locator.locate(reference, posixpath.dirname(listed_in), above)
        except BadRow as reason:
            reject(entry, "source", str(reason))
            if reference.strip() and "://" not in reference:
                entry["key"] = _key(shown(reference))
        if self._is_outside(listed_in):
            entry["outside"] = True
        return entry

    def _wanted_entries(self) -> Iterator[Row]:
        labels = speaker_labels(self.tree) if self.covers_tree else {}
        entries = (entry for entry in map(self._with_path, self.entries()) if self.wants(entry.get("split")))
        for entry in itertools.islice(entries, self.options.limit):
            yield labels.get(entry.get("speaker", ""), {}) | {key: got for key, got in entry.items() if got is not None}

    def _with_path(self, entry: Row) -> Row:
        """Add what the file's place says."""
        if not (file := entry.get("file")):
            return entry
        if (name := file.encode(errors="replace").decode()) != file:
            del entry["file"]
            reject(entry, "source", f"file name is not Unicode ({shown(name)})")
        elif self.tree.is_outside(file):
            entry["outside"] = True
        entry["key"] = _key(inside := shown(name))
        if "span" in entry:
            entry.setdefault("recording", entry["key"])
            entry["key"] += f"-{round(entry['span']['start'] * 1000):08d}"
        elif found := next(filter(None, (pattern.search(inside) for pattern in _PATH_CONVENTIONS)), None):
            entry = found.groupdict() | entry
        entry["split"] = entry.get("split") or folder_split(posixpath.dirname(inside))
        return entry


def header_seconds(audio: Encoded | None) -> float | None:
    """A recording's length, if its header can be read."""
    with suppress(BadRow), open_audio(audio or "") as stream:
        return stream.seconds
    return None


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", without_suffix(name) if is_media(name) else name)


def _stated_seconds(entry: Row) -> float | None:
    span = entry.get("span")
    return span["end"] - span["start"] if span and span["end"] is not None else entry.get("duration")
