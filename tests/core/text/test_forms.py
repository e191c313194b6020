import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phoasr.core.text import comparable_words, expand_words, normalize, plain_words, spoken_words, tidy
from phoasr.core.text.choices import MAX_READINGS, readings

PIECES = [
    *"0123456789" * 2,
    *"   .,-/:%$°'\"()+x{}|²½٣①Ⅳ😀–",
    "00",
    "2024",
    "km",
    "g",
    "h",
    "TP",
    "XX",
    "ngày ",
    " triệu",
]
messy_text = st.lists(st.sampled_from(PIECES), max_size=16).map("".join) | st.text(max_size=30)


@settings(max_examples=250)
@given(messy_text, st.sampled_from(["vi", "en"]), st.booleans())
def test_every_word_has_readings_and_no_digit_is_left(text, language, transliterate):
    expansions = expand_words(text, language, transliterate=transliterate)
    assert [word.written for word in expansions] == text.split()
    assert all(0 < len(word.readings) <= MAX_READINGS + 1 for word in expansions)
    assert not re.search(r"\d", " ".join(way for word in expansions for way in word.readings))
    defaults = " ".join(word.readings[0] for word in expansions)
    assert plain_words(defaults, language) == plain_words(
        normalize(text, language, transliterate=transliterate), language
    )


@given(st.lists(st.sampled_from(["nhà", "Hùng", "đi", "25", "3/4", "5kg", "-", "7h30", "1.000"]), max_size=8))
def test_no_word_is_lost(words):
    spoken = iter(normalize(" ".join(words)).split())
    assert all(word in spoken for word in words if word.isalpha())


def test_plain_text_stays_as_it_is(speech):
    lines = (speech / "text" / "news-test.txt").read_text(encoding="utf-8").splitlines()
    syllables = set((speech / "text" / "syllables.txt").read_text(encoding="utf-8").split())
    plain = [line for line in lines if all(len(word) > 1 and word in syllables for word in plain_words(line, "vi"))]
    plain = [line for line in plain if not re.search("[/%&@]|[A-ZĐ]{2}", line)]
    assert len(plain) > 400
    assert [line for line in plain if normalize(line) != line] == []


def test_what_is_not_said():
    words = expand_words("vâng <sc> - 20 000, 😀")
    assert [word.readings[0] for word in words] == ["vâng", "", "", "hai mươi nghìn", "", ""]
    assert normalize("vâng <sc> - 20 000, 😀") == "vâng <sc> - hai mươi nghìn,"


@pytest.mark.parametrize(
    "line",
    ["1" * 50_000, "1." * 25_000, "1 " * 2_000, "1 - " * 1_000, "a-" * 25_000, "A" * 50_000, "(" * 50_000 + "1"],
    ids=lambda line: line[:4],
)
def test_a_very_long_line_is_read(line):
    assert not re.search(r"\d", normalize(line, transliterate=True))
    assert len(expand_words(line)) == len(line.split())


def test_choices_come_in_order_of_departure():
    assert readings("{a|b} {c|} {a|b}") == ("a c a", "a a", "b c b", "b b")
    assert len(readings(" ".join(f"{{a{index}|b}}" for index in range(30)))) == MAX_READINGS


@pytest.mark.parametrize(
    "text",
    [
        "Vi phạm ở mi mắt, li ti như di tích ca dao.",
        "Ai đã hoà 2-1 lúc 7h30, ngày 2/9/1945?",
        "UBND TP.HCM chi 1,5 tỷ USD từ thế kỷ XX, mạng 5G.",
    ],
)
def test_spoken_words_ignore_case_punctuation_and_tone_placement(text):
    bare = re.sub(r"[,.?](?= |$)", "", text)
    for other in (text.upper(), text.lower(), bare, bare.upper(), tidy(text)):
        assert spoken_words(other, "vi") == spoken_words(text, "vi")


def test_capitals_are_words_in_upper_case_text():
    text = "SỐ VI PHẠM CỦA MI LÀ LI TI DI CHUYỂN CA HÁT AI XI MĂNG TỈNH"
    assert normalize(text) == text
    assert spoken_words(text, "vi") == text.lower().split()


def test_a_speaker_change_is_no_word_even_without_spaces():
    assert spoken_words("anh.<sc>5kg", "vi") == ["anh", "năm", "ki", "lô", "gam"]
    assert normalize("anh<sc>em") == "anh <sc> em"


def test_a_comma_keeps_numbers_apart():
    assert spoken_words("100, 200", "vi") == ["một", "trăm", "hai", "trăm"]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("In 1984, Mr. Li paid $5.50.", "In nineteen eighty-four, mister Li paid five dollars and fifty cents."),
        ("the 3rd of $3 million", "the third of three million dollars"),
        ("25% of 1,205 km", "twenty-five percent of one thousand two hundred and five kilometers"),
        ("at 10:05 in the 1990s", "at ten oh five in the nineteen nineties"),
        ("2.50 & 1/2 on May 5", "two point five zero and one half on May fifth"),
        ("5-10 of -3 for £1", "five to ten of minus three for one pound"),
    ],
)
def test_english(written, spoken):
    assert normalize(written, "en") == spoken


def test_english_alternatives():
    assert {"two thousand and five", "two thousand five", "twenty oh five"} <= {*expand_words("2005", "en")[0].readings}
    assert comparable_words("a hundred and five", "en") == comparable_words("105", "en-US")


def test_other_languages_go_through_num2words():
    assert normalize("1.250 Euro, 3,5%", "de") == "eintausendzweihundertfünfzig Euro, drei Komma fünf Prozent"


@pytest.mark.parametrize("language", ["sw", "fil", "zz"])
def test_a_language_that_num2words_lacks_keeps_its_digits(language):
    assert normalize("saa 3-4, 25%", language) == "saa 3-4, 25%"
