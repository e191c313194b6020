"""Gathers pieces of speech into clips, cutting at the best pauses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phoasr.core.rows import TIME_GRID, on_grid
from phoasr.core.segmenting.activity import Activity

Span = tuple[float, float]

# The seconds of silence that a clip keeps at each end, where there is as much.
_MARGIN = 0.2
# Speech without pauses may be cut once in this many seconds, at its quietest.
_DIP_EVERY = 2.0


@dataclass(frozen=True)
class Piece:
    """Speech that is never cut, and the `room` around it that holds nothing else.

    `gap` is how good a place its start is for a cut: the seconds of pause, more after a sentence, below zero where
    there is no pause, and infinite where it must not be joined to the piece before.
    """

    start: float
    end: float
    room: Span
    gap: float


@dataclass(frozen=True)
class Lengths:
    """In seconds: the limits on a clip, the length past which any pause is cut at, and the gap that always is."""

    shortest: float
    longest: float
    usual: float
    pause: float


def speech_spans(activity: Activity, lengths: Lengths) -> list[Span]:
    """The start and end of clips that hold all the speech."""
    pieces = speech_pieces(activity)
    return [span_of(pieces[group], lengths) for group in gather(pieces, lengths)]


def speech_pieces(activity: Activity) -> list[Piece]:
    """The stretches of speech, long ones in parts. Neighbours share the pause between them."""
    stretches = activity.stretches().tolist()
    fences = [0.0, *((before[1] + after[0]) / 2 for before, after in pairwise(stretches)), activity.seconds]
    pieces: list[Piece] = []
    for (start, end), (earliest, latest) in zip(stretches, pairwise(fences), strict=False):
        gap = start - pieces[-1].end if pieces else math.inf
        for dip in np.arange(start + _DIP_EVERY / 2, end - _DIP_EVERY * 1.5, _DIP_EVERY):
            time, level = activity.quietest(dip, dip + _DIP_EVERY)
            pieces.append(Piece(start, time, (earliest, time), gap))
            start, earliest, gap = time, time, without_pause(level)
        pieces.append(Piece(start, end, (earliest, latest), gap))
    return pieces


def without_pause(level: float) -> float:
    """The `gap` of a cut through sound of this level: the quieter, the better."""
    return -(10 ** (level / 20))


def gather(pieces: Sequence[Piece], lengths: Lengths) -> list[slice]:
    """Which pieces make each clip."""
    longest = lengths.longest - 2 * (_MARGIN + TIME_GRID)
    starts = [index for index, piece in enumerate(pieces) if not index or piece.gap >= lengths.pause]
    groups: list[slice] = []
    for first, stop in pairwise([*starts, len(pieces)]):
        for group in _split(pieces, first, stop, min(lengths.usual, longest), longest):
            if groups and _belong_together(pieces[groups[-1]], pieces[group], lengths.shortest, longest):
                group = slice(groups.pop().start, group.stop)
            groups.append(group)
    return groups


def span_of(pieces: Sequence[Piece], lengths: Lengths) -> Span:
    """The clip of some pieces, with more silence around it if it would be too short."""
    start, end, earliest, latest = pieces[0].start, pieces[-1].end, pieces[0].room[0], pieces[-1].room[1]
    start, end = max(earliest, start - _MARGIN), min(latest, end + _MARGIN)
    wanted = lengths.shortest + TIME_GRID
    end = min(latest, max(end, (start + end + wanted) / 2))
    start = max(earliest, min(start, end - wanted))
    return on_grid(start), on_grid(min(latest, max(end, start + wanted)))


def _split(pieces: Sequence[Piece], first: int, stop: int, usual: float, longest: float) -> Iterator[slice]:
    while first < stop - 1 and pieces[stop - 1].end - pieces[first].start > usual:
        choices: list[tuple[bool, bool, bool, float, int]] = []
        for cut in range(first + 1, stop):
            length, gap = pieces[cut - 1].end - pieces[first].start, pieces[cut].gap
            if choices and length > longest:
                break
            # A pause before all; then one within the usual length, and not too early; then the best.
            choices.append((gap > 0, length <= usual or gap <= 0, length >= usual / 3, gap, cut))
        has_pause, *_, cut = max(choices)
        if not has_pause and pieces[stop - 1].end - pieces[first].start <= longest:
            break
        yield slice(first, cut)
        first = cut
    yield slice(first, stop)


def _belong_together(before: Sequence[Piece], after: Sequence[Piece], shortest: float, longest: float) -> bool:
    """Whether one of two clips is too short to stand alone, and the other is near."""
    is_short = any(part[-1].end - part[0].start + 2 * _MARGIN < shortest for part in (before, after))
    is_near = after[0].gap < math.inf and after[0].start - before[-1].end <= shortest
    return is_short and is_near and after[-1].end - before[0].start <= longest
