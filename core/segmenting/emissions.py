"""What a CTC model hears in a whole recording, kept small and scaled for comparing texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from phoasr.core.progress import progress
from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.pauses import Lengths, speech_spans
from phoasr.core.segmenting.recording import Recording

if TYPE_CHECKING:
    from phoasr.core.models.ctc import CtcModel

# The model hears speech only, from pause to pause as it did in training.
_EXCERPTS = Lengths(shortest=1, longest=20, usual=10, pause=0.5)
_BATCH = 32
# No single frame may outweigh a word, however sure the model is.
_FLOOR = -12.0
# Dividing by a root of each token's share stops a model that is unsure of the language from hearing only blanks.
_PRIOR_POWER, _RAREST = 0.5, 1e-3

BLANK = 0


@dataclass(frozen=True)
class Emissions:
    """For each frame, how much likelier than a blank each token is, in nats.

    The columns are the blank, the tokens that the text uses, and the likeliest of all others. `certainty` is the mean
    probability that the model gives the tokens that it hears.
    """

    gains: NDArray[np.float16]
    frame_seconds: float
    certainty: float

    def heard(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The frames at which the likeliest tokens begin, and those tokens."""
        likeliest = self.gains.argmax(axis=1)
        frames = np.flatnonzero((likeliest != BLANK) & (np.diff(likeliest, prepend=BLANK) != 0))
        return frames, likeliest[frames]


class Alphabet:
    """Spells words in the columns of `Emissions`. Gaps between words count as blanks: a weak model misplaces them."""

    def __init__(self, model: "CtcModel", language: str) -> None:
        self._model, self._language = model, language
        self.columns = {model.blank: BLANK}

    def spell(self, reading: str) -> list[int]:
        tokens = [token for token in self._model.tokens(reading, self._language) if token != self._model.separator]
        return [self.columns.setdefault(token, len(self.columns)) for token in tokens]


def hear(model: "CtcModel", recording: Recording, activity: Activity, tokens: Sequence[int]) -> Emissions:
    """Run the model over the speech of a recording. `tokens` are an `Alphabet`'s columns."""
    spans = speech_spans(activity, _EXCERPTS)
    gains = np.full((round(activity.seconds / model.frame_seconds), len(tokens) + 1), _FLOOR, np.float16)
    totals, sure, heard = np.zeros(gains.shape[1]), 0.0, 0
    for (start, _), log_probs in zip(spans, _log_probs(model, recording, spans), strict=True):
        columns = _columns(log_probs, tokens, model.separator)
        totals += np.exp(columns).sum(axis=0)
        tops = np.exp(columns.max(axis=1)[columns.argmax(axis=1) != BLANK])
        sure, heard = sure + float(tops.sum()), heard + len(tops)
        frames = gains[round(start / model.frame_seconds) :][: len(columns)]
        frames[:] = (columns - columns[:, :1])[: len(frames)]
    priors = _PRIOR_POWER * np.log(np.maximum(totals / max(1, totals.sum()), _RAREST))
    gains += (priors[BLANK] - priors).astype(np.float16)
    gains[:, BLANK] = 0
    return Emissions(gains, model.frame_seconds, sure / max(1, heard))


def _log_probs(
    model: "CtcModel", recording: Recording, spans: list[tuple[float, float]]
) -> Iterable[NDArray[np.float32]]:
    clips = iter(progress(recording.clips(spans), "listening", total=len(spans), unit="excerpts"))
    while batch := list(islice(clips, _BATCH)):
        yield from model.log_probs(batch)


def _columns(log_probs: NDArray[np.float32], tokens: Sequence[int], separator: int | None) -> NDArray[np.float32]:
    columns, silent = log_probs[:, tokens], [] if separator is None else [separator]
    columns[:, BLANK] = np.logaddexp.reduce(log_probs[:, [tokens[BLANK], *silent]], axis=1)
    others = np.delete(log_probs, [*tokens, *silent], axis=1).max(axis=1, initial=_FLOOR)
    return np.maximum(np.column_stack([columns, others]), _FLOOR)
