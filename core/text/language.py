"""A language's rules."""

from typing import NamedTuple


class Expansion(NamedTuple):
    """A written word and the ways to say it, the default first."""

    written: str
    readings: tuple[str, ...]
