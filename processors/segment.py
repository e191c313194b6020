"""The `segment` step: long recordings and calls into clips."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.rows import HINTS, Row, reject
from phoasr.core.segmenting.recording import Recording, encode_lossless
from phoasr.processors.step import Step


class Segment(Step):
    """Cut long recordings into clips."""

    name: ClassVar[str] = "segment"

    model: str = "facebook/wav2vec2-base-960h"
    min_seconds: float = Field(1.0, ge=0.1)
    max_seconds: float = Field(30.0, ge=5, le=30)
    max_hours: float = Field(12.0, gt=0)

    def models(self) -> list[str]:
        return [self.model]

    def wants(self, row: Row) -> bool:
        return row.get("rejected") is None and bool(row.get("span"))

    def needs_model(self, row: Row) -> bool:
        return False

    def cut(self, row: Row) -> Iterator[Row]:
        clip = {column: value for column, value in row.items() if column not in HINTS}
        if self.enabled and self.wants(row):
            span = row["span"]
            try:
                with audio.open_audio(row["audio"]) as stream:
                    rate = stream.rate
                part = Recording(row["audio"], rate, span["start"] or 0.0, span["end"], span.get("audio_channel"))
                samples = np.concatenate(list(part.blocks()))
                clip |= {"audio": {"bytes": encode_lossless(samples, rate), "path": None}, "offset": part.start}
                clip |= {"duration": len(samples) / rate, "source_rate": rate}
            except BadRow as reason:
                reject(clip, self.name, str(reason))
        yield clip
