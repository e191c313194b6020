from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.models.punctuators import Rewriter, Tagger
from phoasr.core.punctuation import choices_made, marked_words


@given(st.integers(1, 200), st.integers(1, 9))
def test_windows_decide_each_place_once_with_context(count, most_tokens):
    lengths = [1 + number % most_tokens for number in range(count)]

    def encode(word, **_):
        return [int(word)] * lengths[int(word)]

    tagger = Tagger(None, SimpleNamespace(encode=encode, cls_token_id="start", sep_token_id="end"))
    windows = list(tagger.windows([str(number) for number in range(len(lengths))]))
    assert [place for window in windows for place in window.places] == list(range(len(lengths) + 1))
    assert [window.tokens[at] for window in windows for at in window.positions] == [*range(len(lengths)), "end"]
    for tokens, places, _ in windows:
        assert len(tokens) <= 256
        assert tokens[1] <= max(0, places[0] - 10) and tokens[-2] >= min(len(lengths) - 1, places[-1] + 10)


def test_a_texts_own_choices():
    made = choices_made('Ông nói: "Giá 3,5%... <sc> ở TP.HCM - được không?"')
    assert " ".join(marked_words(made)) == "Ông nói, Giá 3,5%. ở TP.HCM được không?"


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("hòa ơi <sc> đi - đi", "Hoà ơi! Đi, đi.", "Hòa ơi! <sc> Đi - đi."),
        ("Anh Nam ở hà nội", "Anh nam, ở Hà Nội.", "Anh Nam, ở hà nội."),
        ("anh nam đến chưa?", "Anh Nam, đến chưa.", "Anh Nam đến chưa?"),
        ("giá 3,5 triệu", "Giá 3,5 triệu", "Giá 3,5 triệu."),
        ("giá 3,5 triệu", "Giá 35 triệu.", None),
        ("má đi chợ", "Mà đi chợ.", None),
        ("má đi chợ", "Má đi.", None),
        ("má đi chợ", "", None),
    ],
)
def test_a_rewriter_gives_only_what_the_text_lacks(text, output, expected):
    assert Rewriter(lambda texts: [output]).punctuate([text]) == [expected]
