import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.metrics import cp_cer_counts, cp_wer, cp_wer_counts

speech = st.lists(st.sampled_from(["má", "mà", "con", "mèo", "đi"]), max_size=8).map(" ".join)
conversations = st.lists(speech, min_size=1, max_size=4)


@given(conversations, conversations)
def test_errors_and_lengths_equal_meetevals(reference, hypothesis):
    oracle = pytest.importorskip("meeteval.wer").cp_word_error_rate
    words = oracle(reference, hypothesis)
    letters = oracle(*([" ".join(text.replace(" ", "")) for text in side] for side in (reference, hypothesis)))
    assert cp_wer_counts([reference], [hypothesis]).tolist() == [[words.errors, words.length]]
    assert cp_cer_counts([reference], [hypothesis]).tolist() == [[letters.errors, letters.length]]


def test_a_word_given_to_the_wrong_speaker_costs_twice():
    assert cp_wer([["con mèo đen", "đi chợ"]], [["đen đi chợ", "con mèo"]]) == 2 / 5


def test_a_speakers_numbers_may_be_read_in_any_right_way():
    assert cp_wer([["năm 2024", "đi 5km"]], [["đi năm cây số", "năm hai không hai tư"]]) == 0


def test_a_recording_with_no_hypothesis_is_all_deletions():
    assert cp_wer([["con mèo", "đi"]], [[]]) == 1
