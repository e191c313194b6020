"""Finds the records in a manifest, however it was saved, and the columns that hold the audio and the text."""

import itertools
import json
import posixpath
import re
import statistics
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
from phoasr.dataset_builders.fields import AmbiguousColumns, find_column, match_columns, our_name, require_columns
from phoasr.dataset_builders.guessing import are_sentences, is_audio_path, text_column
from phoasr.dataset_builders.locating import Locator
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.trees import Tree

TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".list", ".xlsx", ".xlsm")
_SAMPLE_ROWS = 50

Record = dict[str, Any]
Records = Iterator[tuple[int, Record | BadRow]]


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
            is_json = "json" in file.lower().rpartition("/")[2].partition(".")[2] or '{"' in "".join(lines[:1])[:3]
            found = [self._from_json_lines(file) if is_json else self._from_text(file, lines)]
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
        named = {mark: max(map(_named_columns, rows[mark]), default=0) for mark in DELIMITERS.strip(" ")}
        if max(named.values()) > 1:
            return max(named, key=named.__getitem__)

        def files(mark: str) -> tuple[int, int]:
            found = sum(any(self._names_file(cell, folder) for cell in cells) for cells in rows[mark])
            return found, sum(is_audio_path(cell) and len(cell.split()) == 1 for cells in rows[mark] for cell in cells)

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
        sample = list(itertools.islice(_filled(cells()), _SAMPLE_ROWS))
        folder = posixpath.dirname(file)
        first = next((place for place, (_, row) in enumerate(sample) if self._lists_audio(row, folder)), len(sample))
        width = max((len(row) for _, row in sample[first:]), default=0)
        # Above the first clip lie a title, a header, both or neither.
        above = [(number, row) for number, row in sample[:first] if _is_header(row, width)]
        start, header = max(reversed(above), key=lambda row: _named_columns(row[1]), default=(0, []))
        if not header and first < len(sample):
            titles = [number for number, row in sample[:first] if sum(map(bool, map(str.strip, row))) < 2]
            start = max(titles, default=0)
            header = [""] * (statistics.mode(len(row) for _, row in sample[first:]) if delimiter == "," else width)
        table = self._table(file, lambda: _records(cells(), start, header, delimiter, file), sheet)
        return table and replace(table, is_sheet=table.has_text)

    def _lists_audio(self, row: list[str], folder: str) -> bool:
        return any(is_audio_path(cell) for cell in row) or (
            _named_columns(row) < 2 and any(self._names_file(cell, folder) for cell in row)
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
        if not (candidates := self._audio_columns(values, posixpath.dirname(file))):
            return None
        options = self._options
        require_columns(header, file, options)
        if len(candidates) > 1 and any(sum(bool(record.get(name)) for name in candidates) > 1 for record in sample):
            raise AmbiguousColumns(file, "audio", candidates, options)
        known = {"audio": candidates[0]}
        columns = match_columns(header, file, options, known)
        if not {"text", "raw_text"} & {*columns, *options.columns}:
            unread = {name: column for name, column in values.items() if name not in columns.values()}
            try:
                if text := text_column(unread, file, options):
                    known["text"] = columns["text"] = text
            except AmbiguousColumns as doubt:
                # Our own format has a name for the text, so there its absence is meant.
                if not (".jsonl" in file and "audio" in header):
                    raise
                note(f"{doubt} Until then it is read as having no text.")
        has_text = bool({"text", "raw_text"} & {*columns})
        return Table(file, records, known, has_text, spellings.split(sheet or "") or spellings.file_split(file))

    def _audio_columns(self, values: dict[str, list[Any]], folder: str) -> list[str]:
        if chosen := find_column(list(values), self._options.columns.get("audio")):
            return [chosen]
        named = [name for name in values if our_name(name) == "audio"]
        if exact := [
            name for name in named if name.strip().lower() == "audio" and any(map(is_audio_path, values[name]))
        ]:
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


def _named_columns(row: list[str]) -> int:
    return len({our_name(cell) for cell in row if len(cell) < 50} - {None})


def _is_header(row: list[str], width: int) -> bool:
    """A title fills one cell, and a row whose file is missing has a sentence or a number."""
    filled = [cell for cell in row if cell.strip()]
    if _named_columns(row):
        return len(filled) > 1 or width < 2
    return len(filled) > 1 and not any(are_sentences([cell], 4) or re.search(r"\d\d", cell) for cell in filled)


def _filled(cells: Cells) -> Cells:
    """Leave out empty rows and comments."""
    for number, row in cells:
        text = "".join(row).strip(" \t\xa0\x1a")
        if text and not (text.startswith("#") and _named_columns(row) < 2 and not any(map(is_audio_path, row))):
            yield number, row


def _records(cells: Cells, start: int, header: list[str], delimiter: str | None, file: str) -> Records:
    names = [name.strip() or str(number) for number, name in enumerate(header, 1)]
    names = [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]
    # An unquoted comma or semicolon in the last column is part of the sentence.
    ends_with_text = delimiter in (",", ";") and names and (our_name(names[-1]) == "text" or not any(header))
    for number, row in _filled(cells):
        if number <= start or row == header:
            continue
        if delimiter and any(map(str.strip, row[len(names) :])):
            if not ends_with_text:
                yield (
                    number,
                    BadRow(f"more cells than columns (line {number} of {file}; quote cells that hold {delimiter!r})"),
                )
                continue
            row = [*row[: len(names) - 1], delimiter.join(row[len(names) - 1 :]).rstrip(delimiter)]
        yield number, dict(zip(names, row, strict=False))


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
