"""Random changes to what a model hears, none of which moves a word in time."""

import numpy as np
from numpy.typing import NDArray

from phoasr.core.audio import SAMPLE_RATE, Samples, speech_level

_NOISE_DECIBELS = (5, 30)
_TELEPHONE_HERTZ = (300, 3400)
_MU = 255
_MASKED_FRAMES = 10
_MASKED_TIME_SHARE = 0.05


def add_noise(samples: Samples, rng: np.random.Generator) -> Samples:
    """Noise of any colour from white to brown."""
    spectrum = np.fft.rfft(rng.standard_normal(len(samples)))
    hertz = np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE).clip(min=50)
    noise = np.fft.irfft(spectrum / hertz ** rng.uniform(0, 1), len(samples))
    level = 10 ** ((speech_level(samples) - rng.uniform(*_NOISE_DECIBELS)) / 20)
    return (samples + noise * level / noise.std()).astype(np.float32)


def telephone(samples: Samples) -> Samples:
    """8-bit mu-law, within the band of a telephone line."""
    codes = np.rint(127 * np.log1p(_MU * np.abs(samples).clip(max=1)) / np.log1p(_MU))
    coded = np.sign(samples) * np.expm1(codes / 127 * np.log1p(_MU)) / _MU
    hertz = np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    low, high = _TELEPHONE_HERTZ
    gain = np.interp(hertz, [low - 150, low, high, high + 400], [0, 1, 1, 0])
    return np.fft.irfft(np.fft.rfft(coded) * gain, len(samples)).astype(np.float32)


def spec_augment_mask(bins: int, frames: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """SpecAugment: true over two bands of up to a sixth of the bins each, and over stretches of 100 ms."""
    mask = np.zeros((bins, frames), bool)
    for width in rng.integers(bins // 6 + 1, size=2):
        start = rng.integers(bins - width + 1)
        mask[start : start + width] = True
    for start in rng.integers(frames, size=round(frames * _MASKED_TIME_SHARE / _MASKED_FRAMES)):
        mask[:, start : start + _MASKED_FRAMES] = True
    return mask
