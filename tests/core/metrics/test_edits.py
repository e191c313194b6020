import unicodedata

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.metrics import cer, n_wer, o_wer, word_errors
from phoasr.core.metrics.edits import aligned_words

words = st.lists(st.sampled_from(["má", "mà", "mã", "con", "mèo", "đi"]), max_size=12)
corpora = st.lists(st.tuples(words.filter(bool).map(" ".join), words.map(" ".join)), min_size=1, max_size=5)


@given(corpora)
def test_plain_text_scores_as_in_jiwer(corpus):
    references, hypotheses = map(list, zip(*corpus, strict=True))
    assert o_wer(references, hypotheses) == pytest.approx(jiwer.wer(references, hypotheses))
    assert n_wer(references, hypotheses) == pytest.approx(jiwer.wer(references, hypotheses))
    assert cer(references, hypotheses) == pytest.approx(jiwer.cer(references, hypotheses))


@given(words, words)
def test_an_alignment_holds_both_sides_and_the_fewest_errors(reference, hypothesis):
    pairs = aligned_words(reference, hypothesis)
    assert [said for said, _ in pairs if said] == reference
    assert [heard for _, heard in pairs if heard] == hypothesis
    assert sum(said != heard for said, heard in pairs) == word_errors(reference, hypothesis)


def test_only_o_wer_counts_case_and_punctuation():
    pair = ["Xin chào, Việt Nam."], ["xin chào việt Nam."]
    assert (o_wer(*pair), n_wer(*pair), cer(*pair)) == (0.75, 0, 0)


@pytest.mark.parametrize("metric", [o_wer, n_wer, cer])
@pytest.mark.parametrize(
    "hypothesis", ["hoà thuỷ quý", unicodedata.normalize("NFD", "hòa thủy quý"), "hòa <sc> thủy<sc>quý"]
)
def test_tone_placement_unicode_form_and_speaker_changes_are_no_errors(metric, hypothesis):
    assert metric(["hòa thủy quý"], [hypothesis]) == 0


@pytest.mark.parametrize(
    ("reference", "hypothesis", "language", "expected"),
    [
        ("má mà mã", "ma ma ma", "vi", 1),
        ("đi", "di", "vi", 1),
        ("anh ấy (bạn tôi)", "anh ấy", "vi", 0.5),
        ("हिन्दी भाषा", "हिन्दी भाषी", "hi", 0.5),
    ],
)
def test_normalising_keeps_marks_and_bracketed_words(reference, hypothesis, language, expected):
    assert n_wer([reference], [hypothesis], language) == expected


@pytest.mark.parametrize(
    ("written", "spoken", "language"),
    [
        ("Giá 25.000 đồng.", "giá hai mươi lăm nghìn đồng", "vi"),
        ("Giá 25.000 đồng.", "giá hai mươi lăm ngàn đồng", "vi"),
        ("Có 105 người", "có một trăm lẻ năm người", "vi"),
        ("Năm 2024", "năm hai không hai tư", "vi"),
        ("It costs 25 dollars.", "it costs twenty five dollars", "en"),
        ("In 1984 he left", "in nineteen eighty four he left", "en"),
    ],
)
def test_spelling_numbers_out_is_not_punished(written, spoken, language):
    assert n_wer([written], [spoken], language) == n_wer([spoken], [written], language) == 0


def test_a_wrong_number_is_an_error():
    assert n_wer(["25 người"], ["hai mươi sáu người"]) == 0.25


def test_empty_references_count_insertions():
    assert n_wer([""], [""]) == n_wer([], []) == 0
    assert n_wer([""], ["một hai"]) == 2
    assert n_wer(["", "con mèo con chó"], ["ừ", "con mèo con chó"]) == 0.25
