"""Alignment by Whisper's cross-attention, for languages that have no CTC model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import numpy as np
from numpy.typing import NDArray

from phoasr.core.audio import Samples
from phoasr.core.errors import BadRow
from phoasr.core.models.aligners.extents import Loudness, onset_delays, real_extents
from phoasr.core.models.aligners.grid import settle
from phoasr.core.models.aligners.interface import READING_MARGIN, Alignment, Readings, Span, each_clip
from phoasr.core.models.ctc_viterbi import best_path, build_graph
from phoasr.core.models.whisper import Whisper
from phoasr.core.rows import TIME_GRID

# For each word, for each of its readings, the tokens.
Spellings = list[list[list[int]]]

# Few enough clips for Whisper to remember their encoder states between its two passes.
_GROUP = 16
# Each other reading costs a pass over the whole text, so only so many are tried in a clip.
_MOST_TRIED = 8
_NO_WORD, _QUIET_WORD = 0.0, 1.0


@dataclass(frozen=True)
class _Word:
    """The reading that was chosen for a word, and the mean probability of its tokens."""

    reading: int
    tokens: list[int]
    score: float


@dataclass(frozen=True)
class WhisperAligner:
    """`extra_delay` is how much later than usual this model's attention turns to a word, in seconds."""

    model: Whisper
    extra_delay: float = 0.0

    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        groups = (slice(first, first + _GROUP) for first in range(0, len(clips), _GROUP))
        return [result for group in groups for result in self._align(clips[group], readings[group], language)]

    def _align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        texts = self._choose(clips, [self._spell(words) for words in readings], language)
        tokens = [[token for word in words for token in word.tokens] for words in texts]
        return each_clip(self._time, clips, readings, texts, self.model.cross_attention(clips, tokens, language))

    def _spell(self, words: Readings) -> Spellings:
        """No words at all where they might pass the model's limit."""
        spellings = [[self.model.tokens(f" {reading}") if reading else [] for reading in word] for word in words]
        return spellings if sum(max(map(len, word)) for word in spellings) <= self.model.max_tokens else []

    def _choose(self, clips: Sequence[Samples], texts: list[Spellings], language: str) -> list[list[_Word]]:
        """Score each text as it is, and with one word at a time read another way."""
        trials = [_trials(words) for words in texts]
        tokens = [
            [list(chain(*(word[reading] for word, reading in zip(words, trial, strict=True)))) for trial in tried]
            for words, tried in zip(texts, trials, strict=True)
        ]
        log_probs = self.model.force(
            clips, tokens, language, lambda predicted, targets: predicted.gather(1, targets[:, None]).cpu().numpy()
        )
        return [_likeliest(*clip) for clip in zip(texts, trials, log_probs, strict=True)]

    def _time(self, clip: Samples, readings: Readings, words: list[_Word], attention: NDArray[np.float32]) -> Alignment:
        if not any(word.tokens for word in words):
            raise BadRow("no words" if words else f"too much text for Whisper (over {self.model.max_tokens} tokens)")
        loudness = Loudness(clip)
        standard = (attention - attention.mean(1, keepdims=True)) / (attention.std(1, keepdims=True) + 1e-9)
        scores = standard.mean(0)[:-1].T
        quiet = loudness.at(np.arange(len(scores)) * TIME_GRID - self.extra_delay) < 0
        scores = np.column_stack([scores - _QUIET_WORD * quiet[:, None], np.full(len(scores), _NO_WORD)])
        places = pairwise(accumulate((len(word.tokens) for word in words), initial=0))
        path = best_path(scores, build_graph([[range(*place)] for place in places], blank=-1))
        if path is None:
            raise BadRow(f"too much text for the audio ({len(words)} words in {loudness.seconds:.2f} s)")
        marks: list[Span | None] = []
        for index, word in enumerate(words):
            times = np.flatnonzero(path.words == index) * TIME_GRID - self.extra_delay
            marks.append(Span(times[0], times[-1] + TIME_GRID, word.score, word.reading) if len(times) else None)
        return Alignment(
            settle(real_extents(marks, loudness), readings, loudness.seconds),
            float(np.mean([word.score for word in words if word.tokens])),
            onset_delays(marks, loudness),
        )


def _trials(words: Spellings) -> list[list[int]]:
    """The reading of each word: first all defaults, then with one other reading each."""
    others = [(place, reading) for place, word in enumerate(words) for reading in range(1, len(word))]
    return [
        [reading if place == changed else 0 for place in range(len(words))]
        for changed, reading in [(0, 0), *others[:_MOST_TRIED]]
    ]


def _likeliest(words: Spellings, trials: list[list[int]], log_probs: list[NDArray[np.float32]]) -> list[_Word]:
    totals = [scores.sum() - READING_MARGIN * any(trial) for trial, scores in zip(trials, log_probs, strict=True)]
    chosen = []
    for place, word in enumerate(words):
        best = max((index for index, trial in enumerate(trials) if trial[place] or not index), key=totals.__getitem__)
        reading = trials[best][place]
        first = sum(len(words[earlier][trials[best][earlier]]) for earlier in range(place))
        own = np.exp(log_probs[best][first : first + len(word[reading])])
        chosen.append(_Word(reading, word[reading], float(own.sum() / max(1, len(own)))))
    return chosen
