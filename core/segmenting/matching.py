"""Decides which of the placed passages are really said there."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from itertools import accumulate, compress

import numpy as np
from numpy.typing import NDArray

from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.script import Passage
from phoasr.core.segmenting.search import Place

# A standing is in standard deviations above the decoys. The search offers each passage its best place, so wrong ones
# stand at about this height, whatever the model and the language.
_LUCK = 3.4
# A model without doubts must put text this much higher: it also hears the words that wrong text has by chance.
_SURE = 3.0
# The mean standing that a whole text needs; more for a single passage, and for one that explains none of the speech.
_WHOLE, _FEW, _SPARSE = 2.8, 1.2, 2.5
# In nats: what a step of standing tells about a passage's neighbours, and the most that it tells against and for them.
_NATS, _AGAINST, _FOR = 1.3, -1.0, 5.0
# In nats: what a change between right and wrong text costs. A run must earn twice this to show that it is no luck.
_SWITCH = 10.0
# A passage must get this part of the way from the decoys to what is usual in the recording, or else stand this high.
_PART_OF_USUAL, _ENOUGH = 0.33, 6.0
# It must stand higher where the logarithm of its pace is further than this from the usual one.
_USUAL_PACE, _PACE_COST = 0.35, 6.0


def believed(
    passages: Sequence[Passage], places: Mapping[int, Place], activity: Activity, certainty: float
) -> list[int]:
    """The numbers of the passages that beat their own decoys, among neighbours that luck cannot explain."""
    standings = np.zeros(len(passages))
    standings[list(places)] = [place.fit.standing for place in places.values()]
    if not places:
        return []
    explained = sum(activity.spoken(*place.span) for place in places.values()) / activity.spoken(0, activity.seconds)
    is_own = _is_this_recordings(standings - _SURE * certainty**8, explained)
    if not (numbers := np.flatnonzero(is_own & (standings > 0)).tolist()):
        return []
    found = [places[number] for number in numbers]
    paces = np.log([(activity.spoken(*places[n].span) + 0.1) / (len(passages[n].tokens) + 1) for n in numbers])
    oddness = np.maximum(0, np.abs(paces - np.median(paces)) - _USUAL_PACE)
    numbers = list(compress(numbers, standings[numbers] >= _needed(found) + _PACE_COST * oddness))
    return list(compress(numbers, standings[numbers] >= _luck_alone([places[n] for n in numbers], activity)))


def _is_this_recordings(standings: NDArray[np.float64], explained: float) -> NDArray[np.bool_]:
    """For each passage, whether the text around it is this recording's: all of it is, or some long runs are."""
    evidence = np.clip(_NATS * (standings - _LUCK - 1), _AGAINST, _FOR)
    # Luck evens out over more passages, and grows with the speech that they can choose from.
    bar = _WHOLE + _FEW / len(standings) + _SPARSE * (1 - explained) ** 2
    fits_as_a_whole = np.clip(standings, 0, 3 * _LUCK).mean() > bar

    def carried(values: NDArray[np.float64]) -> NDArray[np.float64]:
        at_ends = _SWITCH if fits_as_a_whole else -_SWITCH
        totals = accumulate(
            values[:-1], lambda total, value: min(_SWITCH, max(-_SWITCH, total + value)), initial=at_ends
        )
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
