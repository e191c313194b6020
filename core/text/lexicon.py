"""A user's own abbreviations and readings."""

import csv
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_text
from phoasr.core.text.characters import nfc, peel
from phoasr.core.text.choices import either
from phoasr.core.text.language import Language, Said

_SEPARATORS = "\t;,=|:"
_HEADERS = ("reading", "readings", "spoken", "expansion", "pronunciation", "cách đọc", "đọc là", "nghĩa", "phiên âm")
_PARTS = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|[%&+]")
_FORMAT = "Give each line one written word, then its readings, with tabs, commas or semicolons between them."


class Lexicon:
    """Readings that go before the rules. A form in lower case holds for any case, one with capitals only as written."""

    def __init__(self, readings: Mapping[str, str | Sequence[str]]) -> None:
        self._readings = {
            nfc(written): [ways] if isinstance(ways, str) else list(ways) for written, ways in readings.items()
        }

    @classmethod
    def load(cls, path: str | Path) -> "Lexicon":
        """A table whose rows are a written word and one or more readings. Titles and a header may stand above."""
        lines = nfc(read_text(Path(path).expanduser())).splitlines()
        lines = ["" if line.lstrip().startswith("# ") else line for line in lines]
        separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in lines))
        readings: dict[str, list[str]] = {}
        for number, line in enumerate(lines, 1):
            if not (cells := _cells(line, separator, f"Line {number} of {path}")):
                continue
            if not readings and (len(cells) == 1 or cells[1].lower() in _HEADERS):
                continue  # a title or the header
            if len(cells) > 1 and len(cells[0].split()) == 1:
                readings.setdefault(cells[0], []).extend(cells[1:])
            else:
                raise PhoasrError(f"Line {number} of {path} is not a word with its reading: {line[:80]!r}. {_FORMAT}")
        if not readings:
            raise PhoasrError(f"{path} holds no readings. {_FORMAT}")
        return cls(readings)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self._readings.items())).encode()).hexdigest()[:16]

    def read(self, words: list[str], language: Language) -> Iterator[Said]:
        for position, word in enumerate(words):
            opening, core, closing = peel(word)
            if ways := self._find(core + ".") if closing.startswith(".") else None:
                closing = closing[1:] if position + 1 < len(words) else closing
            elif not (ways := self._find(core) or self._find_inside(core)):
                continue
            yield Said(position, opening, either(*(_as_pattern(way, language) for way in ways)), closing)

    def _find(self, written: str) -> list[str] | None:
        return self._readings.get(written) or self._readings.get(written.lower())

    def _find_inside(self, core: str) -> list[str] | None:
        """The user's reading of a part, as of `KCX` in `KCX-KCN` or `sào` in `5sào`."""
        parts = [] if core.isalpha() else _PARTS.findall(core)
        found = [self._find(part) if part.isalpha() else None for part in parts]
        if not any(found):
            return None
        return [" ".join(ways[0] if ways else part for part, ways in zip(parts, found, strict=True))]


def _cells(line: str, separator: str, place: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise PhoasrError(f"{place} cannot be read: {error}. {_FORMAT}") from error
    return [cell.strip() for cell in cells if cell.strip()]


def _as_pattern(reading: str, language: Language) -> str:
    """The user's words as they stand, but with any digits in words."""
    words = re.sub("[{|}]", " ", reading).split()
    for said in language.read(words.copy()):
        if not words[said.position].isalpha():
            words[said.position] = said.pattern
    return " ".join(words)
