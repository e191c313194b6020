"""Puts turns on a time line, keeping as much of the drawn gaps as the turns allow. Times are in steps of the grid."""

from collections.abc import Sequence

import numpy as np

from phoasr.core.rows import TIME_GRID
from phoasr.dataset_builders.conversations.settings import MixSettings
from phoasr.dataset_builders.conversations.timing import Timing, alike_turns

# A turn starts this long after the one before it at the earliest, so that their order can be heard.
_LEAD = 5
# And this long after its own speaker has finished.
_BREATH = 2


def place(
    speakers: Sequence[str], lengths: Sequence[int], timing: Timing, settings: MixSettings, rng: np.random.Generator
) -> list[int]:
    """The start of each turn. They start in order, and nobody overlaps themselves.

    A gap that does not fit its turn changes places with another of the same speaker, since merely shortening it would
    leave fewer and shorter overlaps than were fitted.
    """
    drawn = timing.draw(speakers, np.multiply(lengths, TIME_GRID).tolist(), rng, settings.by_length)
    longest_overlap = np.inf if settings.max_overlap is None else settings.max_overlap
    gaps: list[int] = np.rint(drawn.clip(-longest_overlap, settings.max_pause) / TIME_GRID).astype(int).tolist()
    alike = {turn: turns for turns in alike_turns(speakers).values() for turn in turns}
    _move_long_overlaps(gaps, lengths, alike)
    starts, finished = [0], {speakers[0]: lengths[0]}
    for turn in range(1, len(speakers)):
        end = starts[-1] + lengths[turn - 1]
        least = max(starts[-1] + _LEAD, finished.get(speakers[turn], 0) + _BREATH) - end
        if gaps[turn] < 0 <= least and (
            pauses := [other for other in alike[turn] if other > turn and gaps[other] >= 0]
        ):
            _swap(gaps, turn, min(pauses, key=lambda other: abs(gaps[other] - least)))
        starts.append(end + max(gaps[turn], least))
        finished[speakers[turn]] = starts[-1] + lengths[turn]
    return starts


def _move_long_overlaps(gaps: list[int], lengths: Sequence[int], alike: dict[int, list[int]]) -> None:
    """An overlap that is longer than the turn before it goes to the longest turn that has no longer overlap."""
    for turn in sorted(alike, key=gaps.__getitem__):
        if gaps[turn] < _LEAD - lengths[turn - 1]:
            others = (other for other in alike[turn] if other == turn or gaps[other] > gaps[turn])
            _swap(gaps, turn, max(others, key=lambda other: lengths[other - 1]))


def _swap(gaps: list[int], one: int, other: int) -> None:
    gaps[one], gaps[other] = gaps[other], gaps[one]
