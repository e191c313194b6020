"""Aligners give each word of a transcript its time in a clip."""

from typing import Literal

from phoasr.core.models.aligners.interface import Aligner, Alignment, Readings, Span

AlignerKind = Literal["ctc", "whisper", "whisperx"]

__all__ = ["Aligner", "AlignerKind", "Alignment", "Readings", "Span", "load_aligner"]


def load_aligner(kind: AlignerKind, model: str) -> Aligner:
    from phoasr.core.models.aligners.ctc import CtcAligner
    from phoasr.core.models.ctc import load_ctc

    return CtcAligner(load_ctc(model))
