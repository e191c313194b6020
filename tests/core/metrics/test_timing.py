import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from phoasr.core.metrics import mean_iou, word_f1


def timed(*words):
    return [{"word": word, "start": start, "end": end} for word, start, end in words]


@st.composite
def utterances(draw):
    words, step = [], 0
    for word, pause, length in draw(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 9), st.integers(1, 15)))):
        words.append((word, (step + pause) / 50, (step + pause + length) / 50))
        step += pause + length
    return timed(*words)


@pytest.mark.parametrize(
    ("heard", "f1"),
    [
        (("xin", 1.2, 1.7), 1),
        (("Xin,", 0.8, 1.3), 1),
        (("xin", 1.22, 1.5), 0),
        (("xin", 1.0, 1.72), 0),
        (("xỉn", 1.0, 1.5), 0),
    ],
)
def test_a_hit_is_the_same_word_with_both_edges_in_the_collar(heard, f1):
    assert word_f1([timed(("xin", 1.0, 1.5))], [timed(heard)]) == f1


def test_a_word_is_found_once():
    said, heard = [timed(("xa", 0.0, 0.2))], [timed(("xa", 0.0, 0.1), ("xa", 0.1, 0.2))]
    assert word_f1(said, heard) == pytest.approx(2 / 3)
    assert mean_iou(said, heard) == pytest.approx(0.5)


def test_a_missed_word_scores_nothing_and_a_speaker_change_is_no_word():
    said = [timed(("một", 0, 1), ("<sc>", 1, 1), ("hai", 1, 2))]
    assert mean_iou(said, [timed(("một", 0.5, 1.5))]) == pytest.approx(1 / 6)
    assert word_f1(said, [timed(("một", 0, 1), ("hai", 1, 2))]) == 1


@given(utterances().filter(bool))
def test_the_reference_scores_full_marks(words):
    assert word_f1([words], [words]) == 1
    assert mean_iou([words], [words]) == pytest.approx(1)


@given(utterances().filter(bool), utterances().filter(bool))
def test_hits_are_as_many_as_any_pairing_gives(said, heard):
    def near(first, second):
        return first["word"] == second["word"] and all(abs(first[e] - second[e]) < 0.21 for e in ("start", "end"))

    hits = np.array([[near(first, second) for second in heard] for first in said])
    most = hits[linear_sum_assignment(hits, maximize=True)].sum()
    assert word_f1([said], [heard]) == pytest.approx(2 * most / (len(said) + len(heard)))
