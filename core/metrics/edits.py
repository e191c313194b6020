"""Word and character error rates."""

from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

from phoasr.core.metrics.ratios import Counts, as_counts, ratio
from phoasr.core.text import SPEAKER_CHANGE, comparable_pair, place_tones


def written_words(text: str) -> list[str]:
    """The words that O-WER counts: as written, with their case and punctuation."""
    return place_tones(text).replace(SPEAKER_CHANGE, " ").split()


def word_errors(reference_words: Sequence[str], hypothesis_words: Sequence[str]) -> int:
    """The fewest substitutions, deletions and insertions that turn one into the other."""
    # The hint starts the search in a narrow band, which is much faster for long texts that mostly agree.
    return Levenshtein.distance(reference_words, hypothesis_words, score_hint=len(reference_words) // 8)


def aligned_words(
    reference_words: Sequence[str], hypothesis_words: Sequence[str]
) -> list[tuple[str | None, str | None]]:
    """The words side by side, with None opposite one that was deleted or inserted."""
    return [
        pair
        for run in Levenshtein.opcodes(reference_words, hypothesis_words)
        for pair in zip_longest(
            reference_words[run.src_start : run.src_end], hypothesis_words[run.dest_start : run.dest_end]
        )
    ]


def o_wer_counts(references: Sequence[str], hypotheses: Sequence[str]) -> Counts:
    return as_counts(
        _errors_and_length(written_words(reference), written_words(hypothesis))
        for reference, hypothesis in zip(references, hypotheses, strict=True)
    )


def normalised_counts(references: Sequence[str], hypotheses: Sequence[str], language: str) -> tuple[Counts, Counts]:
    """The counts of N-WER and of CER, which share the slow part: putting the text in its spoken form."""
    words, characters = [], []
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        said, heard = comparable_pair(reference, hypothesis, language)
        words.append(_errors_and_length(said, heard))
        characters.append(_errors_and_length(" ".join(said), " ".join(heard)))
    return as_counts(words), as_counts(characters)


def n_wer_counts(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> Counts:
    return normalised_counts(references, hypotheses, language)[0]


def cer_counts(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> Counts:
    return normalised_counts(references, hypotheses, language)[1]


def o_wer(references: Sequence[str], hypotheses: Sequence[str]) -> float:
    """The word error rate of the text as written."""
    return ratio(o_wer_counts(references, hypotheses))


def n_wer(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> float:
    """The word error rate of the text as said: no case, no punctuation, and numbers in words."""
    return ratio(n_wer_counts(references, hypotheses, language))


def cer(references: Sequence[str], hypotheses: Sequence[str], language: str = "vi") -> float:
    """The character error rate of the words that `n_wer` counts, with a space between words."""
    return ratio(cer_counts(references, hypotheses, language))


def _errors_and_length(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int]:
    return word_errors(reference, hypothesis), len(reference)
