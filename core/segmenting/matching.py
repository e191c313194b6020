"""Decides which of the placed passages are really said there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import accumulate, compress

import numpy as np
from numpy.typing import NDArray

from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.script import Passage
from phoasr.core.segmenting.search import Place

# A standing is in standard deviations above the decoys. The search offers each passage its best place, so wrong ones
# stand higher the more text and speech there is to choose from, up to what one window holds.
_LUCK_PER_CHOICE, _MOST_LUCK = 0.45, 3.4
# In nats: what a step of standing tells about a passage's neighbours, and the most that it tells against and for them.
_NATS, _AGAINST, _FOR = 1.3, -1.0, 3.5
# A passage must get this part of the way from the decoys to what is usual in the recording, or else stand this high.
_PART_OF_USUAL, _ENOUGH = 0.33, 6.0
# It must stand higher where the logarithm of its pace is further than this from the usual one.
_USUAL_PACE, _PACE_COST = 0.35, 6.0


def believed(passages: Sequence[Passage], places: Mapping[int, Place], activity: Activity) -> list[int]:
    """The numbers of the passages that beat their own decoys, among neighbours that luck cannot explain."""
    standings = np.zeros(len(passages))
    standings[list(places)] = [place.fit.standing for place in places.values()]
    choices = len(passages) * activity.spoken(0, activity.seconds)
    numbers = [number for number in _in_good_runs(standings, choices) if number in places]
    if not numbers:
        return []
    found = [places[number] for number in numbers]
    paces = np.log([(activity.spoken(*places[n].span) + 0.1) / (len(passages[n].tokens) + 1) for n in numbers])
    oddness = np.maximum(0, np.abs(paces - np.median(paces)) - _USUAL_PACE)
    numbers = list(compress(numbers, standings[numbers] >= _needed(found) + _PACE_COST * oddness))
    return list(compress(numbers, standings[numbers] >= _luck_alone([places[n] for n in numbers], activity)))


def _in_good_runs(standings: NDArray[np.float64], choices: float) -> list[int]:
    luck = min(_MOST_LUCK, _LUCK_PER_CHOICE * math.log1p(choices))
    evidence = np.clip(_NATS * (standings - luck - 1), _AGAINST, _FOR)
    # The more passages were placed, the longer the runs that luck can give.
    switch = 1 + 0.75 * math.log(max(1, np.count_nonzero(standings)))
    if not standings.any() or not _label(evidence, switch, at_ends=-switch).any():
        return []
    # Once the text is known to be this recording's, its first and last passages need no proof of their own.
    return np.flatnonzero(_label(evidence, switch, at_ends=switch / 2)).tolist()


def _label(evidence: NDArray[np.float64], switch: float, at_ends: float) -> NDArray[np.bool_]:
    """The best labelling of passages as right or wrong, when each change of label costs `switch`."""

    def carried(values: NDArray[np.float64]) -> NDArray[np.float64]:
        totals = accumulate(values[:-1], lambda total, value: min(switch, max(-switch, total + value)), initial=at_ends)
        return np.array(list(totals))

    return carried(evidence) + evidence + carried(evidence[::-1])[::-1] > 0


def _needed(places: list[Place]) -> NDArray[np.float64]:
    shares, chances, spreads = np.array([astuple(place.fit) for place in places]).T
    return np.minimum(_ENOUGH, _PART_OF_USUAL * np.maximum(0, np.median(shares) - chances) / spreads)


def _luck_alone(places: list[Place], activity: Activity) -> NDArray[np.float64]:
    """How high each could stand by luck: hardly at all between close neighbours, most amid speech without text."""
    edges = [0.0, *(time for place in places for time in place.span), activity.seconds]
    free = np.minimum(10, [activity.spoken(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)])
    return 2 * np.log1p(np.minimum(free[:-1], free[1:]) + 0.2 * np.maximum(free[:-1], free[1:]))
