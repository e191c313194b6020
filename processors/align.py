"""The `align` step: a time for every word."""

from typing import ClassVar

import pyarrow as pa

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.models.aligners import AlignerKind, load_aligner
from phoasr.core.rows import COLUMNS, Row, Word, reject
from phoasr.core.text import SPEAKER_CHANGE, expand_words
from phoasr.processors.step import Step


class Align(Step):
    """Give each written word its time."""

    name: ClassVar[str] = "align"
    writes: ClassVar[dict[str, pa.DataType]] = {
        "words": COLUMNS["words"],
        "spoken_text": COLUMNS["spoken_text"],
        "align_score": pa.float64(),
    }

    aligner: AlignerKind = "ctc"
    model: str = "facebook/wav2vec2-base-960h"
    keep_test: bool = True

    def models(self) -> list[str]:
        return [self.model]

    def process(self, rows: list[Row]) -> None:
        aligner = load_aligner(self.aligner, self.model)
        for row in rows:
            if not row["text"]:
                reject(row, self.name, "no text")
                continue
            readings = row.get("readings") or [word.readings for word in expand_words(row["text"], row["language"])]
            said = [pair for pair in zip(row["text"].split(), readings, strict=True) if pair[0] != SPEAKER_CHANGE]
            (result,) = aligner.align([audio.load(row["audio"])], [[ways for _, ways in said]], row["language"])
            if isinstance(result, BadRow):
                reject(row, self.name, str(result))
                continue
            row["align_score"] = result.score
            row["words"] = [
                Word(word=word, start=span.start, end=span.end, score=span.score, speaker=row["speaker"])
                for (word, _), span in zip(said, result.spans, strict=True)
            ]
