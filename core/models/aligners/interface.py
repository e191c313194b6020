"""What every aligner takes and gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from phoasr.core.audio import Samples
from phoasr.core.errors import BadRow

# For each written word the ways to say it, the default first; `("",)` for a word that is not said.
Readings = Sequence[Sequence[str]]
# The evidence, in nats, that another reading needs to replace the default.
READING_MARGIN = 8.0


@dataclass(frozen=True)
class Span:
    """When a word is said, in seconds, and which of its readings. A span that is a guess has no score."""

    start: float
    end: float
    score: float | None
    reading: int = 0


@dataclass(frozen=True)
class Alignment:
    """A span for each word, on the 20 ms grid and in order, and from 0 to 1 how well the text fits the audio.

    `delays` are the seconds by which the aligner was still late for words after a pause, whose starts the audio shows.
    """

    spans: list[Span]
    score: float
    delays: list[float] = field(default_factory=list)


class Aligner(Protocol):
    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        """For each clip of 16 kHz samples its alignment, or the reason why it has none."""


def each_clip(align: Callable[..., Alignment], *arguments: Iterable[Any]) -> list[Alignment | BadRow]:
    """`map`, with the reason in place of the result where one clip fails."""
    results: list[Alignment | BadRow] = []
    for one in zip(*arguments, strict=True):
        try:
            results.append(align(*one))
        except BadRow as reason:
            results.append(reason)
    return results
