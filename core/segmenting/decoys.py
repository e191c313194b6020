"""Judges a passage against wrong texts of its own length, so that no limit depends on the model or the language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from phoasr.core.models.ctc_viterbi import Graph, best_path
from phoasr.core.segmenting.script import Passage

_DECOYS = 24
# With fewer different words, a shuffle of them is too like the text itself, and letters are shuffled instead.
_ENOUGH_WORDS = 60


@dataclass(frozen=True)
class Fit:
    """What a text earns on some speech, and the decoys' mean and spread, as shares of the most that tokens can."""

    share: float
    chance: float
    spread: float

    @property
    def standing(self) -> float:
        """By how many standard deviations the text beats the decoys."""
        return (self.share - self.chance) / self.spread


class Decoys:
    """Wrong texts, drawn from a shuffle of the recording's own words."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._random = np.random.default_rng(0)
        parts = [readings[0] for passage in passages for readings in passage.readings]
        if len(set(parts)) < _ENOUGH_WORDS:
            parts = [word[place : place + 1] for word in parts for place in range(len(word))] * _DECOYS
        self._tokens = np.array(
            [token for index in self._random.permutation(len(parts)) for token in parts[index]], np.int32
        )

    def compare(self, gains: NDArray[np.float32], graph: Graph) -> Fit:
        is_letter = graph.words >= 0
        totals = [_total(gains, graph)]
        for start in self._random.integers(len(self._tokens), size=_DECOYS):
            tokens = graph.tokens.copy()
            tokens[is_letter] = self._tokens.take(range(start, start + is_letter.sum()), mode="wrap")
            totals.append(_total(gains, replace(graph, tokens=tokens)))
        share, *others = np.array(totals) / max(1.0, gains.max(axis=1).sum())
        return Fit(float(share), float(np.mean(others)), max(1e-3, float(np.std(others, ddof=1))))


def _total(gains: NDArray[np.float32], graph: Graph) -> float:
    path = best_path(gains, graph)
    return 0.0 if path is None else float(path.log_probs.sum())
