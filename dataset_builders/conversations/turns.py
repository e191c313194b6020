"""A clip as one turn of a conversation: without its own silence, and with its words timed from its start."""

import math
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

import numpy as np

from phoasr.core import audio
from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow
from phoasr.core.rows import TIME_GRID, Row
from phoasr.core.segmenting.activity import listen
from phoasr.core.segmenting.recording import Recording

STEP_SAMPLES = round(TIME_GRID * SAMPLE_RATE)

# In dB: the level of every turn's speech, and how far below it a sound still belongs to the word beside it.
_LOUDNESS, _QUIET = -23.0, 22.0
# In steps. A word can reach this far past the time that the aligner gave it.
_REACH = 10
_FADE = np.linspace(0, 1, 80, dtype=np.float32)


@dataclass(frozen=True)
class Turn:
    """`spans` has each word's start and end in steps of the grid, and is empty if the row has no word times."""

    row: Row
    samples: Samples
    spans: list[tuple[int, int]]

    @classmethod
    def of(cls, row: Row) -> Self:
        samples = audio.load_clip(row["audio"])
        levels = audio.window_levels(samples)
        if not np.isfinite(levels).all():
            raise BadRow("broken audio (samples that are not numbers)")
        level = audio.level_of_speech(levels)
        spans = [_steps(word["start"], word["end"], len(levels)) for word in row["words"] or []]
        if spans:
            start, end = _with_edges(spans[0][0], spans[-1][1], (levels > level - _QUIET).tolist())
        else:
            start, end = _heard(row, len(levels))
        if end <= start or level < -60:
            raise BadRow("silent")
        trimmed = audio.apply_gain(samples[start * STEP_SAMPLES : end * STEP_SAMPLES], _LOUDNESS - level)
        trimmed[: len(_FADE)] *= _FADE
        trimmed[-len(_FADE) :] *= _FADE[::-1]
        return cls(row, trimmed, [(first - start, last - start) for first, last in spans])

    @property
    def speaker(self) -> str:
        return self.row["speaker"]

    @property
    def length(self) -> int:
        return len(self.samples) // STEP_SAMPLES


def check_word_times(row: Row) -> None:
    """Raise `BadRow` unless the row has a time for each of its words, in order."""
    if not row["words"]:
        raise BadRow("no word times")
    times = [word[edge] for word in row["words"] for edge in ("start", "end")]
    if len(row["words"]) != len(row["text"].split()) or None in times:
        raise BadRow("word times that do not cover the text")
    if times[::2] != sorted(times[::2]) or times[1::2] != sorted(times[1::2]) or times[0] >= times[-1]:
        raise BadRow("word times out of order")


def _steps(start: float, end: float, most: int) -> tuple[int, int]:
    if start > (most + _REACH) * TIME_GRID:
        raise BadRow(f"word times past the end of the audio ({start:g} s)")
    first = min(round(start / TIME_GRID), most - 1)
    return first, min(max(first + 1, round(end / TIME_GRID)), most)


def _with_edges(start: int, end: int, loud: list[bool]) -> tuple[int, int]:
    """Trimming at the words' times alone would cut off a first or last sound that the aligner missed."""
    before, after = (len(list(takewhile(bool, side[:_REACH]))) for side in (loud[:start][::-1], loud[end:]))
    return start - before, end + after


def _heard(row: Row, most: int) -> tuple[int, int]:
    with audio.open_audio(row["audio"]) as stream:
        stretches = listen(Recording(row["audio"], stream.rate)).stretches()
    if not len(stretches):
        raise BadRow("no speech")
    return max(0, round(stretches[0, 0] / TIME_GRID) - 1), min(most, math.ceil(stretches[-1, 1] / TIME_GRID) + 1)
