import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from phoasr.core.judging.calibration import best_fit, fit_limit
from phoasr.core.judging.decoys import KINDS, spoil
from phoasr.core.judging.judge import Verdict
from phoasr.core.judging.wording import said_words, with_digits

WORDS = ["mẹ", "của", "thảo", "nói", "một", "ba"]


def decoys(kind, scores, parent=0.0):
    return [(kind, float(score), parent) for score in scores]


@pytest.mark.parametrize("share", [0.02, 0.15])
def test_on_average_no_more_than_the_share_of_new_decoys_pass(share):
    rng = np.random.default_rng(0)
    limits = [fit_limit(decoys("tone", rng.uniform(0, 100, 300)), {"tone": share})[0] for _ in range(200)]
    assert 0.7 * share < np.mean(limits) / 100 <= 1.03 * share


def test_the_strictest_kind_decides():
    both = decoys("tone", range(1, 100)) + decoys("dropped", range(11, 110))
    assert fit_limit(both, {"tone": 0.15, "dropped": 0.02}) == (11.99, True)
    assert fit_limit(both, {"tone": 0.05, "dropped": 0.02}) == (4.99, True)


def test_decoys_of_wrong_transcripts_do_not_flatter_the_rate():
    right = decoys("dropped", range(1, 100))
    wrong = decoys("dropped", [500] * 90, parent=400.0)
    assert fit_limit(right + wrong, {"dropped": 0.1}) == fit_limit(right, {"dropped": 0.1})


def test_faults_that_cannot_be_heard_do_not_drag_the_limit_to_nothing():
    unheard = decoys("dropped", [1] * 10, parent=1.0) + decoys("dropped", [9] * 90, parent=2.0)
    assert fit_limit(unheard, {"dropped": 0.02}) == (8.99, False)


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9), st.sampled_from(KINDS), st.integers())
def test_a_decoy_has_one_fault_and_is_never_empty(words, kind, seed):
    if (spoiled := spoil(words, kind, WORDS, "vi", random.Random(seed))) is not None:
        assert spoiled
        assert Levenshtein.distance(words, spoiled) in ((1, 2, 3) if kind == "cut" else (1,))


def test_suspects_can_be_traced_to_the_written_words():
    expansions, origins = with_digits(
        said_words("<sc> Năm hai nghìn không trăm hai mươi, giá 25.000 - rẻ!", "vi"), "vi"
    )
    traced = {written: origin for (written, _), origin in zip(expansions, origins, strict=True)}
    assert (traced["2020"], traced["giá"], traced["rẻ"]) == (2, 8, 11)


def test_cut_transcripts_that_pass_make_only_the_ends_stricter():
    parents = [Verdict({0: score}, ending=2.0) for score in (3.0, 4.0, 5.0, 7.0)] * 25

    def made(kind, score, ending):
        verdict = Verdict({0: score}, ending=ending)
        return [SimpleNamespace(kind=kind, clip=clip, score_with=verdict.score_with) for clip in range(100)]

    shares = {"cut": 0.02, "added": 0.02}
    assert best_fit(made("cut", 6.0, 6.0) + made("added", 9.0, 2.0), parents, shares) == (7.99, True, 2.0)
    assert best_fit(made("cut", 12.0, 12.0) + made("added", 9.0, 2.0), parents, shares) == (8.99, True, 0.0)
