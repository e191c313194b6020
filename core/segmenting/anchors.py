"""Roughly where in its text a recording is at each moment, from the letters that the model hears."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from phoasr.core.segmenting.emissions import Emissions

# In tokens: the stretches that are compared (about 20 s), the step through the text, and how far from an even pace
# a stretch is looked for (over an hour).
_STRETCH, _STEP, _REACH = 256, 64, 65_536
# A match must stand this many standard deviations above the other places in the text.
_STANDS_OUT = 4.0


def find_anchors(emissions: Emissions, text: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Frames, and the places in `text` that are said at about those frames. Both rise."""
    frames, tokens = emissions.heard()
    heard, written = _stretches(tokens.tolist(), _STRETCH), _stretches(text, _STEP)
    matches = []
    for row, stretch in enumerate(heard if written else []):
        first = max(0, row * len(written) // len(heard) - _REACH // _STEP)
        common = cdist([stretch], written[first : first + 2 * _REACH // _STEP], scorer=LCSseq.similarity)[0]
        excess = common - np.median(common)
        standing = excess / max(1.0, 1.48 * np.median(np.abs(excess)))
        matches += [(row, first + place, standing[place]) for place in np.flatnonzero(standing > _STANDS_OUT)]
    rows, places = np.array(_best_chain(matches, len(written)), np.int64).reshape(-1, 2).T
    return frames[rows * _STRETCH + _STRETCH // 2], places * _STEP + _STRETCH // 2


def _stretches(tokens: Sequence[int], step: int) -> list[str]:
    letters = "".join(map(chr, tokens))
    return [letters[start : start + _STRETCH] for start in range(0, len(letters) - _STRETCH + 1, step)]


def _best_chain(matches: list[tuple[int, int, float]], places: int) -> list[tuple[int, int]]:
    """The matches of the greatest total standing in which the text never goes back."""
    # For each place, the best chain that ends before it: its total, and its last match.
    totals, lasts = np.zeros(places + 1), np.full(places + 1, -1)
    # Later places first, so that a chain takes one match of each row.
    matches = sorted(matches, key=lambda match: (match[0], -match[1]))
    before = []
    for index, (_, place, standing) in enumerate(matches):
        before.append(lasts[place])
        total = totals[place] + standing
        better = slice(place + 1, np.searchsorted(totals, total))
        totals[better], lasts[better] = total, index
    chain, index = [], lasts[-1]
    while index >= 0:
        chain.append(matches[index][:2])
        index = before[index]
    return chain[::-1]
