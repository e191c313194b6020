"""When somebody is speaking, on the 20 ms grid."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from phoasr.core import audio
from phoasr.core.audio import Samples
from phoasr.core.models import vad
from phoasr.core.progress import progress
from phoasr.core.rows import TIME_GRID
from phoasr.core.segmenting.recording import Recording, rechunk

Mask = NDArray[np.bool_]

# Whole frames of both the detector and the grid.
_BLOCK = 125 * 2560
# Speech is a run above the lower probability that reaches the higher one.
_LIKELY, _POSSIBLE = 0.5, 0.2
# The detector lags, so its runs are widened by this many frames, and then cut back to what is loud enough.
_LEAD = 5
# In dB: sound this far below the nearby speech, or this near the nearby floor, is no speech.
_BELOW_SPEECH, _ABOVE_FLOOR = 35, 6
# In frames. A shorter silence can be the closure of a consonant, and a shorter sound is a click.
_MIN_PAUSE, _MIN_SPEECH = 7, 5


@dataclass(frozen=True)
class Activity:
    """The level in dB of each frame of a recording, and whether it is speech."""

    levels: Samples
    speech: Mask

    @classmethod
    def of(cls, levels: Samples, speech: Mask) -> "Activity":
        """With no pause and no speech that is too short to be one."""
        return cls(levels, without_short_runs(~without_short_runs(~speech, _MIN_PAUSE), _MIN_SPEECH))

    @property
    def seconds(self) -> float:
        return len(self.levels) * TIME_GRID

    def stretches(self) -> NDArray[np.floating]:
        """The start and end, in seconds, of each run of speech between two pauses."""
        return runs(self.speech) * TIME_GRID

    def spoken(self, start: float, end: float) -> float:
        """The seconds of speech from `start` to `end`."""
        return np.count_nonzero(self.speech[_frames(start, end)]) * TIME_GRID

    def loudest(self, start: float, end: float) -> float:
        return float(self.levels[_frames(start, end)].max(initial=-120))

    def without(self, spans: Iterable[tuple[float, float]]) -> "Activity":
        speech = self.speech.copy()
        for start, end in spans:
            speech[_frames(start, end)] = False
        return Activity(self.levels, without_short_runs(speech, _MIN_SPEECH))

    def is_speech(self, times: NDArray[np.floating]) -> Mask:
        return self.speech.take((times / TIME_GRID).round().astype(int), mode="clip")

    def quietest(self, start: float, end: float) -> tuple[float, float]:
        """The time and the level of the quietest moment from `start` to `end`."""
        frames = _frames(min(start, self.seconds - TIME_GRID), end)
        levels = self.levels[frames]
        return (frames.start + int(levels.argmin())) * TIME_GRID, float(levels.min())


def listen(recording: Recording) -> Activity:
    """Find the speech in a recording."""
    detector, nothing = vad.Detector(), np.zeros(0, np.float32)
    heard = [(nothing, nothing)]
    with progress(None, "finding speech", unit="s") as bar:
        for block in rechunk(recording.mono(), _BLOCK):
            heard.append((detector.probabilities(_levelled(block)), audio.window_levels(block)))
            bar.update(len(block) // audio.SAMPLE_RATE)
    probabilities, levels = map(np.concatenate, zip(*heard, strict=True))
    if not len(levels):
        return Activity(levels, np.zeros(0, bool))
    middles = (np.arange(len(levels)) + 0.5) * TIME_GRID * audio.SAMPLE_RATE
    return Activity.of(levels, _detected(probabilities[(middles // vad.FRAME).astype(int)]) & _audible(levels))


def runs(mask: Mask) -> NDArray[np.int64]:
    """The first frame of each run of true values, and the frame after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def without_short_runs(mask: Mask, frames: int) -> Mask:
    kept = mask.copy()
    for start, end in runs(mask):
        if end - start < frames:
            kept[start:end] = False
    return kept


def nearby_max(values: Samples, reach: int) -> Samples:
    """The largest value within `reach` places of each."""
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1)


def _frames(start: float, end: float) -> slice:
    first = round(start / TIME_GRID)
    return slice(first, max(first + 1, round(end / TIME_GRID)))


def _levelled(block: Samples) -> Samples:
    """The detector misses quiet speech."""
    return audio.apply_gain(block, float(np.clip(-23 - audio.speech_level(block), 0, 30)))


def _detected(probabilities: Samples) -> Mask:
    speech = np.zeros(len(probabilities), bool)
    for start, end in runs(probabilities > _POSSIBLE):
        speech[max(0, start - _LEAD) : end] |= probabilities[start:end].max() > _LIKELY
    return speech


def _audible(levels: Samples) -> Mask:
    """Levels show the edges of words, and pauses that are too short for the detector."""
    peak, floor = nearby_max(levels, 25), -nearby_max(-levels, 25)
    # In loud noise or music the floor is no guide to a word's edges, but speech is never as steady as a hiss.
    lowest = np.maximum(peak - _BELOW_SPEECH, np.minimum(floor + _ABOVE_FLOOR, peak - 20))
    return (levels > lowest) & (peak > floor + _ABOVE_FLOOR)
