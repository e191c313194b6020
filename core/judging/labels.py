"""How wrong a model's label is likely to be."""

from statistics import fmean

from rapidfuzz.distance import Levenshtein

from phoasr.core.models.recognisers import Hypothesis
from phoasr.core.text import spoken_words

# What is left of the doubt about a word once a second model has heard it too.
_CONFIRMED = 0.2


def expected_wer(label: Hypothesis, second: Hypothesis | None, language: str) -> float:
    """The mean chance that a word is wrong, by the first model's probabilities and the second model's words."""
    words, doubts = [], []
    for written, probability in zip(label.text.split(), label.word_probabilities, strict=False):
        said = spoken_words(written, language)
        words += said
        doubts += [1 - probability] * len(said)
    for same in Levenshtein.opcodes(words, spoken_words(second.text, language) if second else []):
        if same.tag == "equal":
            doubts[same.src_start : same.src_end] = [_CONFIRMED * d for d in doubts[same.src_start : same.src_end]]
    return fmean(doubts or [1.0])
