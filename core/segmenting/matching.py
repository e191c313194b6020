"""Decides which of the placed passages are really said there."""

import math
from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from phoasr.core.segmenting.decoys import Fit

# Standings are in standard deviations above the decoys. The search offers each passage its best place, so wrong ones
# stand higher the more text and speech there is to choose from, up to what one window holds.
_LUCK_PER_CHOICE, _MOST_LUCK = 0.45, 3.4
# In nats: the most that one passage tells against and for its neighbours being this recording's text.
_EVIDENCE = (-1.0, 3.5)
# A passage must get this part of the way from the decoys to what is usual in the recording, or else stand this high.
_PART_OF_USUAL, _ENOUGH = 0.33, 4.5


def believed(fits: Mapping[int, Fit], count: int, speech_seconds: float) -> list[int]:
    """Of `count` passages, those that beat their own decoys among neighbours that luck cannot explain."""
    if not fits:
        return []
    standings = np.zeros(count)
    standings[list(fits)] = [fit.standing for fit in fits.values()]
    luck = min(_MOST_LUCK, _LUCK_PER_CHOICE * math.log1p(count * speech_seconds))
    evidence = np.clip(1.3 * (standings - luck - 1), *_EVIDENCE)
    switch = 1 + 0.75 * math.log(len(fits))
    if not _in_good_run(evidence, switch, at_ends=-switch).any():
        return []
    in_run = _in_good_run(evidence, switch, at_ends=switch / 2)
    supported = [number for number in sorted(fits) if in_run[number]]
    usual = float(np.median([fits[number].share for number in supported]))
    return [number for number in supported if standings[number] >= _needed(fits[number], usual)]


def _in_good_run(evidence: NDArray[np.float64], switch: float, at_ends: float) -> NDArray[np.bool_]:
    """The best labelling as right or wrong, when each change of label costs `switch`."""

    def carried(values: NDArray[np.float64]) -> NDArray[np.float64]:
        totals = accumulate(values[:-1], lambda total, value: min(switch, max(-switch, total + value)), initial=at_ends)
        return np.array(list(totals))

    return carried(evidence) + evidence + carried(evidence[::-1])[::-1] > 0


def _needed(fit: Fit, usual: float) -> float:
    return min(_ENOUGH, _PART_OF_USUAL * max(0.0, usual - fit.chance) / fit.spread)
