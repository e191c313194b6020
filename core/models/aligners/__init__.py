"""Aligners give each word of a transcript its time in a clip."""

from functools import cache
from typing import Literal

from phoasr.core.models.aligners.interface import Aligner, Alignment, Readings, Span

AlignerKind = Literal["ctc", "whisper", "whisperx"]

__all__ = ["Aligner", "AlignerKind", "Alignment", "Readings", "Span", "load_aligner"]


@cache
def load_aligner(kind: AlignerKind, model: str, *, extra_delay: float = 0.0, python: str | None = None) -> Aligner:
    """`extra_delay` is what `Alignment.delays` showed for this model. `python` is WhisperX's."""
    if kind == "whisperx":
        from phoasr.core.models.aligners.whisperx import WhisperXAligner

        return WhisperXAligner(model, python or "python")
    if kind == "whisper":
        from phoasr.core.models.aligners.whisper import WhisperAligner
        from phoasr.core.models.whisper import load_whisper

        return WhisperAligner(load_whisper(model), extra_delay)
    from phoasr.core.models.aligners.ctc import CtcAligner
    from phoasr.core.models.ctc import load_ctc

    return CtcAligner(load_ctc(model), extra_delay)
