"""Turns what users have, which is addresses, YouTube ids and files of either, into addresses."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_text

_VIDEO_ID = re.compile(r"[\w-]{11}", re.ASCII)
# A column's name without case, spaces and marks, in order of preference.
_COLUMNS = ("videourl", "webpageurl", "videoid", "youtubeid", "url", "link", "id", "video")


def addresses(items: Iterable[str | Path]) -> list[str]:
    """Each address once, in order. Everything is read first, so that a mistake shows before hours of downloading."""
    found: list[str] = []
    for item in map(str, items):
        if not _is_url(item) and Path(item).is_file():
            found += _listed(Path(item))
        elif address := _address(item):
            found.append(address)
        else:
            raise PhoasrError(f"{item} is not a file, a YouTube id or an address that starts with http:// or https://.")
    return list(dict.fromkeys(found))


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _address(text: str) -> str | None:
    text = text.strip()
    if _VIDEO_ID.fullmatch(text):
        return f"https://www.youtube.com/watch?v={text}"
    return text if _is_url(text) else None


def _listed(file: Path) -> list[str]:
    text = read_text(file).strip()
    rows = list(_json_rows(text, file) if text.startswith(("[", "{")) else _text_rows(text))
    header = next((index for index, row in enumerate(rows[:10]) if _column(row) is not None), None)
    if header is not None:
        column = _column(rows[header]) or 0
        rows = [row[column : column + 1] for row in rows[header + 1 :] if "".join(row[column : column + 1]).strip()]
    found = [next(filter(None, map(_address, row)), "") for row in rows]
    if not found or not all(found):
        example = f" in `{' '.join(rows[found.index('')])[:80]}`" if found else ""
        raise PhoasrError(f"{file} has no video{example}. Give one id or address a line, or a column named id or url.")
    return found


def _column(row: list[str]) -> int | None:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in row]
    return next((names.index(name) for name in _COLUMNS if name in names), None)


def _text_rows(text: str) -> Iterator[list[str]]:
    # Spreadsheets turn an id that starts with a dash into `#NAME?`, which must not pass for a comment.
    lines = [line for line in text.splitlines() if not re.match(r"\s*#(?!NAME\?)", line)]
    # The commas in a plain list belong to its addresses.
    is_plain = all(
        _address(line) and len(re.split(r"\s|[,;]https?:", line.strip())) == 1 for line in lines if line.strip()
    )
    rows = ([line] for line in lines) if is_plain else csv.reader(lines, delimiter=max("\t;,|", key=text.count))
    return (row for row in rows if "".join(row).strip())


def _json_rows(text: str, file: Path) -> Iterator[list[str]]:
    try:
        records: list[Any] = json.loads(
            text if text.startswith("[") else f"[{','.join(filter(None, text.splitlines()))}]"
        )
    except (ValueError, RecursionError) as error:
        raise PhoasrError(f"{file} is neither a JSON list nor JSON lines ({error}).") from error
    for record in records:
        names, values = (list(record), list(record.values())) if isinstance(record, dict) else (["id"], [record])
        column = _column(names)
        yield [str(record if column is None else values[column])]
