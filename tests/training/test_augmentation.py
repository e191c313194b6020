import numpy as np

from phoasr.training.augmentation import add_noise, telephone


def tone(hertz):
    return (0.1 * np.sin(2 * np.pi * hertz * np.arange(16_000) / 16_000)).astype(np.float32)


def test_noise_lies_5_to_30_decibels_below_the_speech():
    noises = (add_noise(tone(440), np.random.default_rng(seed)) - tone(440) for seed in range(30))
    ratios = [20 * np.log10(tone(440).std() / noise.std()) for noise in noises]
    assert 4.9 < min(ratios) < 10 and 25 < max(ratios) < 30.1


def test_a_telephone_passes_only_its_band_and_delays_nothing():
    assert np.abs(telephone(tone(100) + tone(1000) + tone(6000)) - tone(1000)).max() < 0.01
