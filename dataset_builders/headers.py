"""Finds a sheet's header among its first rows, and turns the rows below it into records."""

import itertools
import statistics
from collections.abc import Iterator
from typing import Any

from phoasr.core.errors import BadRow
from phoasr.dataset_builders.cells import Cells
from phoasr.dataset_builders.fields import our_name
from phoasr.dataset_builders.guessing import is_audio_path

Record = dict[str, Any]
Records = Iterator[tuple[int, Record | BadRow]]
Sample = list[tuple[int, list[str]]]


def named_columns(row: list[str]) -> int:
    """How many of our columns a row would name, as a header."""
    return len({our_name(cell) for cell in row if len(cell) < 50} - {None})


def filled(cells: Cells) -> Cells:
    """Leave out empty rows and comments."""
    for number, row in cells:
        text = "".join(row).strip(" \t\xa0\x1a")
        if text and not (text.startswith("#") and named_columns(row) < 2 and not any(map(is_audio_path, row))):
            yield number, row


def find_header(sample: Sample, listing: Sample, delimiter: str | None) -> tuple[int, list[str]]:
    """The number of the last row that is not data, and the columns' names, which are empty without a header.

    `listing` are the rows of the sample that name audio. Above them lie a title, a header, both or neither.
    """
    listing = [(number, row) for number, row in listing if _cells_used(row) > 1] or listing
    above = [(number, row) for number, row in sample if not listing or number < listing[0][0]]
    rows = [row for _, row in listing or sample]
    # Where clips are named without a suffix, a row of unknown words is more likely one whose file is missing.
    has_paths = any(map(is_audio_path, itertools.chain(*rows)))
    needed = min(2, max(map(_cells_used, rows), default=0))
    headers = [
        (number, row) for number, row in above if _cells_used(row) >= needed and (has_paths or named_columns(row))
    ]
    if headers:
        return max(reversed(headers), key=lambda header: named_columns(header[1]))
    width = statistics.mode(map(_comma_columns, rows)) if delimiter == "," and rows else max(map(len, rows), default=0)
    return max((number for number, row in above if listing and _cells_used(row) < 2), default=0), [""] * width


def read_records(cells: Cells, start: int, header: list[str], delimiter: str | None, file: str) -> Records:
    """A column without a name has its number for one."""
    names = [name.strip() or str(number) for number, name in enumerate(header, 1)]
    # Columns of one name stay distinct, and so are seen to be ambiguous.
    names = [name + " " * names[:place].count(name) for place, name in enumerate(names)]
    # An unquoted comma or semicolon in the last column is part of the sentence.
    ends_with_text = delimiter in (",", ";") and names and (our_name(names[-1]) == "text" or not any(header))
    for number, row in filled(cells):
        if number <= start or row == header:
            continue
        if delimiter and _cells_used(row[len(names) :]):
            if not ends_with_text:
                yield (
                    number,
                    BadRow(f"more cells than columns (line {number} of {file}; quote cells with {delimiter!r})"),
                )
                continue
            row = [*row[: len(names) - 1], delimiter.join(row[len(names) - 1 :]).rstrip(delimiter)]
        yield number, dict(zip(names, row, strict=False))


def _cells_used(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _comma_columns(row: list[str]) -> int:
    """A comma before a space is the sentence's, unless the first one is also followed by a space."""
    spaced = [cell.startswith(" ") for cell in row[1:]]
    return len(row) if spaced[:1] != [False] else len(spaced) - spaced[::-1].index(False) + 1
