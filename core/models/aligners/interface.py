"""What every aligner takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from phoasr.core.audio import Samples
from phoasr.core.errors import BadRow

# For each written word the ways to say it, the default first; `("",)` for a word that is not said.
Readings = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Span:
    """When a word is said, in seconds, and which of its readings. A span that is a guess has no score."""

    start: float
    end: float
    score: float | None
    reading: int = 0


@dataclass(frozen=True)
class Alignment:
    """A span for each word, on the 20 ms grid and in order, and from 0 to 1 how well the text fits the audio."""

    spans: list[Span]
    score: float


class Aligner(Protocol):
    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        """For each clip of 16 kHz samples its alignment, or the reason why it has none."""
