"""From the moments that a model marks to the real extents of words, by the level of the audio.

A CTC model marks a word with a few spikes somewhere inside it. Where the audio falls quiet between two words, they end
and start at the edges of that pause. Where it does not, they meet in the dip just before the second word's first mark.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from numpy.typing import NDArray

from phoasr.core.audio import SAMPLE_RATE, Samples, window_levels
from phoasr.core.models.aligners.interface import Span
from phoasr.core.rows import TIME_GRID

Times = NDArray[np.float64]

_STEP = 0.01
# Quiet is this many dB below loud speech; in noise it is just above the noise, but never close to the speech.
_QUIET, _ABOVE_NOISE, _NEAREST = 32, 6, 18
# In seconds. A shorter quiet stretch is the closure of a consonant.
_PAUSE, _LULL = 0.1, 0.04
# A word sounds a little before it rises above quiet, and fades on after it.
_ATTACK, _DECAY = 0.03, 0.04
# A word reaches no further than this from its marks, whatever else is heard there.
_BEFORE, _AFTER = 0.25, 0.5
# So long without a mark is a pause even in loud noise, if its level is this many dB below the words around it.
_LONG, _BELOW_WORDS = 0.35, 12
# Words meet near this share of the way back from the second word's first mark to the first word's last.
_BACK = 0.1
# What a dip of one dB is worth against distance from there, in nats.
_DIP = 0.06
_FEWEST_DELAYS = 8


class Loudness:
    """A clip's level every 10 ms, in dB above quiet."""

    def __init__(self, clip: Samples) -> None:
        self.seconds = len(clip) / SAMPLE_RATE
        hop = round(_STEP * SAMPLE_RATE)
        padded = np.pad(clip, (hop, 3 * hop), "reflect")
        halves = zip(window_levels(padded), window_levels(padded[hop:]), strict=False)
        levels = np.ravel(list(halves))[: len(clip) // hop + 1]
        noise, speech = np.percentile(levels, [10, 95])
        self.levels = levels - min(max(noise + _ABOVE_NOISE, speech - _QUIET), speech - _NEAREST)

    def at(self, times: Times) -> Times:
        return np.interp(times, np.arange(len(self.levels)) * _STEP, self.levels)

    def pause(self, start: float, end: float) -> tuple[float, float] | None:
        """From the first to the last quiet between two times, if there is enough of it. Breaths may lie within."""
        first, last = max(0, round(start / _STEP)), max(0, round(end / _STEP))
        levels = self.levels[first : last + 1]
        quiet = 0.0
        if len(levels) * _STEP > _LONG:
            around = self.levels[max(0, first - 20) : last + 20].max()
            quiet = max(quiet, min(np.percentile(levels, 30) + 4, around - _BELOW_WORDS))
        edges = np.flatnonzero(np.diff(levels < quiet, prepend=False, append=False))
        lulls = (edges.reshape(-1, 2) + first - 0.5) * _STEP
        # The clip's own edges count as endless quiet.
        lulls[lulls[:, 0] < 0, 0], lulls[lulls[:, 1] > self.seconds - _STEP / 2, 1] = -np.inf, np.inf
        lulls = lulls[np.diff(lulls)[:, 0] >= _LULL - 1e-6]
        lengths = np.diff(lulls)[:, 0] + 1e-6
        if lengths.sum() < _PAUSE:
            return None
        # What follows a short lull is still the word: a released consonant, or the rest of a broken tone.
        return lulls[np.argmax(lengths >= _PAUSE), 0], lulls[-1, 1]

    def dip(self, near: float, spread: float) -> float:
        """The quietest moment, weighed against its distance from `near`."""
        offsets = np.arange(-3 * spread, 3 * spread, _STEP / 2)
        return near + offsets[np.argmin((offsets / spread) ** 2 / 2 + _DIP * self.at(near + offsets))]


def real_extents(marks: Sequence[Span | None], loudness: Loudness) -> list[Span | None]:
    """Spans that reach to where their words really start and end. The model's delay must be out of the marks."""
    said = [mark for mark in marks if mark]
    gaps = zip([None, *said], [*said, None], strict=True)
    ends, starts = zip(*(_divide(before, after, loudness) for before, after in gaps), strict=True)
    extents = zip(starts, ends[1:], strict=False)
    return [mark and _reaching(mark, *next(extents)) for mark in marks]


def onset_delays(marks: Sequence[Span | None], loudness: Loudness) -> list[float]:
    """How long after the end of a pause each word that follows one is marked."""
    delays, end = [], 0.0
    for mark in filter(None, marks):
        # The search passes the mark, since a model may also be early.
        pause = loudness.pause(end, mark.start + 0.1)
        if pause and abs(mark.start - pause[1]) < 0.4 and mark.start - end > 0.2:
            delays.append(float(mark.start - pause[1] + _ATTACK))
        end = mark.end
    return delays


def usual_delay(delays: Sequence[float]) -> float:
    """The median, if the whole of its 99% confidence interval lies more than a step of the grid from zero."""
    delays, outside = sorted(delays), math.floor(len(delays) / 2 - 1.3 * math.sqrt(len(delays)))
    if len(delays) < _FEWEST_DELAYS or (delays[outside] <= TIME_GRID and delays[-1 - outside] >= -TIME_GRID):
        return 0.0
    return round(median(delays), 2)


def _divide(before: Span | None, after: Span | None, loudness: Loudness) -> tuple[float, float]:
    """When one word ends and the next starts. None is the clip's edge."""
    end, start = before.end if before else 0.0, after.start if after else loudness.seconds
    if pause := loudness.pause(end, start + _ATTACK):
        return pause[0] + _DECAY, pause[1] - _ATTACK
    if not before or not after:
        return start, end
    meeting = loudness.dip(start - _BACK * (start - end), 0.02 + 0.1 * abs(start - end))
    return meeting, meeting


def _reaching(mark: Span, start: float, end: float) -> Span:
    return replace(mark, start=max(start, mark.start - _BEFORE), end=min(end, mark.end + _AFTER))
