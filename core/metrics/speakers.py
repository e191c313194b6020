"""cpWER and cpCER: error rates that also charge for giving words to the wrong speaker."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from phoasr.core.metrics.edits import word_errors
from phoasr.core.metrics.ratios import Counts, as_counts, ratio
from phoasr.core.text import comparable_words

# One recording: for each speaker, all that they say, in order.
Conversation = Sequence[str]


def cp_wer_counts(
    references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi"
) -> Counts:
    return as_counts(
        _best_assignment(*([comparable_words(text, language) for text in side] for side in sides))
        for sides in zip(references, hypotheses, strict=True)
    )


def cp_cer_counts(
    references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi"
) -> Counts:
    return as_counts(
        _best_assignment(*(["".join(comparable_words(text, language)) for text in side] for side in sides))
        for sides in zip(references, hypotheses, strict=True)
    )


def cp_wer(references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi") -> float:
    """N-WER speaker by speaker, with the speakers of each recording paired in the way that has the fewest errors."""
    return ratio(cp_wer_counts(references, hypotheses, language))


def cp_cer(references: Sequence[Conversation], hypotheses: Sequence[Conversation], language: str = "vi") -> float:
    """`cp_wer` over characters, without spaces."""
    return ratio(cp_cer_counts(references, hypotheses, language))


def _best_assignment(reference: Sequence[Sequence[str]], hypothesis: Sequence[Sequence[str]]) -> tuple[int, int]:
    from scipy.optimize import linear_sum_assignment

    # Unpaired, every word is an error. Pairing two speakers saves some of those, and never costs more.
    savings = np.array(
        [[len(said) + len(heard) - word_errors(said, heard) for heard in hypothesis] for said in reference]
    ).reshape(len(reference), len(hypothesis))
    saved = int(savings[linear_sum_assignment(savings, maximize=True)].sum())
    return sum(map(len, chain(reference, hypothesis))) - saved, sum(map(len, reference))
