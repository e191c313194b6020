import pytest

from phoasr.processors import Punctuate
from support.speech import TINY, ljspeech_row, run_on_texts


@pytest.fixture(scope="module")
def clip(speech):
    return ljspeech_row(speech, "LJ001-0004")


def bare(text):
    return [word.lower().rstrip(",.?!") for word in text.split()]


def test_lower_and_upper_case_get_the_same_capitals_and_marks(clip):
    lower = " ".join(bare(clip["text"]))
    from_lower, from_upper = (row["text"] for row in run_on_texts(Punctuate(model=TINY), clip, lower, lower.upper()))
    assert from_lower == from_upper
    assert from_lower.startswith("Produced ")
    assert "ooks, which" in from_lower
    assert from_lower.endswith("printed book.")


@pytest.mark.parametrize(
    "text", ["giá 3,5 triệu <sc> mua iPhone không", "<|en|> straße - 25% a/b", " ".join(["quỳnh nghiêng"] * 150)]
)
def test_no_word_changes_whatever_the_audio_says(clip, text):
    (row,) = run_on_texts(Punctuate(model=TINY), clip, text)
    assert bare(row["text"]) == bare(text)
    assert row["text"].endswith((".", "?", "!"))


def test_what_a_text_has_is_left_alone(clip):
    texts = ["Produced, the Block books!", "Produced the Block books", "produced! the block, books"]
    whole, cased, marked = (row["text"] for row in run_on_texts(Punctuate(model=TINY), clip, *texts))
    assert whole == texts[0]
    assert cased.replace(",", "")[:-1] == texts[1]
    assert marked.lower() == texts[2]
    assert marked.startswith("Produced! The")
