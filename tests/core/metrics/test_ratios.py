import numpy as np
import pytest

from phoasr.core.metrics import interval, paired_test, ratio


def simulate(random, rows, rate):
    words = random.integers(3, 30, rows)
    return np.column_stack([random.binomial(words, rate), words]).astype(float)


def test_intervals_cover_the_true_rate_about_95_times_in_100():
    random = np.random.default_rng(0)
    intervals = [interval(simulate(random, 200, 0.2)) for _ in range(400)]
    assert 0.91 < np.mean([low < 0.2 < high for low, high in intervals]) < 0.98


def test_a_large_sorted_corpus_has_the_width_that_theory_gives():
    counts = simulate(np.random.default_rng(0), 100_000, 0.2)
    low, high = interval(counts[np.argsort(counts[:, 0])])
    assert low < ratio(counts) < high
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.2 * 0.8 / counts[:, 1].sum()), rel=0.1)


def test_pairing_finds_a_small_steady_gain_that_the_intervals_hide():
    worse = simulate(np.random.default_rng(0), 300, 0.3)
    better = worse.copy()
    better[np.flatnonzero(worse[:, 0])[:20], 0] -= 1
    result = paired_test(better, worse)
    assert interval(better)[1] > interval(worse)[0]
    assert result.low < result.difference < result.high < 0
    assert result.p_value < 0.01


def test_equal_systems_and_single_rows_show_no_difference():
    counts = simulate(np.random.default_rng(0), 50, 0.3)
    assert paired_test(counts, counts) == (0, 0, 0, 1)
    assert paired_test(np.array([[0.0, 5]]), np.array([[4.0, 5]])).p_value == 1
