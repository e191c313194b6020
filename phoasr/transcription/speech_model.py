"""A Whisper or CTC model as one thing that hears clips and times its own words."""

import json
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow
from phoasr.core.models.aligners import Alignment, Readings, Span
from phoasr.core.models.aligners.interface import each_clip
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.recognisers import is_whisper
from phoasr.core.text import SPEAKER_CHANGE


class Heard(NamedTuple):
    """A clip's text; if asked for, a span for each of `words_of(text)`; and whether the decoder got into a loop."""

    text: str
    spans: list[Span]
    looped: bool = False


class SpeechModel(Protocol):
    def detect_language(self, clips: Sequence[Samples]) -> str | None:
        """None if the model cannot tell, in which case it needs no language either."""

    def hear(self, clips: Sequence[Samples], language: str | None, word_times: bool) -> list[Heard]:
        """Clips are 16 kHz and at most 30 s long."""


def load_speech_model(model: str, int8: bool = True) -> SpeechModel:
    """Without `int8` a Whisper is slower on a CPU, and closer to what stock decoding writes."""
    return _Whisper(model, int8) if is_whisper(model) else _Ctc(model)


def saved_language(model: str) -> str | None:
    """The code of the language that a fine-tuned model was saved with."""
    files = (model_folder(model) / name for name in ("generation_config.json", "config.json"))
    names = (json.loads(file.read_bytes()).get("language") for file in files if file.is_file())
    name = next((name for name in names if isinstance(name, str)), None)
    # Whisper's configs also hold `<|vi|>` and `Vietnamese`.
    return name and language_code(name.strip("<|>"))


def language_code(name: str) -> str:
    if len(name) <= 3:
        return name.lower()
    from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

    return str(TO_LANGUAGE_CODE.get(name.lower(), name))


def words_of(text: str) -> list[str]:
    return text.replace(SPEAKER_CHANGE, " ").split()


class _Whisper:
    def __init__(self, model: str, int8: bool) -> None:
        from phoasr.core.models.aligners.whisper import WhisperAligner
        from phoasr.core.models.whisper import load_whisper

        self._whisper = load_whisper(model, int8)
        self._aligner = WhisperAligner(self._whisper)

    def detect_language(self, clips: Sequence[Samples]) -> str | None:
        return self._whisper.detect_language(clips)

    def hear(self, clips: Sequence[Samples], language: str | None, word_times: bool) -> list[Heard]:
        hypotheses = self._whisper.transcribe(clips, language or "")
        heard = [Heard(one.text, [], looped=not one.confidence) for one in hypotheses]
        if not word_times:
            return heard
        return _timed(heard, clips, self._aligner.align(clips, _as_written(heard), language or ""))


class _Ctc:
    def __init__(self, model: str) -> None:
        from phoasr.core.models.aligners.ctc import CtcAligner
        from phoasr.core.models.ctc import load_ctc

        self._model = load_ctc(model)
        self._aligner = CtcAligner(self._model)

    def detect_language(self, clips: Sequence[Samples]) -> str | None:
        return None

    def hear(self, clips: Sequence[Samples], language: str | None, word_times: bool) -> list[Heard]:
        log_probs = self._model.log_probs(clips)
        heard = [Heard(self._model.decode(frames).text, []) for frames in log_probs]
        if not word_times:
            return heard
        align = partial(self._aligner.align_emissions, language=language or "")
        return _timed(heard, clips, each_clip(align, clips, log_probs, _as_written(heard)))


def _as_written(heard: Sequence[Heard]) -> list[Readings]:
    """A model finds its own words best as it wrote them, digits and all."""
    return [[(word,) for word in words_of(clip.text)] for clip in heard]


def _timed(heard: Sequence[Heard], clips: Sequence[Samples], alignments: Sequence[Alignment | BadRow]) -> list[Heard]:
    return [
        one._replace(spans=alignment.spans if isinstance(alignment, Alignment) else _guessed(one.text, clip))
        for one, clip, alignment in zip(heard, clips, alignments, strict=True)
    ]


def _guessed(text: str, clip: Samples) -> list[Span]:
    """Words that could not be aligned are spread over their clip, with no score."""
    edges = np.linspace(0, len(clip) / SAMPLE_RATE, len(words_of(text)) + 1).tolist()
    return [Span(start, end, None) for start, end in pairwise(edges)]
