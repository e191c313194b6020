"""Forced alignment with a CTC model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow
from phoasr.core.models.aligners.grid import settle
from phoasr.core.models.aligners.interface import Alignment, Readings, Span
from phoasr.core.models.ctc import CtcModel
from phoasr.core.models.ctc_viterbi import best_path, build_graph


class CtcAligner:
    def __init__(self, model: CtcModel) -> None:
        self.model = model

    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        results: list[Alignment | BadRow] = []
        for clip, log_probs, words in zip(clips, self.model.log_probs(clips), readings, strict=True):
            try:
                results.append(self.align_emissions(clip, log_probs, words, language))
            except BadRow as reason:
                results.append(reason)
        return results

    def align_emissions(
        self, clip: Samples, log_probs: NDArray[np.float32], words: Readings, language: str
    ) -> Alignment:
        """`align` for one clip whose log-probabilities are at hand. Raises `BadRow`."""
        model = self.model
        if model.separator is not None:
            log_probs = log_probs.copy()
            log_probs[:, model.blank] = np.logaddexp(log_probs[:, model.blank], log_probs[:, model.separator])
        tokens = [[model.tokens(reading, language) for reading in word] for word in words]
        path = best_path(log_probs, build_graph(tokens, model.blank, margin=10))
        if path is None:
            raise BadRow("too much text for the audio")
        spans: list[Span | None] = []
        for word in range(len(words)):
            frames = np.flatnonzero(path.words == word)
            if not len(frames):
                spans.append(None)
                continue
            start, end = frames[0] * model.frame_seconds - 0.05, (frames[-1] + 1) * model.frame_seconds + 0.03
            spans.append(Span(start, end, float(np.exp(path.log_probs[frames]).mean()), int(path.readings[frames[0]])))
        return Alignment(settle(spans, len(clip) / SAMPLE_RATE), float(np.exp(path.log_probs.mean())))
