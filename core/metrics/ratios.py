"""A ratio of sums over rows, its bootstrap interval, and the paired test between two systems."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Shaped (rows, 2): each row's numerator and denominator, such as its errors and its reference words.
Counts = NDArray[np.float64]

RESAMPLES = 1_000
_MOST_UNITS = 2_000
_PERCENTILES = (2.5, 97.5)


class Difference(NamedTuple):
    """The first system's score less the second's, its 95% interval, and the two-sided p-value of no difference."""

    difference: float
    low: float
    high: float
    p_value: float


def as_counts(pairs: Iterable[tuple[float, float]]) -> Counts:
    return np.array(list(pairs), dtype=np.float64).reshape(-1, 2)


def ratio(counts: Counts) -> float:
    """The score of all rows together."""
    return float(_divide(counts.sum(axis=0)))


def interval(counts: Counts, seed: int = 0) -> tuple[float, float]:
    """The 95% percentile interval of `ratio`, over resamples of the rows."""
    low, high = np.percentile(_divide(_resampled_sums(counts, seed)), _PERCENTILES)
    return float(low), float(high)


def paired_test(first: Counts, second: Counts, seed: int = 0) -> Difference:
    """Compare two systems' counts for the same rows, on the same resamples."""
    sums = _resampled_sums(np.hstack([first, second]), seed)
    differences = _divide(sums[:, :2]) - _divide(sums[:, 2:])
    low, high = np.percentile(differences, _PERCENTILES)
    rarer_side = min(np.sum(differences <= 0), np.sum(differences >= 0))
    # Resampling cannot show more than a sign test would if every row that differs agreed.
    sign_test_floor = 2.0 ** (1 - int(np.any(first != second, axis=1).sum()))
    p_value = min(1.0, max(2 * (rarer_side + 1) / (RESAMPLES + 1), sign_test_floor))
    return Difference(ratio(first) - ratio(second), float(low), float(high), float(p_value))


def _divide(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    # With no reference words at all, each inserted word counts as a whole error, as in jiwer.
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


def _resampled_sums(rows: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    if len(rows) > _MOST_UNITS:
        # Sums of rows dealt at random are as independent as the rows, and cost the same to resample for any corpus.
        dealt = rows[np.random.default_rng(seed).permutation(len(rows))]
        rows = np.add.reduceat(dealt, np.arange(_MOST_UNITS) * len(rows) // _MOST_UNITS)
    return _times_drawn(len(rows), seed) @ rows


@lru_cache(maxsize=1)
def _times_drawn(units: int, seed: int) -> NDArray[np.float64]:
    """How often each resample holds each unit."""
    draws = np.random.default_rng(seed).integers(units, size=(RESAMPLES, units))
    return np.array([np.bincount(resample, minlength=units) for resample in draws], dtype=np.float64)
