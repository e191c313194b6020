"""Speech synthesisers. Each is an extra, and is imported only when it is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from phoasr.core.audio import Samples


@dataclass(frozen=True)
class Voice:
    """One of an engine's own voices, or with a `clip` a person's voice to clone. `age` is in years."""

    name: str
    gender: str | None = None
    age: float | None = None
    license: str | None = None
    clip: Path | None = None


class Engine(Protocol):
    """`license` is that of the weights, which the speech inherits."""

    title: str
    license: str | None

    def voices(self) -> list[Voice]:
        """The voices that need no clip."""

    def speak(self, voice: Voice, texts: Sequence[str], language: str, seed: int) -> list[Samples]:
        """16 kHz samples for each text, the same for the same arguments."""
