"""cpWER and cpCER: error rates that also charge for giving words to the wrong speaker."""

from collections.abc import Callable, Sequence

import numpy as np

from phoasr.core.metrics.edits import word_errors
from phoasr.core.metrics.ratios import Counts, as_counts, ratio
from phoasr.core.text import comparable_pair, comparable_words

# One recording: for each speaker, all that they say, in order.
Conversation = Sequence[str]


def cp_wer_counts(
    references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi"
) -> Counts:
    return as_counts(_fewest_errors(*sides, language, list) for sides in zip(references, hypotheses, strict=True))


def cp_cer_counts(
    references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi"
) -> Counts:
    return as_counts(_fewest_errors(*sides, language, "".join) for sides in zip(references, hypotheses, strict=True))


def cp_wer(references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi") -> float:
    """N-WER speaker by speaker, with the speakers of each recording paired in the way that has the fewest errors."""
    return ratio(cp_wer_counts(references, hypotheses, language))


def cp_cer(references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi") -> float:
    """`cp_wer` over characters, without spaces."""
    return ratio(cp_cer_counts(references, hypotheses, language))


def _fewest_errors(
    reference: Conversation, hypothesis: Conversation, language: str, units: Callable[[list[str]], Sequence[str]]
) -> tuple[int, int]:
    from scipy.optimize import linear_sum_assignment

    said, heard = ([units(comparable_words(text, language)) for text in side] for side in (reference, hypothesis))
    # Unpaired, every word is an error. Pairing two speakers saves some of those, and never costs more.
    savings = np.reshape([[_saving(one, other) for other in heard] for one in said], (len(said), len(heard)))
    saved = 0
    for one, other in zip(*linear_sum_assignment(savings, maximize=True), strict=True):
        # Only now is it known whose words decide how a number is read.
        said[one], heard[other] = map(units, comparable_pair(reference[one], hypothesis[other], language))
        saved += _saving(said[one], heard[other])
    return sum(map(len, said + heard)) - saved, sum(map(len, said))


def _saving(said: Sequence[str], heard: Sequence[str]) -> int:
    return len(said) + len(heard) - word_errors(said, heard)
