"""Forced alignment with a CTC model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from phoasr.core.audio import Samples
from phoasr.core.errors import BadRow
from phoasr.core.models.aligners.extents import Loudness, Times, onset_delays, real_extents
from phoasr.core.models.aligners.grid import settle
from phoasr.core.models.aligners.interface import READING_MARGIN, Alignment, Readings, Span, each_clip
from phoasr.core.models.ctc import CtcModel
from phoasr.core.models.ctc_viterbi import Graph, Path, best_path, build_graph
from phoasr.core.text import plain_words

Scores = NDArray[np.float32]

# What is emitted besides the model's letters, as the last columns of the scores: a blank inside a word, the rest of a
# word after its last letter, a pause, and whatever letter is heard.
_INSIDE, _TAIL, _PAUSE, _ANY = -4, -3, -2, -1
# Models are sure of themselves even when wrong, so a letter that is not heard keeps this probability ...
_UNHEARD = 1e-3
# ... and one that is heard but not written keeps this share of its own.
_UNWRITTEN = 0.05
# Prices in nats a frame: for a letter in quiet, for a word that lasts through quiet, and for a pause that is loud.
_QUIET_LETTER, _QUIET_WORD, _LOUD_PAUSE = 1.0, 0.3, 0.3
# CTC models mark a word about this many seconds after it starts.
_DELAY = 0.04
_DECOYS, _DECOY_LETTERS = 8, 16
# Nats added to both sides of the score, since a word or two are little evidence against a text.
_DOUBT = 2


@dataclass(frozen=True)
class CtcAligner:
    """`extra_delay` is how much later than usual this model marks words, in seconds."""

    model: CtcModel
    extra_delay: float = 0.0

    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        return each_clip(partial(self.align_emissions, language=language), clips, self.model.log_probs(clips), readings)

    def align_emissions(self, clip: Samples, log_probs: Scores, words: Readings, language: str) -> Alignment:
        """`align` for one clip whose log-probabilities are at hand. Raises `BadRow`."""
        loudness = Loudness(clip)
        spellings = [[self._spell(reading, language) for reading in word] for word in words]
        defaults = [token for word in spellings for token in word[0] if token != _TAIL]
        if 2 * defaults.count(_ANY) >= len(defaults):
            raise BadRow("letters that the model does not have" if defaults else "no words")
        scores = self._scores(log_probs, loudness)
        graph = build_graph(spellings, _PAUSE, READING_MARGIN, _INSIDE)
        path = best_path(scores, graph)
        if path is None:
            raise BadRow(f"too much text for the audio ({len(defaults)} letters in {loudness.seconds:.2f} s)")
        marks = [self._mark(path, word) for word in range(len(words))]
        spans = settle(real_extents(marks, loudness), words, loudness.seconds)
        return Alignment(spans, self._fit(scores, graph, path), onset_delays(marks, loudness))

    def _seconds(self, frames: NDArray[np.int_]) -> Times:
        return frames * self.model.frame_seconds - _DELAY - self.extra_delay

    def _spell(self, reading: str, language: str) -> list[int]:
        tokens = self.model.tokens(reading, language) or [_ANY] * len(plain_words(reading, language))
        if self.model.separator is None or not tokens:
            return tokens
        return [*(_TAIL if token == self.model.separator else token for token in tokens), _TAIL]

    def _scores(self, log_probs: Scores, loudness: Loudness) -> Scores:
        """How well each frame suits each token, by the model and by the level of the audio."""
        vocabulary, probs = self.model.vocabulary, np.exp(log_probs)
        heard = probs[:, vocabulary.letters].sum(1)
        letters = np.zeros_like(probs)
        np.add.at(letters.T, vocabulary.lower_letters, probs.T[vocabulary.letters])
        between = np.maximum(1 - heard, 0) + _UNWRITTEN * heard
        separated = 0 if vocabulary.separator is None else probs[:, vocabulary.separator]
        inside = np.maximum(between - separated, _UNHEARD)

        level = loudness.at(self._seconds(np.arange(len(probs)) + 1))
        quiet, loud = np.clip(0.5 - level / 6, 0, 1), np.clip(level / 10 - 0.5, 0, 1)
        # Without a separator there is no tail, and the rest of a word counts as a pause.
        loud *= self.model.separator is not None
        columns = [
            np.log(np.maximum(letters, probs) + _UNHEARD) - _QUIET_LETTER * quiet[:, None],
            np.log(inside) - _QUIET_WORD * quiet,
            np.log(between) - _QUIET_WORD * quiet,
            np.log(between) - _LOUD_PAUSE * loud,
            np.log(heard + _UNHEARD) - _QUIET_LETTER * quiet,
        ]
        return np.column_stack(columns).astype(np.float32)

    def _mark(self, path: Path, word: int) -> Span | None:
        """From a word's first letter to its last, less the delay; None if it is not said."""
        frames = np.flatnonzero((path.words == word) & (path.tokens != _TAIL))
        if not len(frames):
            return None
        start, end = self._seconds(np.array([frames[0], frames[-1] + 1]))
        score = None if _ANY in path.tokens[frames] else min(1.0, float(np.exp(path.log_probs[frames]).mean()))
        return Span(start, end, score, int(path.readings[frames[0]]))

    def _fit(self, scores: Scores, graph: Graph, path: Path) -> float:
        """Where the text stands between its own letters shuffled (0) and the model's free choice of letters (1).

        Both ends come from the same clip and model, so a wrong text scores near 0 whatever the language or the noise.
        """
        random = np.random.default_rng(0)
        places = np.flatnonzero(graph.tokens >= 0)
        # A very short text has too few orders of its own.
        others = random.choice(self.model.vocabulary.lower_letters, max(0, _DECOY_LETTERS - len(places)))
        pool = np.concatenate([graph.tokens[places], others])
        decoys = []
        for _ in range(_DECOYS):
            tokens = graph.tokens.copy()
            tokens[places] = random.permutation(pool)[: len(places)]
            decoys.append(best_path(scores, replace(graph, tokens=tokens)))
        chance = np.mean([decoy.log_probs.sum() for decoy in decoys if decoy])
        free = scores[:, :_ANY].max(1).sum()
        return float(np.clip((path.log_probs.sum() - chance + _DOUBT) / (free - chance + _DOUBT), 0, 1))
