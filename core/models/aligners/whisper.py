"""Alignment by Whisper's cross-attention, for languages that have no CTC model."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from phoasr.core.audio import Samples
from phoasr.core.errors import BadRow
from phoasr.core.models.aligners.extents import Loudness, onset_delays, real_extents, usual_delay
from phoasr.core.models.aligners.grid import settle
from phoasr.core.models.aligners.interface import READING_MARGIN, Alignment, Readings, Span, each_clip
from phoasr.core.models.ctc_viterbi import best_path, build_graph, reading_prices
from phoasr.core.models.whisper import Tokens, Whisper
from phoasr.core.models.whisper_forcing import Inquiry, inquire
from phoasr.core.rows import TIME_GRID

# For each word, for each of its readings, the tokens.
Spellings = list[list[Tokens]]

# Few enough clips for Whisper to remember their encoder states between its two passes.
_GROUP = 16
_LOOK_AHEAD = 3
# In units of `_focus`: the worth of a frame between words or between the tokens of one, and the price of quiet.
_NO_WORD, _INSIDE_WORD, _QUIET_WORD = 0.1, 0.08, 0.2
# Attention turns to a word this many seconds before it starts.
_LEAD = 0.04


@dataclass(frozen=True)
class _Word:
    """The reading that was chosen for a word, and the mean probability of its tokens."""

    reading: int
    tokens: Tokens
    score: float


@dataclass(frozen=True)
class WhisperAligner:
    """Times each word by where the alignment heads look as they predict it, and scores it by its probability.

    Without an `extra_delay`, it is measured on each group of clips, where they have enough pauses to show it.
    """

    model: Whisper
    extra_delay: float | None = None

    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        groups = (slice(first, first + _GROUP) for first in range(0, len(clips), _GROUP))
        return [result for group in groups for result in self._align(clips[group], readings[group], language)]

    def _align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        inquiries = [[partial(_read, self._spell(words), self.model.end)] for words in readings]
        texts = [words for (words,) in inquire(self.model, clips, inquiries, language, short_window=False)]
        tokens = [[token for word in words for token in word.tokens] for words in texts]
        inputs = clips, readings, texts, self.model.cross_attention(clips, tokens, language)
        results = each_clip(partial(self._time, self.extra_delay or 0.0), *inputs)
        delays = [delay for result in results if isinstance(result, Alignment) for delay in result.delays]
        if self.extra_delay is None and (measured := usual_delay(delays)):
            return each_clip(partial(self._time, measured), *inputs)
        return results

    def _spell(self, words: Readings) -> Spellings:
        """No words at all where they might pass the model's limit."""
        spellings = [[self.model.tokens(f" {reading}") if reading else [] for reading in word] for word in words]
        return spellings if sum(max(map(len, word)) for word in spellings) <= self.model.max_tokens else []

    def _time(
        self, delay: float, clip: Samples, readings: Readings, words: list[_Word], attention: NDArray[np.float32]
    ) -> Alignment:
        if not any(self._sounds(token) for word in words for token in word.tokens):
            raise BadRow("no words" if words else f"too much text for Whisper (over {self.model.max_tokens} tokens)")
        loudness, lead = Loudness(clip), _LEAD - delay
        focus = _focus(attention)
        quiet = _QUIET_WORD * (loudness.at(np.arange(len(focus)) * TIME_GRID + lead) < 0)
        scores = np.column_stack([focus - quiet[:, None], _INSIDE_WORD - quiet, np.full(len(focus), _NO_WORD)])
        places = count()
        sounded = [
            [place for token, place in zip(word.tokens, places, strict=False) if self._sounds(token)] for word in words
        ]
        path = best_path(scores, build_graph([[word] for word in sounded], blank=-1, inner_blank=-2))
        if path is None:
            raise BadRow(f"too much text for the audio ({len(words)} words in {loudness.seconds:.2f} s)")
        marks: list[Span | None] = []
        for index, word in enumerate(words):
            times = np.flatnonzero(path.words == index) * TIME_GRID + lead
            marks.append(Span(times[0], times[-1] + TIME_GRID, word.score, word.reading) if len(times) else None)
        spans = settle(real_extents(marks, loudness), readings, loudness.seconds)
        # After a pause attention has no lead, since there is nothing earlier to hear.
        delays = [late - _LEAD for late in onset_delays(marks, loudness)]
        return Alignment(spans, fmean(word.score for word in words if word.tokens), delays)

    def _sounds(self, token: int) -> bool:
        """A punctuation mark does not, and attends to the pause after its word."""
        return any(unicodedata.category(character)[0] != "P" for character in self.model.text([token]))


def _focus(attention: NDArray[np.float32]) -> NDArray[np.float32]:
    """How much the heads attend to each frame for each token, where 1 is each head's peak for it."""
    return (attention / (attention.max(2, keepdims=True) + 1e-9)).mean(0).T


def _read(spellings: Spellings, end: int) -> Inquiry[list[_Word]]:
    """Choose each word's reading in turn, by how likely it and the next few words are, and then score the text."""
    choices: list[int] = []
    said: Tokens = []
    for place, word in enumerate(spellings):
        choice = 0
        if len(word) > 1:
            following = [token for later in spellings[place + 1 : place + 1 + _LOOK_AHEAD] for token in later[0]]
            trials = yield [[*said, *tokens, *(following or [end])] for tokens in word]
            costs = np.array([trial.word_costs.sum() for trial in trials])
            choice = int(np.argmin(costs + reading_prices(word, READING_MARGIN)))
        choices.append(choice)
        said += word[choice]
    probs = iter(np.exp(-(yield [[*said, end]])[0].word_costs).tolist())
    return [
        _Word(choice, word[choice], fmean([*islice(probs, len(word[choice]))] or [0]))
        for word, choice in zip(spellings, choices, strict=True)
    ]
