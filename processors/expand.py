"""The `expand` step: what is written, as it is said."""

from typing import ClassVar

import pyarrow as pa

from phoasr.core.rows import COLUMNS, Row
from phoasr.core.text import expand_words, normalize, write_numbers
from phoasr.processors.step import Step


class Expand(Step):
    """Write `spoken_text`, and in `readings` the ways to say each written word."""

    name: ClassVar[str] = "expand"
    writes: ClassVar[dict[str, pa.DataType]] = {
        "text": COLUMNS["text"],
        "spoken_text": COLUMNS["spoken_text"],
        "readings": pa.list_(pa.list_(pa.string())),
    }

    digits: bool = True
    transliterate: bool = False
    readings: str | None = None
    model: str | None = None

    def wants(self, row: Row) -> bool:
        return bool(row["text"])

    def process_row(self, row: Row) -> None:
        language = row["language"]
        row["spoken_text"] = normalize(row["text"], language, transliterate=self.transliterate)
        if self.digits:
            row["text"] = write_numbers(row["text"], language)
        row["readings"] = [list(word.readings) for word in expand_words(row["text"], language)]
