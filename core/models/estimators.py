"""Estimates of a speaker's gender, age, region or province, from one clip or several."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phoasr.core import audio
from phoasr.core.audio import Samples

TRAITS = ("gender", "age", "region", "province")
# The key of a classifier's config.json that names the column which it predicts.
TRAIT_KEY = "label_column"

_RATE = 4_000
_LOWEST, _HIGHEST = 60, 450
_WINDOW, _HOP = 160, 80
# The most aperiodic a voiced frame can be, and in dB how far below the loud frames.
_APERIODIC, _FAINT = 0.2, 20
_LEAST_FRAMES = 10
# In Hz. Men's and women's voices overlap between the two.
_MALE_BELOW, _FEMALE_ABOVE = 160, 190


class Estimator(Protocol):
    trait: str

    def observe(self, clips: Sequence[Samples]) -> list[np.ndarray]:
        """What each clip shows."""

    def decide(self, observations: Sequence[np.ndarray]) -> str | None:
        """The label for one or more clips of a speaker, unless it is unclear."""


class GenderByPitch:
    """`male` for a low voice and `female` for a high one, which a child's is too."""

    trait = "gender"

    def observe(self, clips: Sequence[Samples]) -> list[np.ndarray]:
        return [pitches(clip) for clip in clips]

    def decide(self, observations: Sequence[np.ndarray]) -> str | None:
        voiced = np.concatenate(observations)
        if len(voiced) < _LEAST_FRAMES:
            return None
        median = np.median(voiced)
        return "male" if median < _MALE_BELOW else "female" if median > _FEMALE_ABOVE else None


def pitches(clip: Samples) -> np.ndarray:
    """The fundamental frequency in Hz of each voiced 20 ms frame, by YIN (de Cheveigné and Kawahara, 2002)."""
    samples = audio.resample(clip, audio.SAMPLE_RATE, _RATE)
    lags = np.arange(1, _RATE // _LOWEST + 2)
    if len(samples) < _WINDOW + len(lags):
        return np.zeros(0)
    frames = sliding_window_view(samples, _WINDOW + len(lags))[::_HOP]
    power = frames.var(axis=1)
    frames = frames[power > max(np.quantile(power, 0.95) * 10 ** (-_FAINT / 10), 1e-10)]
    shifted = sliding_window_view(frames, _WINDOW, axis=1)
    difference = np.square(shifted[:, 1:] - shifted[:, :1]).sum(axis=2)
    relative = difference * lags / (difference.cumsum(axis=1) + 1e-12)
    before, here, after = relative[:, :-2], relative[:, 1:-1], relative[:, 2:]
    dips = (here < _APERIODIC) & (here < before) & (here <= after) & (lags[1:-1] >= _RATE / _HIGHEST)
    # The first dip is the period, and later ones are its multiples.
    (voiced,) = np.nonzero(dips.any(axis=1))
    first = voiced, dips[voiced].argmax(axis=1)
    between = (before - after)[first] / (2 * (before - 2 * here + after)[first])
    return _RATE / (lags[1:-1][first[1]] + between)
