"""Word and character error rates."""

import unicodedata
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Levenshtein

from phoasr.core.metrics.ratios import Counts, as_counts, ratio
from phoasr.core.text import SPEAKER_CHANGE, comparable_words


def written_words(text: str) -> list[str]:
    """The words that O-WER counts: as written, with their case and punctuation."""
    return unicodedata.normalize("NFC", text).replace(SPEAKER_CHANGE, " ").split()


def word_errors(reference_words: Sequence[str], hypothesis_words: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions that turn one into the other."""
    # The hint starts the search in a narrow band, which is much faster for long texts that mostly agree.
    return Levenshtein.distance(reference_words, hypothesis_words, score_hint=len(reference_words) // 8)


def error_counts(references: Iterable[Sequence[str]], hypotheses: Iterable[Sequence[str]]) -> Counts:
    """Each row's errors and reference length, for lists of words or strings of characters."""
    return as_counts(
        (word_errors(reference, hypothesis), len(reference))
        for reference, hypothesis in zip(references, hypotheses, strict=True)
    )


def o_wer_counts(references: Sequence[str], hypotheses: Sequence[str]) -> Counts:
    return error_counts(map(written_words, references), map(written_words, hypotheses))


def n_wer_counts(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> Counts:
    return error_counts(*([comparable_words(text, language) for text in texts] for texts in (references, hypotheses)))


def cer_counts(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> Counts:
    return error_counts(
        *([" ".join(comparable_words(text, language)) for text in texts] for texts in (references, hypotheses))
    )


def o_wer(references: Sequence[str], hypotheses: Sequence[str]) -> float:
    """The word error rate of the text as written."""
    return ratio(o_wer_counts(references, hypotheses))


def n_wer(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> float:
    """The word error rate of the text as said: no case, no punctuation, and numbers in words."""
    return ratio(n_wer_counts(references, hypotheses, language))


def cer(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> float:
    """The character error rate of the words that `n_wer` counts, with a space between words."""
    return ratio(cer_counts(references, hypotheses, language))
