"""Tables that list clips: JSONL, NeMo, audiofolder, LJSpeech, LibriSpeech, VIVOS, FOSD and spreadsheets."""

import itertools
import json
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Self

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.rows import Row, reject
from phoasr.dataset_builders.fields import make_span, match_columns, read_fields
from phoasr.dataset_builders.guessing import is_audio_path
from phoasr.dataset_builders.headers import Record
from phoasr.dataset_builders.layouts.base import FileLayout
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.locating import RECIPE_LEVELS, fold
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import SPLIT_ORDER, split
from phoasr.dataset_builders.tables import Table, TableReader, is_table
from phoasr.dataset_builders.trees import Tree

USUAL_NAMES = ("metadata", "manifest")
_NEMO_KEY = "audio_filepath"
# A clip that is already cut is as long as its `start` and `end` say, within this many seconds.
_CUT_TOLERANCE = 0.15


class Manifests(FileLayout):
    """A clip that is in several tables comes once, from the first."""

    kind = "manifest"

    def __init__(self, tree: Tree, options: SourceOptions) -> None:
        super().__init__(tree, options)
        self.reader = TableReader(tree, self.locator, options)
        self.tables: list[Table] = []
        # Gives the text of a file, where the tables have none.
        self.beside: Callable[[str], Row] | None = None
        self._length = lru_cache(1024)(self.seconds)

    @classmethod
    def of_file(cls, tree: Tree, file: str, options: SourceOptions) -> Self:
        layout = cls(tree, options)
        layout.tables = layout.reader.tables(file)
        if not layout.tables:
            raise PhoasrError(
                f"{file} lists no audio files. A manifest needs rows with an `audio` column, which holds paths "
                f"relative to the manifest. If it has another name, give {options.flag('columns.audio=COLUMN')}."
            )
        return layout

    @classmethod
    def find(cls, tree: Tree, options: SourceOptions, skipped: set[str]) -> Self:
        """All the tables of a tree that list audio, but for the `skipped` files."""
        layout = cls(tree, options)
        tables = []
        for file in filter(is_table, tree.names):
            # Folders hold all sorts of text and JSON, and such a file that cannot be read need not be a manifest.
            is_doubtful = file.lower().endswith((".json", ".txt")) and not is_named_as_manifest(file)
            with suppress(*[BadRow] if is_doubtful else []):
                tables += [] if file in skipped else layout.reader.tables(file)
        sure = [table for table in tables if has_usual_name(table.file) or layout._finds_audio(table)]
        tables = sure or [table for table in tables if table.has_text and not skipped]
        if any(table.has_text for table in tables):
            tables = [table for table in tables if table.has_text or table.split]
        layout.tables = sorted(
            tables, key=lambda table: (not table.has_text, SPLIT_ORDER[table.split], not has_usual_name(table.file))
        )
        return layout

    def implied_columns(self, table: Table, record: Record) -> Row:
        """What is known of a record beside its own columns."""
        return {"split": table.split}

    def entries(self) -> Iterator[Row]:
        if len(self.tables) == 1:
            yield from self._table_entries(self.tables[0])
            return
        listed = Ledger()
        for number, table in enumerate(self.tables):
            for entry in self._table_entries(table):
                clip = ascii((entry.get("file") or entry["key"], entry.get("span")))
                words, part = " ".join(fold(entry.get("text", "")).split()), entry.get("split")
                if not listed.add(clip, json.dumps([number, words, part])):
                    first, first_words, first_part = json.loads(str(listed.get(clip)))
                    if first != number:
                        if words in ("", first_words) and part in (None, first_part):
                            continue
                        reject(
                            entry, "source", f"already listed with another text or split ({self.tables[first].file})"
                        )
                yield entry

    def _finds_audio(self, table: Table) -> bool:
        return any("file" in entry for entry in itertools.islice(self._table_entries(table), 1000))

    def _table_entries(self, table: Table) -> Iterator[Row]:
        @lru_cache(256)
        def columns(header: tuple[str, ...]) -> dict[str, str]:
            known = {ours: theirs for ours, theirs in table.known.items() if theirs in header}
            return match_columns(list(header), table.file, self.options, known)

        for number, record in table.records():
            entry: Row = {"key": f"{table.file}:{number}"}
            if isinstance(record, BadRow):
                reject(entry, "source", str(record))
                yield entry
                continue
            entry |= self.implied_columns(table, record) | read_fields(record, columns(tuple(record)))
            reference = entry.pop("audio", None)
            self.with_audio(entry, reference, table.file, RECIPE_LEVELS if _NEMO_KEY in record else 0)
            if table.is_sheet and not ({"file", "text", "raw_text", "id"} & {*entry} or is_audio_path(reference)):
                self.note_once(f"row {number} of {table.file} is left out: it has neither audio nor text")
                continue
            try:
                self._add_span(entry, record)
            except BadRow as reason:
                reject(entry, "source", str(reason))
            if self.beside and "file" in entry and "span" not in entry:
                entry = self.beside(entry["file"]) | entry
            yield entry

    def _add_span(self, entry: Row, record: Record) -> None:
        """NeMo's `offset` cuts the file. Ours says where a clip came from, and `start` and `end` may do either."""
        start, end = entry.pop("start", None), entry.pop("end", None)
        if _NEMO_KEY in record and "offset" in entry:
            if record.get("duration") and "duration" not in entry:
                raise BadRow("bad value for duration (the segment has no end)")
            start = entry.pop("offset")
            end = start + entry["duration"] if entry.get("duration") else None
        if "file" not in entry or (start is None and end is None):
            return
        span = make_span(start or 0.0, end)
        length = self._length(entry["file"])
        if length and abs((end or length) - span["start"] - length) < _CUT_TOLERANCE:
            entry.setdefault("offset", start or None)
        else:
            entry["span"] = span


def is_named_as_manifest(file: str) -> bool:
    return has_usual_name(file) or split(posixpath.basename(file)) is not None


def has_usual_name(file: str) -> bool:
    return posixpath.basename(file).lower().startswith(USUAL_NAMES)
