"""One interface to every model that writes down speech."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from phoasr.core.audio import Samples
from phoasr.core.models.checkpoints import model_folder


class Hypothesis(NamedTuple):
    """What a model heard, and the geometric mean of its tokens' probabilities (null if it gives none)."""

    text: str
    confidence: float | None
    # One for each word of `text.split()`, from models that give them.
    word_probabilities: tuple[float, ...] = ()


class Recogniser(Protocol):
    def transcribe(self, clips: Sequence[Samples], language: str) -> list[Hypothesis]:
        """One hypothesis for each 16 kHz clip of at most 30 s."""


def is_whisper(model: str) -> bool:
    config = model_folder(model) / "config.json"
    return config.is_file() and json.loads(config.read_bytes()).get("model_type") == "whisper"


def is_chunkformer(model: str) -> bool:
    return all((model_folder(model) / name).is_file() for name in ("config.yaml", "vocab.txt"))


def load_recogniser(model: str) -> Recogniser:
    """A Whisper, ChunkFormer or CTC model, by what its files say it is."""
    if is_whisper(model):
        from phoasr.core.models.whisper import load_whisper

        return load_whisper(model)
    if is_chunkformer(model):
        from phoasr.core.models.chunkformer import load_chunkformer

        return load_chunkformer(model)
    from phoasr.core.models.ctc import load_ctc

    return load_ctc(model)
