"""Weighs the evidence about a transcript into one score. Higher is more suspect."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.judging.evidence import Evidence, gather, glance
from phoasr.core.judging.wording import Said, with_digits
from phoasr.core.models import vad
from phoasr.core.models.whisper import Whisper
from phoasr.core.models.whisper_forcing import Inquiry, inquire
from phoasr.core.text import Expansion

# These weights, in nats, only rank transcripts. Where the line falls is calibrated for each source and model.
_INSERTION, _DELETION, _TONE, _EARLY_END = 7.0, 2.0, 2.0, 2.0
_RARE_WORD_TOKEN, _OTHER_SPELLING = 1.5, 6.0
_MEAN_COST_CAP, _USUAL_BACKGROUND = 6.0, 1.0
_LENGTH, _USUAL_WORDS = 1.5, 8
_HESITATION_A_SECOND, _HESITATION_CAP, _ONE_BREATH_WORDS = 6.0, 3.5, 10


@dataclass(frozen=True)
class Verdict:
    """`doubts` has the doubt about each word by its origin. `background` is what the whole transcript adds to each.

    `ending` is the doubt that the speech ends where the transcript does, which the last word's includes.
    """

    doubts: dict[int, float]
    background: float = 0.0
    ending: float = -math.inf

    @property
    def score(self) -> float:
        """Infinite for a transcript that is more than the model can take."""
        return round(max(self.doubts.values()) + self.background, 2) if self.doubts else math.inf

    def score_with(self, end_penalty: float) -> float:
        """The score if the judge had that much more of it."""
        return max(self.score, round(self.ending + end_penalty + self.background, 2))

    def suspects(self, limit: float) -> list[int]:
        """The worst word of a transcript that fails, and any other that would fail in a clip of usual difficulty."""
        if self.score <= limit:
            return []
        least = min(max(self.doubts.values()), limit - min(self.background, _USUAL_BACKGROUND))
        return sorted(origin for origin, doubt in self.doubts.items() if doubt >= least)


@dataclass(frozen=True)
class Judge:
    """`end_penalty` is added to the doubt about a transcript's end. Calibration sets it."""

    whisper: Whisper
    language: str
    short_window: bool
    end_penalty: float = 0.0

    def verdicts(self, clips: Sequence[Samples], texts: Sequence[Sequence[list[Said]]]) -> list[list[Verdict]]:
        """A verdict on each of each clip's transcripts."""
        pauses = map(_pause_seconds, clips)
        inquiries = [
            [partial(self._verdict, said, pause) for said in own] for own, pause in zip(texts, pauses, strict=True)
        ]
        return inquire(self.whisper, clips, inquiries, self.language, self.short_window)

    def first_doubts(
        self, clips: Sequence[Samples], originals: Sequence[list[Said]], changed: Sequence[Sequence[list[Said]]]
    ) -> list[list[float]]:
        """A cheap look at changed transcripts: the doubt about the first changed word, before any repair is tried."""
        inquiries = [
            [
                partial(
                    glance, self.whisper, self._written(original), [self._written(said) for said in own], self.language
                )
            ]
            for original, own in zip(originals, changed, strict=True)
        ]
        found = inquire(self.whisper, clips, inquiries, self.language, self.short_window)
        return [[_doubt(word) for word in words] for (words,) in found]

    def _written(self, said: list[Said]) -> list[Expansion]:
        return with_digits(said, self.language)[0]

    def _verdict(self, said: list[Said], pause_seconds: float) -> Inquiry[Verdict]:
        expansions, origins = with_digits(said, self.language)
        words = yield from gather(self.whisper, expansions, self.language)
        if not words:
            return Verdict({})
        doubts: dict[int, float] = {}
        for word in words:
            origin = origins[min(word.expansion, len(origins) - 1)]
            doubt = _doubt(word) + (0 if word.text else self.end_penalty)
            doubts[origin] = max(doubt, doubts.get(origin, -math.inf))
        # The more words there are, the likelier it is that a right one is misheard.
        allowance = _LENGTH * math.log(max(1, len(words) / _USUAL_WORDS))
        # Whisper smooths over stumbles and restarts. Pauses give them away, in a text short enough to need none.
        hesitation = min(_HESITATION_A_SECOND * pause_seconds, _HESITATION_CAP)
        hesitation *= min(1, _ONE_BREATH_WORDS / len(words)) ** 2
        background = fmean(min(word.cost, _MEAN_COST_CAP) for word in words) + hesitation - allowance
        return Verdict(doubts, background, _doubt(words[-1]) + self.end_penalty)


def _pause_seconds(clip: Samples) -> float:
    """The time without speech between a clip's first speech and its last."""
    (speech,) = (vad.Detector().probabilities(clip) > 0.8).nonzero()
    return float(speech[-1] + 1 - speech[0] - len(speech)) * vad.FRAME / SAMPLE_RATE if len(speech) else 0.0


def _doubt(word: Evidence) -> float:
    """The strongest case against a word. A rare word, of many tokens or of several spellings, is excused a little."""
    surprise = word.cost - _RARE_WORD_TOKEN * max(0, len(word.tokens) - 2) - _OTHER_SPELLING * word.sounds_alike
    return max(
        surprise + (0 if word.text else _EARLY_END),
        word.insertion_gain + _INSERTION,
        word.deletion_gain + _DELETION,
        word.tone_gain + _TONE,
    )
