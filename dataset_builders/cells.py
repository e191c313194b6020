"""Splits delimited text and workbooks into rows of cells."""

import csv
import re
import unicodedata
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from phoasr.core.errors import BadRow
from phoasr.core.files import MAX_LINE
from phoasr.dataset_builders.archives import open_zip
from phoasr.dataset_builders.trees import MEDIA_SUFFIXES, Tree

# A space separates only the first word, as in Kaldi's `text` and VIVOS's `prompts.txt`.
DELIMITERS = "\t|;, "
_MAX_CELL_LINES = 2_000
_NAMES_AUDIO = re.compile(f"({'|'.join(map(re.escape, MEDIA_SUFFIXES))})\\b", re.IGNORECASE)

Cells = Iterator[tuple[int, list[str]]]


def split_lines(lines: Iterable[str], delimiter: str) -> Cells:
    """Each record's line number and cells.

    Spreadsheets quote cells, while Common Voice and LJSpeech leave quotation marks as they are, even unpaired. So
    quotes count only where they are well formed, and a stray one never swallows the rows after it.
    """
    csv.field_size_limit(MAX_LINE)
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()
    while current := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = current
        if delimiter == " ":
            yield number, line.split(maxsplit=1)
        elif '"' not in line or not any(cell.lstrip().startswith('"') for cell in line.split(delimiter)):
            yield number, line.split(delimiter)
        else:
            yield number, _quoted(line, delimiter) or _continued(line, delimiter, ahead, numbered)


def keyed_lines(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each line's first word, and the rest of it."""
    for _, cells in split_lines(lines, " "):
        if cells:
            yield unicodedata.normalize("NFC", cells[0]), "".join(cells[1:]).strip()


def _quoted(record: str, delimiter: str) -> list[str] | None:
    try:
        return next(csv.reader([record], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


def _continued(line: str, delimiter: str, ahead: deque[tuple[int, str]], rest: Iterator[tuple[int, str]]) -> list[str]:
    """A record whose quoted cell holds line breaks, or else the line with its quotes as text."""
    record = [line]
    has_audio = bool(_NAMES_AUDIO.search(line))
    is_open = delimiter != "|" and _quoted(line + '"', delimiter) is not None
    while is_open and len(record) < _MAX_CELL_LINES:
        if len(ahead) < len(record):
            if (following := next(rest, None)) is None:
                break
            ahead.append(following)
        record.append(more := ahead[len(record) - 1][1])
        if _NAMES_AUDIO.search(more):
            if has_audio:
                break
            has_audio = True
        if '"' in more and (cells := _quoted("\n".join(record), delimiter)):
            for _ in record[1:]:
                ahead.popleft()
            return cells
    return line.split(delimiter)


def sheet_names(tree: Tree, name: str) -> list[str]:
    with _workbook(tree, name) as workbook:
        return [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def sheet_cells(tree: Tree, name: str, title: str) -> Cells:
    with _workbook(tree, name) as workbook:
        sheet = workbook[title]
        # Some programs write a wrong size, which would hide rows.
        sheet.reset_dimensions()
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, ["" if value is None else str(value).replace("_x000D_", "") for value in values]


@contextmanager
def _workbook(tree: Tree, name: str) -> Iterator[Any]:
    import openpyxl

    with tree.open(name) as file:
        try:
            open_zip(file, name)
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
                yield workbook
        except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
            raise BadRow(f"unreadable workbook ({name}; save it again as .xlsx or CSV, without a password)") from error
