"""Roughly where in its text a recording is at each moment, from the letters heard and the cue times."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from phoasr.core.segmenting.emissions import Emissions
from phoasr.core.segmenting.script import Passage

# In tokens: the stretches that are compared (about 20 s), the step through the text, and how far from an even pace
# a stretch is looked for (over an hour).
_STRETCH, _STEP, _REACH = 256, 64, 65_536
# A match must stand this many standard deviations above the other places in the text.
_STANDS_OUT = 4.0
# In tokens: how much text is tried on each side of a place that the audio may be at, and how far off an anchor may be.
_AROUND, _SLACK = 900, 300


class Guide:
    """Which passages are worth trying in a window: those near its anchors, its cue times and the last one found."""

    def __init__(self, passages: Sequence[Passage], emissions: Emissions) -> None:
        spelt = [passage.tokens for passage in passages]
        self._edges = np.cumsum([0, *map(len, spelt)])
        self._frames, self._places = find_anchors(emissions, [token for tokens in spelt for token in tokens])
        even_pace = self._edges[:-1] * len(emissions.gains) / max(1, self._edges[-1])
        times = np.array([passage.time for passage in passages], float) / emissions.frame_seconds
        self._hints = np.sort(np.where(np.isnan(times), even_pace, times))

    def candidates(self, start: int, end: int, first: int) -> list[int]:
        """The numbers of the passages to try from frame `start` to `end`. Those before `first` seem to be past."""
        before, after = np.searchsorted(self._frames, [start, end])
        if before < after and self._places[before] < self._edges[first]:
            # What was last found, further on in the text, was found by luck.
            first = 0
        anchors = self._places[max(0, before - 1) : after + 1]
        lowest = anchors[0] - _SLACK if before else 0
        highest = anchors[-1] + _SLACK if after < len(self._frames) else self._edges[-1]
        ranges = [(max(lowest, centre - _AROUND), min(highest, centre + _AROUND)) for centre in anchors]
        ranges.append((max(lowest, self._edges[first]), min(highest, self._edges[first] + 2 * _AROUND)))
        # Anchors that are not on both sides leave room for doubt, and then the cue times count.
        if not before or after == len(self._frames) or highest - lowest > 4 * _AROUND:
            hinted = self._edges[np.searchsorted(self._hints, (start + end) / 2)]
            ranges.append((hinted - _AROUND, hinted + _AROUND))
        numbers: set[int] = set()
        for low, high in ranges:
            numbers.update(range(np.searchsorted(self._edges[1:], low), np.searchsorted(self._edges[:-1], high)))
        return sorted(number for number in numbers if number >= first and self._edges[number + 1] > self._edges[number])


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
        matches += [(row, first + int(place), standing[place]) for place in np.flatnonzero(standing > _STANDS_OUT)]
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
