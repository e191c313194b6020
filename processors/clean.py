"""The `clean` step: one audio format and one spelling."""

import hashlib
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.rows import COLUMNS, Row, on_grid
from phoasr.core.segmenting.activity import listen
from phoasr.core.segmenting.recording import Recording
from phoasr.core.text import tidy, unspeakable
from phoasr.processors.step import Step


class Clean(Step):
    """Turn audio into levelled mono FLAC and tidy the text.

    Sets aside audio that is broken, silent, too short or too long, and text that cannot be spoken.
    `audio_hash` is the same for clips with the same samples, in whatever file they came.
    """

    name: ClassVar[str] = "clean"

    sample_rate: int = Field(audio.SAMPLE_RATE, ge=8_000, le=96_000)
    min_seconds: float = Field(0.3, ge=0.1)
    max_seconds: float = Field(30.0, gt=0, le=30)
    # The level of speech, in dBFS; null leaves it as it is.
    loudness: float | None = Field(-23.0, le=0)
    # A clip whose loudest part is below this level, in dBFS, is silent.
    silence: float = Field(-60.0, le=0)
    # Cut what comes before and after the speech down to this many seconds, and move `offset`; null cuts nothing.
    trim: float | None = Field(None, ge=0)
    tone_style: Literal["hòa", "hoà"] = "hòa"

    @property
    def writes(self) -> dict[str, pa.DataType]:  # type: ignore[override]
        columns = ["audio", "duration", "source_rate", "raw_text", "text", "text_origin"]
        moved = [] if self.trim is None else ["offset", "words"]
        return {column: COLUMNS[column] for column in columns + moved} | {"audio_hash": pa.string()}

    def process_row(self, row: Row) -> None:
        if row["raw_text"] is None:
            row["raw_text"] = row["text"]
        written = row["raw_text"] if row["text"] is None else row["text"]
        row["text"] = tidy(written or "", row["language"], self.tone_style) or None
        if row["text"]:
            row["text_origin"] = row["text_origin"] or "source"
        samples = self._usable_samples(row)
        if row["text"] and (reason := unspeakable(row["text"], row["language"])):
            raise BadRow(reason)
        flac = audio.encode_flac(samples, self.sample_rate)
        row["audio"] = {"bytes": flac, "path": None}
        row["audio_hash"] = hashlib.blake2b(flac, digest_size=12).hexdigest()

    def _usable_samples(self, row: Row) -> audio.Samples:
        # Reading stops just past the limit, so that a very long file is refused at once.
        channels, rate = audio.decode(row["audio"] or "", end=self.max_seconds + 0.1)
        row["source_rate"] = row["source_rate"] or rate
        if len(channels) > self.max_seconds * rate:
            with audio.open_audio(row["audio"]) as stream:
                row["duration"] = stream.seconds or row["duration"]
            raise BadRow(f"too long (over {self.max_seconds:g} s)")
        if not np.isfinite(channels).all():
            raise BadRow("broken audio (samples that are not numbers)")
        mono = audio.to_mono(channels)
        samples = audio.resample(mono - mono.sum() / max(1, len(mono)), rate, self.sample_rate)
        if self.trim is not None:
            samples = self._trimmed(row, samples, Recording(row["audio"], rate), self.trim)
        row["duration"] = len(samples) / self.sample_rate
        if row["duration"] < self.min_seconds:
            raise BadRow(f"too short ({row['duration']:.2f} s)")
        level = audio.speech_level(samples, self.sample_rate)
        if level < self.silence:
            raise BadRow("silent")
        return audio.apply_gain(samples, 0 if self.loudness is None else self.loudness - level)

    def _trimmed(self, row: Row, samples: audio.Samples, recording: Recording, margin: float) -> audio.Samples:
        """A clip in which no speech is found stays whole."""
        if not len(stretches := listen(recording).stretches()):
            return samples
        start, end = on_grid(max(0, stretches[0, 0] - margin)), on_grid(stretches[-1, 1] + margin)
        row["offset"] = round((row["offset"] or 0) + start, 6)
        row["words"] = row["words"] and [
            word | {edge: word[edge] and on_grid(np.clip(word[edge], start, end) - start) for edge in ("start", "end")}
            for word in row["words"]
        ]
        return samples[round(start * self.sample_rate) : round(end * self.sample_rate)]
