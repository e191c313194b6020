"""Speech synthesisers. Each is an extra, and is imported only when it is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from phoasr.core.audio import Samples


@dataclass(frozen=True)
class Voice:
    """`origin` is what the engine knows the voice by, or if it is `cloned`, the file of a clip. `age` is in years."""

    name: str
    gender: str | None = None
    age: float | None = None
    license: str | None = None
    origin: str = ""
    # Which one, in a model of many voices.
    speaker: int | None = None
    cloned: bool = False


class Engine(Protocol):
    """`license` is that of the weights, which the speech inherits."""

    title: str
    license: str | None

    def voices(self) -> list[Voice]:
        """The voices that need no clip."""

    def speak(self, voice: Voice, texts: Sequence[str], language: str, seed: int) -> list[Samples]:
        """16 kHz samples for each text, the same for the same arguments."""
