"""The `expand` step: what is written, as it is said."""

from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
from pydantic import Field, field_validator

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import COLUMNS, Row
from phoasr.core.text import Lexicon, expand_words
from phoasr.core.text.characters import is_said
from phoasr.core.text.forms import join_parts, numbers_in_digits, rules, spoken_parts, with_rewrites
from phoasr.core.text.pairing import has_digit, pair_numbers
from phoasr.processors.step import Step


class Expand(Step):
    """Write `spoken_text`, and in `readings` the ways to say each word of `text`, for the aligner to choose from.

    A number that the source wrote in words may get digits in `text`; `spoken_text` keeps the source's words.
    """

    name: ClassVar[str] = "expand"
    version: ClassVar[int] = 2
    writes: ClassVar[dict[str, pa.DataType]] = {
        "text": COLUMNS["text"],
        "spoken_text": COLUMNS["spoken_text"],
        "readings": pa.list_(pa.list_(pa.string())),
    }

    # Write years, dates, amounts and measures in digits. Off, each source keeps its own style.
    digits: bool = True
    # Spell foreign words in `spoken_text` as Vietnamese syllables.
    transliterate: bool = False
    # A table of your own abbreviations and readings.
    readings: str | None = None
    # A text-to-text model that reads the words with digits, such as thivux/PhoTextNormalization; null for the rules.
    model: str | None = None
    beams: int = Field(5, ge=1)

    @field_validator("readings", mode="before")
    @classmethod
    def _readable(cls, path: Any) -> Any:
        if not isinstance(path, str | Path):
            return path
        try:
            _lexicon(str(path))
        except PhoasrError as error:
            raise ValueError(str(error)) from error
        return str(path)

    def models(self) -> list[str]:
        return [self.model] if self.model else []

    def wants(self, row: Row) -> bool:
        return bool(row["text"])

    def process(self, rows: list[Row]) -> None:
        lexicon = _lexicon(self.readings) if self.readings else None
        rewritten = self._rewrite([row["text"] for row in rows if has_digit(row["text"])])
        for row in rows:
            self._expand(row, rewritten.get(row["text"]), lexicon)

    def _rewrite(self, texts: list[str]) -> dict[str, str]:
        if not (self.model and texts):
            return {}
        from phoasr.core.models.seq2seq import load_seq2seq

        return dict(zip(texts, load_seq2seq(self.model).rewrite(texts, self.beams), strict=True))

    def _expand(self, row: Row, rewritten: str | None, lexicon: Lexicon | None) -> None:
        text, language = row["text"], row["language"]
        spoken = spoken_parts(text, language, lexicon)
        for position, reading in ((rewritten and pair_numbers(text, rewritten, language)) or {}).items():
            spoken[position] = reading
        if self.transliterate:
            spoken = [*map(rules(language).loanwords, spoken)]
        row["spoken_text"] = join_parts(text.split(), spoken)

        rewrites = numbers_in_digits(text, language) if self.digits else []
        expansions = expand_words(text, language, transliterate=self.transliterate, lexicon=lexicon)
        readings = [
            [*dict.fromkeys([said if is_said(said) else "", *expansion.readings])]
            for said, expansion in zip(spoken, expansions, strict=True)
        ]
        for start, end, _ in reversed(rewrites):  # the source has said how these were read
            readings[start:end] = [[" ".join(spoken[start:end])]]
        row["text"], row["readings"] = with_rewrites(text, rewrites), readings

    def __getstate__(self) -> dict[str, Any]:
        """An edited file of readings makes this another step."""
        return super().__getstate__() | {"readings": self.readings and _lexicon(self.readings).digest}


def _lexicon(path: str) -> Lexicon:
    file = Path(path).expanduser()
    stamp = (file.stat().st_mtime_ns, file.stat().st_size) if file.exists() else None
    return _load(file.absolute(), stamp)


@lru_cache(4)
def _load(file: Path, stamp: tuple[int, int] | None) -> Lexicon:
    return Lexicon.load(file)
