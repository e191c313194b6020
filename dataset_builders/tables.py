"""Finds the records in a manifest, however it was saved, and the columns that hold the audio and the text."""

import itertools
import json
import posixpath
import re
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.files import parse_json_lines
from phoasr.dataset_builders import spellings
from phoasr.dataset_builders.cells import DELIMITERS, Cells, sheet_cells, sheet_names, split_lines
from phoasr.dataset_builders.fields import AmbiguousColumns, find_column, match_columns, our_name, require_columns
from phoasr.dataset_builders.locating import Locator
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.trees import Tree, is_media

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


class TableReader:
    def __init__(self, tree: Tree, locator: Locator, options: SourceOptions) -> None:
        self._tree, self._locator, self._options = tree, locator, options

    def tables(self, file: str) -> list[Table]:
        """The tables in a file that list audio."""
        if file.lower().endswith((".xlsx", ".xlsm")):
            sheets = sheet_names(self._tree, file)
            found = [self._from_cells(file, partial(sheet_cells, self._tree, file, name), name) for name in sheets]
        else:
            lines = list(itertools.islice(filter(str.strip, self._lines(file)), _SAMPLE_ROWS))
            is_json = ".json" in file.lower() or "".join(lines[:1]).lstrip().startswith('{"')
            found = [self._from_json(file, lines) if is_json else self._from_text(file, lines)]
        return [table for table in found if table]

    def _lines(self, file: str) -> Iterator[str]:
        return self._tree.lines(file, self._options.encoding)

    def _from_json(self, file: str, lines: list[str]) -> Table | None:
        def by_line() -> Records:
            return parse_json_lines(self._lines(file), file)

        def whole() -> Records:
            return enumerate(_json_records(self._tree.text(file, self._options.encoding), file), 1)

        objects = [record for _, record in parse_json_lines(lines, file) if isinstance(record, dict)]
        # An array of records may also have one on each line.
        is_lines = objects and lines[0].strip() not in ("[", "{") and not lines[0].lstrip().startswith("[{")
        return (self._table(file, by_line) if is_lines else None) or (
            self._table(file, whole) if len(objects) < 2 or not is_lines else None
        )

    def _from_text(self, file: str, lines: list[str]) -> Table | None:
        folder = posixpath.dirname(file)

        def fit(delimiter: str) -> tuple[int, int, int]:
            rows = [cells for _, cells in split_lines(lines, delimiter) if len(cells) > 1]
            header = max(map(_named_columns, rows), default=0) if delimiter != " " else 0
            if header > 1:
                return header, 0, 0
            found = sum(any(self._names_file(cell, folder) for cell in cells) for cells in rows)
            # Where several fit, a space must not take a sentence's first word for a column.
            return 0, found, sum(is_media(cell.strip()) for cells in rows for cell in cells if " " not in cell.strip())

        # The first of equals: commas and spaces are also part of sentences.
        delimiter = max(DELIMITERS, key=fit)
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
            header = [""] * statistics.mode(len(row) for _, row in sample[first:])
        return self._table(file, lambda: _records(cells(), start, header, delimiter, file), sheet)

    def _lists_audio(self, row: list[str], folder: str) -> bool:
        return any(is_media(cell.strip()) for cell in row) or (
            _named_columns(row) < 2 and any(self._names_file(cell, folder) for cell in row)
        )

    def _names_file(self, value: Any, folder: str) -> bool:
        return isinstance(value, str) and len(value) < 1024 and self._locator.finds(value, folder)

    def _table(self, file: str, records: Callable[[], Records], sheet: str | None = None) -> Table | None:
        sample = [record for _, record in itertools.islice(records(), _SAMPLE_ROWS) if isinstance(record, dict)]
        header = list(dict.fromkeys(name for record in sample for name in record))
        values = {name: [record[name] for record in sample if record.get(name)] for name in header}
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
            if text := self._text_column(unread, file):
                known["text"] = columns["text"] = text
        has_text = bool({"text", "raw_text"} & {*columns})
        return Table(file, records, known, has_text, spellings.split(sheet or "") or spellings.file_split(file))

    def _audio_columns(self, values: dict[str, list[Any]], folder: str) -> list[str]:
        if chosen := find_column(list(values), self._options.columns.get("audio")):
            return [chosen]
        named = [name for name in values if our_name(name) == "audio"]
        if exact := [name for name in named if name.strip().lower() == "audio" and any(map(_is_path, values[name]))]:
            return exact
        for names in (named, list(values)):
            media = [name for name in names if any(map(_is_path, values[name]))]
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

    def _text_column(self, unread: dict[str, list[Any]], file: str) -> str | None:
        """The transcript where no header names it. Under an unknown name it could as well be a comment."""
        sentences = [name for name, values in unread.items() if _are_sentences(values)]
        if not all(name.isdecimal() for name in unread):
            if sentences:
                raise AmbiguousColumns(file, "text", sentences, self._options)
            return None
        words = [name for name, values in unread.items() if any(map(_has_letters, values))]
        # LJSpeech has the text twice: as written, and with its numbers spelled out.
        if len(sentences) > 1 and not _are_alike(*(unread[name] for name in sentences)):
            raise AmbiguousColumns(file, "text", sentences, self._options)
        return next(iter(sentences or (words if len(unread) == 1 else [])), None)


def _named_columns(row: list[str]) -> int:
    return len({our_name(cell) for cell in row if len(cell) < 50} - {None})


def _is_header(row: list[str], width: int) -> bool:
    """A title fills one cell, and a row whose file is missing has a sentence or a number."""
    filled = [cell for cell in row if cell.strip()]
    if _named_columns(row):
        return len(filled) > 1 or width < 2
    return len(filled) > 1 and not any(_are_sentences([cell], 4) or re.search(r"\d\d", cell) for cell in filled)


def _is_path(value: Any) -> bool:
    path = value.get("path") if isinstance(value, dict) else value
    return isinstance(path, str) and is_media(path.strip())


def _has_letters(value: Any) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value)) and not _is_path(value)


def _are_sentences(values: list[Any], words: int = 2) -> bool:
    sentences = [value for value in values if _has_letters(value) and len(value.split()) >= words]
    # Names of speakers and topics repeat.
    return 2 * len(set(sentences)) > len(values)


def _are_alike(*columns: list[str]) -> bool:
    from rapidfuzz.fuzz import ratio

    return all(ratio(" ".join(columns[0]).lower(), " ".join(other).lower()) > 70 for other in columns[1:])


def _filled(cells: Cells) -> Cells:
    """Leave out empty rows and comments."""
    for number, row in cells:
        text = "".join(row).strip(" \t\xa0\x1a")
        if text and not (text.startswith("#") and _named_columns(row) < 2 and not any(map(_is_path, row))):
            yield number, row


def _records(cells: Cells, start: int, header: list[str], delimiter: str | None, file: str) -> Records:
    names = [name.strip() or str(number) for number, name in enumerate(header, 1)]
    names = [f"{name} ({place + 1})" if name in names[:place] else name for place, name in enumerate(names)]
    ends_with_text = delimiter and names and (our_name(names[-1]) == "text" or not any(header))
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
            row = [*row[: len(names) - 1], delimiter.join(row[len(names) - 1 :])]
        yield number, dict(zip(names, row, strict=False))


def _json_records(text: str, file: str) -> Iterable[Record | BadRow]:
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
        yield record if isinstance(record, dict) else BadRow(f"not a JSON object (item {number} of {file})")
