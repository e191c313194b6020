"""Patterns that hold every way to say a word: `hai {nghìn|ngàn}`. The first choice is the default."""

import heapq
import re
from functools import lru_cache

from phoasr.core.text.characters import VOCABULARY

MAX_READINGS = 24

_INNERMOST = re.compile(r"\{([^{}|]*)[^{}]*\}")
# Nothing this long is one spoken expression, and searching its choices would be slow.
_MAX_PATTERN = 1_000
_STEPS_PER_READING = 20


def either(*patterns: str) -> str:
    return "{" + "|".join(patterns) + "}"


@lru_cache(VOCABULARY)
def default_reading(pattern: str) -> str:
    while "{" in pattern:
        pattern = _INNERMOST.sub(r"\1", pattern)
    return " ".join(pattern.split())


@lru_cache(VOCABULARY)
def readings(pattern: str, limit: int = MAX_READINGS) -> tuple[str, ...]:
    """Up to `limit` readings, those with the fewest departures from the default first.

    Equal choices go the same way, as nobody says `nghìn` and `ngàn` in one number.
    """
    found = {default_reading(pattern): None}
    waiting = [(0, 0, pattern)] if len(pattern) <= _MAX_PATTERN else []
    for step in range(_STEPS_PER_READING * limit):
        if not waiting or len(found) == limit:
            break
        departures, _, partial = heapq.heappop(waiting)
        if choice := _INNERMOST.search(partial):
            for rank, option in enumerate(choice[0][1:-1].split("|")):
                heapq.heappush(waiting, (departures + bool(rank), -step, partial.replace(choice[0], option)))
        else:
            found[" ".join(partial.split())] = None
    return tuple(found)
