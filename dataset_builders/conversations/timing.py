"""The gaps between turns: fitted on real conversations, and drawn for new ones.

A gap runs from the end of one turn to the start of the next one to begin, so a negative gap is an overlap. Each speaker
has a base for gaps after themselves and one for gaps after others, and each gap deviates from its base. Both come from
kernel densities over normal scores: on seconds, their sum would smear the sharp peak that real gaps have near zero.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders.conversations.rttm import Stretch

FEWEST_GAPS = 10
_QUANTILES = (np.arange(200) + 0.5) / 200
_MOST_KERNELS = 1000
# Of the kernels: in normal scores, and in the logarithm of a turn's seconds.
_BANDWIDTH, _LENGTH_BANDWIDTH = 0.1, 0.4
_SHORTEST = 0.01
_NORMAL = NormalDist()


class Gap(NamedTuple):
    """A gap, with the speaker and the length of the turn that follows it."""

    seconds: float
    speaker: str
    length: float


class Gaps(BaseModel):
    """One kind of gap. `counts` has the number of gaps behind each base, and `lengths` each deviation's turn."""

    quantiles: list[float]
    bases: list[float]
    counts: list[int]
    deviations: list[float]
    lengths: list[float]

    @classmethod
    def fit(cls, gaps: Sequence[Gap]) -> Self:
        seconds, speakers, lengths = map(np.array, zip(*gaps, strict=True))
        # Equal gaps share the middle of their ranks.
        ranks = sum(np.searchsorted(np.sort(seconds), seconds, side) for side in ("left", "right")) / 2  # type: ignore[call-overload]
        scores = np.vectorize(_NORMAL.inv_cdf)(ranks / len(seconds))
        _, owners, counts = np.unique(speakers, return_inverse=True, return_counts=True)
        bases = np.bincount(owners, scores) / counts
        kept = np.unique(np.linspace(0, len(gaps) - 1, _MOST_KERNELS).round().astype(int))
        return cls(
            quantiles=np.quantile(seconds, _QUANTILES).round(2).tolist(),
            bases=bases.round(2).tolist(),
            counts=counts.tolist(),
            deviations=(scores - bases[owners])[kept].round(2).tolist(),
            lengths=lengths[kept].round(2).tolist(),
        )

    def draw(self, lengths: Sequence[float], rng: np.random.Generator, by_length: bool) -> NDArray[np.float64]:
        """The gaps of one new speaker, before turns of these lengths."""
        base = rng.choice(self.bases, p=np.divide(self.counts, sum(self.counts))) + rng.normal(0, _BANDWIDTH)
        if by_length:
            kernels = [rng.choice(len(self.lengths), p=self._nearness(length)) for length in lengths]
        else:
            kernels = rng.integers(len(self.lengths), size=len(lengths)).tolist()
        scores = (base + self.deviations[kernel] + rng.normal(0, _BANDWIDTH) for kernel in kernels)
        return np.interp(list(map(_NORMAL.cdf, scores)), _QUANTILES, self.quantiles)

    def _nearness(self, length: float) -> NDArray[np.float64]:
        distances = (np.log(np.maximum(self.lengths, _SHORTEST) / length) / _LENGTH_BANDWIDTH) ** 2 / 2
        weights = np.exp(distances.min() - distances)
        return weights / weights.sum()


class Timing(BaseModel):
    """`stay` is the chance that the next turn is the same speaker's."""

    credit: str
    stay: float
    same: Gaps
    change: Gaps

    @classmethod
    def fit(cls, recordings: Sequence[Sequence[Stretch]], credit: str = "the user's RTTM files") -> Self:
        """Where speakers hardly ever follow themselves, the shipped gaps of that kind stand in."""
        same, change = measure_gaps(recordings)
        if len(change) < FEWEST_GAPS:
            raise PhoasrError(
                f"The RTTM files have {len(change)} changes of speaker, and a fit needs {FEWEST_GAPS}. "
                "Add files, or leave out mix.rttm."
            )
        return cls(
            credit=credit,
            stay=round(len(same) / (len(same) + len(change)), 3),
            same=Gaps.fit(same) if len(same) >= FEWEST_GAPS else shipped_timing().same,
            change=Gaps.fit(change),
        )

    def draw(
        self, speakers: Sequence[str], lengths: Sequence[float], rng: np.random.Generator, by_length: bool = False
    ) -> NDArray[np.float64]:
        """The gap before each turn. The first has none."""
        gaps = np.zeros(len(speakers))
        for (_, stays), turns in alike_turns(speakers).items():
            kind = self.same if stays else self.change
            gaps[turns] = kind.draw([lengths[turn] for turn in turns], rng, by_length)
        return gaps


@cache
def shipped_timing() -> Timing:
    return Timing.model_validate_json(Path(__file__).with_name("timing.json").read_bytes())


def measure_gaps(recordings: Sequence[Sequence[Stretch]]) -> tuple[list[Gap], list[Gap]]:
    """The gaps after the same speaker, and those at a change of speaker."""
    same: list[Gap] = []
    change: list[Gap] = []
    for number, stretches in enumerate(recordings):
        for before, (start, end, speaker) in pairwise(stretches):
            gap = Gap(round(start - before.end, 3), f"{number} {speaker}", end - start)
            (same if speaker == before.speaker else change).append(gap)
    return same, change


def alike_turns(speakers: Sequence[str]) -> dict[tuple[str, bool], list[int]]:
    """The turns that share a base: by their speaker, and by whether that speaker also had the turn before."""
    turns = defaultdict(list)
    for turn, (before, speaker) in enumerate(pairwise(speakers), 1):
        turns[speaker, speaker == before].append(turn)
    return turns
