"""Groups timed words into cues that can be read in the time that they show."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from phoasr.core.rows import Word

LINE_CHARACTERS = 42
MOST_SECONDS = 7.0
TURN_MARK = "- "

_LEAST_SECONDS = 1.0
_CHARACTERS_A_SECOND = 17
_LONGEST_PAUSE = 1.5
_CLOSERS = "\"'”’»)]"


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


def make_cues(turns: Sequence[Sequence[Word]], seconds: float) -> list[Cue]:
    """Cues of one or two lines for a recording of `seconds`. Of several turns, each starts a cue, with a dash."""
    cues = []
    for turn in turns:
        words = list(turn)
        if len(turns) > 1:
            words[0] = {**words[0], "word": TURN_MARK + words[0]["word"]}
        cues += [Cue(part[0]["start"], part[-1]["end"], _lines(part)) for part in _split(words)]
    limits = [*(cue.start for cue in cues[1:]), seconds]
    return [_held(cue, limit) for cue, limit in zip(cues, limits, strict=False)]


def _split(words: list[Word]) -> list[list[Word]]:
    """The cheapest cuts, where each cue costs something, a tiny one more, and a cut inside a phrase more again."""
    costs, starts = [0.0], [0]
    for end in range(1, len(words) + 1):
        cost, start = min((costs[start] + cost, start) for start, cost in _cues_ending_at(words, end))
        costs.append(cost + (_cut_cost(words[end - 1], words[end]) if end < len(words) else 0))
        starts.append(start)
    parts, end = [], len(words)
    while end:
        parts.append(words[starts[end] : end])
        end = starts[end]
    return parts[::-1]


def _cues_ending_at(words: list[Word], end: int) -> Iterator[tuple[int, float]]:
    """The start and the cost of each cue that fits. One word alone always does."""
    for start in range(end - 1, -1, -1):
        part = words[start:end]
        seconds = part[-1]["end"] - part[0]["start"]
        if len(part) > 1 and (seconds > MOST_SECONDS or part[1]["start"] - part[0]["end"] > _LONGEST_PAUSE):
            return
        if len(part) > 1 and not _fits(part):
            return
        # The squared length shares the words out evenly between neighbouring cues.
        yield start, 0.5 + (_length(part) / (2 * LINE_CHARACTERS)) ** 2 + 3 * max(0.0, _LEAST_SECONDS - seconds)


def _cut_cost(before: Word, after: Word) -> float:
    mark = before["word"].rstrip(_CLOSERS)[-1:]
    if mark in {".", "!", "?", "…"}:
        return -0.5
    return (0.3 if mark in {",", ";", ":"} else 1.0) * math.exp(-3 * (after["start"] - before["end"]))


def _length(words: Sequence[Word]) -> int:
    return sum(len(word["word"]) + 1 for word in words) - 1


def _line_breaks(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Each place for a break that leaves two lines short enough, after the difference of their lengths."""
    total, first = _length(words), -1
    for index, word in enumerate(words[:-1], 1):
        first += len(word["word"]) + 1
        second = total - first - 1
        if max(first, second) <= LINE_CHARACTERS:
            yield abs(first - second), index


def _fits(words: Sequence[Word]) -> bool:
    return next(_line_breaks(words), None) is not None


def _lines(words: Sequence[Word]) -> list[str]:
    edges = [0, len(words)]
    if len(words) > 1 and _length(words) > LINE_CHARACTERS:
        _, best = min((uneven + 30 * _cut_cost(*words[at - 1 : at + 1]), at) for uneven, at in _line_breaks(words))
        edges.insert(1, best)
    return [" ".join(word["word"] for word in words[start:end]) for start, end in pairwise(edges)]


def _held(cue: Cue, limit: float) -> Cue:
    """Keep a cue up until it has been read, where the next one leaves time."""
    reading = max(_LEAST_SECONDS, sum(map(len, cue.lines)) / _CHARACTERS_A_SECOND)
    return cue._replace(end=min(max(cue.end, min(cue.start + reading, limit)), cue.start + MOST_SECONDS))
