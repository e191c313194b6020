"""Finds the records in a manifest, however it was saved, and the columns that hold the audio and the text."""

import itertools
import json
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.files import parse_json_lines
from phoasr.core.progress import note
from phoasr.dataset_builders import spellings
from phoasr.dataset_builders.cells import DELIMITERS, Cells, sheet_cells, sheet_names, split_lines
from phoasr.dataset_builders.fields import (
    TEXT_COLUMNS,
    AmbiguousColumns,
    find_column,
    match_columns,
    our_name,
    require_columns,
)
from phoasr.dataset_builders.guessing import is_audio_path, text_column
from phoasr.dataset_builders.headers import Records, filled, find_header, named_columns, read_records
from phoasr.dataset_builders.locating import Locator
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.trees import Tree

TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".list", ".xlsx", ".xlsm")
# LJSpeech's and VIVOS's lists, which are read even if the clips at their top are missing.
_IDS_FIRST = ("metadata.csv", "prompts.txt")
_SAMPLE_ROWS = 50


def is_table(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)


@dataclass(frozen=True)
class Table:
    """A manifest, or one sheet of it. `records` gives each record with its line number."""

    file: str
    records: Callable[[], Records]
    # The columns that their values gave away.
    known: dict[str, str]
    has_text: bool
    split: str | None
    # Spreadsheets also have rows of totals and units.
    is_sheet: bool = False


class TableReader:
    def __init__(self, tree: Tree, locator: Locator, options: SourceOptions) -> None:
        self._tree, self._locator, self._options = tree, locator, options

    def tables(self, file: str) -> list[Table]:
        """The tables in a file that list audio."""
        if file.lower().endswith((".xlsx", ".xlsm")):
            sheets = sheet_names(self._tree, file)
            found = [self._from_cells(file, partial(sheet_cells, self._tree, file, name), name) for name in sheets]
        elif file.lower().removesuffix(".gz").endswith(".json"):
            found = [self._from_json(file)]
        else:
            lines = list(itertools.islice(filter(str.strip, self._lines(file)), _SAMPLE_ROWS))
            start = "".join(lines[:1]).lstrip()
            if start.startswith("[{") or start.rstrip() == "[":
                found = [self._from_json(file)]
            elif start.startswith('{"') or file.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
                found = [self._from_json_lines(file)]
            else:
                found = [self._from_text(file, lines)]
        return [table for table in found if table]

    def _lines(self, file: str) -> Iterator[str]:
        return self._tree.lines(file, self._options.encoding)

    def _from_json_lines(self, file: str) -> Table | None:
        return self._table(file, lambda: parse_json_lines(self._lines(file), file))

    def _from_json(self, file: str) -> Table | None:
        """NeMo's manifests are JSON lines under this name."""
        with suppress(BadRow):
            _, first = next(parse_json_lines(self._lines(file), file), (0, None))
            if isinstance(first, dict) and (table := self._from_json_lines(file)):
                return table
        return self._table(file, lambda: _json_records(self._tree.text(file, self._options.encoding), file))

    def _delimiter(self, lines: list[str], folder: str) -> str:
        """The one that gives a header, or else names the most files. Of equals, the least likely in a sentence."""
        rows = {mark: [cells for _, cells in split_lines(lines, mark) if len(cells) > 1] for mark in DELIMITERS}
        named = {mark: max(map(named_columns, rows[mark]), default=0) for mark in DELIMITERS.strip(" ")}
        if max(named.values()) > 1:
            return max(named, key=named.__getitem__)

        def files(mark: str) -> tuple[int, ...]:
            found = sum(any(self._names_file(cell, folder) for cell in cells) for cells in rows[mark])
            paths = sum(is_audio_path(cell) and len(cell.split()) == 1 for cells in rows[mark] for cell in cells)
            return found, paths, len(rows[mark])

        return max(DELIMITERS, key=files)

    def _from_text(self, file: str, lines: list[str]) -> Table | None:
        delimiter = self._delimiter(lines, posixpath.dirname(file))
        table = self._from_cells(file, lambda: split_lines(self._lines(file), delimiter), delimiter=delimiter)
        undecoded = sum("\ufffd" in line for line in lines)
        if table and undecoded > sum(not line.isascii() for line in lines) - undecoded:
            raise PhoasrError(
                f"{file} is not {self._options.encoding or 'UTF-8 or UTF-16'} text. Save it as UTF-8 (in Excel, "
                f'"CSV UTF-8"), or name its encoding: {self._options.flag("encoding=cp1258")}'
            )
        return table

    def _from_cells(
        self, file: str, cells: Callable[[], Cells], sheet: str | None = None, delimiter: str | None = None
    ) -> Table | None:
        sample = list(itertools.islice(filled(cells()), _SAMPLE_ROWS))
        listing = [(number, row) for number, row in sample if self._lists_audio(row, posixpath.dirname(file))]
        start, header = find_header(sample, listing, delimiter)
        table = self._table(file, lambda: read_records(cells(), start, header, delimiter, file), sheet)
        return table and replace(table, is_sheet=table.has_text)

    def _lists_audio(self, row: list[str], folder: str) -> bool:
        return any(is_audio_path(cell) for cell in row) or (
            named_columns(row) < 2 and any(self._names_file(cell, folder) for cell in row)
        )

    def _names_file(self, value: Any, folder: str) -> bool:
        return isinstance(value, str) and len(value) < 1024 and self._locator.finds(value, folder)

    def _table(self, file: str, records: Callable[[], Records], sheet: str | None = None) -> Table | None:
        sample = [record for _, record in itertools.islice(records(), _SAMPLE_ROWS) if isinstance(record, dict)]
        header = list(dict.fromkeys(name for record in sample for name in record))
        values = {name: [record[name] for record in sample if record.get(name)] for name in header}
        # What `phoasr step` writes has ids and no audio, and may well be saved beside its source.
        if "rejected" in header and "audio" not in map(our_name, header):
            return None
        candidates = self._audio_columns(values, posixpath.dirname(file))
        if not candidates and posixpath.basename(file) in _IDS_FIRST and header[:2] == ["1", "2"]:
            candidates = ["1"]
        if not candidates:
            return None
        options = self._options
        require_columns(header, file, options)
        if len(candidates) > 1 and any(sum(bool(record.get(name)) for name in candidates) > 1 for record in sample):
            raise AmbiguousColumns(file, "audio", candidates, options)
        known = {"audio": candidates[0]}
        columns: dict[str, str] = {}
        for names in dict.fromkeys(map(tuple, sample)):
            columns |= match_columns(list(names), file, options, known)
        if not TEXT_COLUMNS & {*columns, *options.columns}:
            unread = {name: column for name, column in values.items() if name not in columns.values()}
            known |= self._unnamed_text(unread, file, is_own_format=".jsonl" in file and "audio" in header)
        has_text = bool(TEXT_COLUMNS & {*columns, *known})
        return Table(file, records, known, has_text, spellings.split(sheet or "") or spellings.file_split(file))

    def _unnamed_text(self, unread: dict[str, list[Any]], file: str, is_own_format: bool) -> dict[str, str]:
        try:
            text = text_column(unread, file, self._options)
        except AmbiguousColumns as doubt:
            # Our own format has a name for the text, so there its absence is meant.
            if not is_own_format:
                raise
            note(f"{doubt} Until then it is read as having no text.")
            return {}
        return {"text": text} if text else {}

    def _audio_columns(self, values: dict[str, list[Any]], folder: str) -> list[str]:
        if chosen := find_column(list(values), self._options.columns.get("audio")):
            return [chosen]
        named = [name for name in values if our_name(name) == "audio"]
        exact = [name for name in named if name.strip().lower() == "audio" and any(map(is_audio_path, values[name]))]
        if exact:
            return exact
        for names in (named, list(values)):
            media = [name for name in names if any(map(is_audio_path, values[name]))]
            if len(media) == 1:
                return media
            found = {name: [self._found(value, folder) for value in values[name]] for name in media or names}
            # Columns that lead to the same files, such as a name and a path, are one choice.
            most = max((sum(map(bool, files)) for files in found.values()), default=0)
            distinct = {tuple(files): name for name, files in reversed(found.items()) if sum(map(bool, files)) == most}
            if most or media:
                return list(distinct.values())[::-1]
        return named[:1]

    def _found(self, value: Any, folder: str) -> str | None:
        return self._locator.locate(value, folder) if self._names_file(value, folder) else None


def _json_records(text: str, file: str) -> Records:
    """The records of a JSON array, of an object around one, or of an object that holds them by id."""
    try:
        content = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise BadRow(f"not JSON ({file}: {error})") from error
    if isinstance(content, dict):
        lists = [value for value in content.values() if isinstance(value, list)]
        by_id = [{"id": key} | value for key, value in content.items() if isinstance(value, dict)]
        content = max(by_id, *lists, [], key=len)
    for number, record in enumerate(content if isinstance(content, list) else [], 1):
        yield number, record if isinstance(record, dict) else BadRow(f"not a JSON object (item {number} of {file})")
