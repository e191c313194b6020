"""Splits a step into forward passes that fit in memory."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def passes(items: Iterable[Item], size: Callable[[Item], float], budget: float) -> list[list[Item]]:
    """Items of like size together, the largest first in each part, which stays within `budget` once it is padded."""
    parts: list[list[Item]] = []
    for item in sorted(items, key=size, reverse=True):
        if not parts or (len(parts[-1]) + 1) * size(parts[-1][0]) > budget:
            parts.append([])
        parts[-1].append(item)
    return parts
