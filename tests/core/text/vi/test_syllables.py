import pytest

from phoasr.core.text import in_english_letters, tone_variants
from phoasr.core.text.vi.syllables import is_syllable


def test_the_rules_know_the_words_of_real_text(speech):
    words = (speech / "text" / "news-dev.txt").read_text(encoding="utf-8").split()
    marked = [word for word in words if word.isalpha() and word.islower() and not word.isascii()]
    assert sum(map(is_syllable, marked)) > 0.998 * len(marked)


@pytest.mark.parametrize("word", ["top", "càc", "ngi", "ka", "strike", "xin chào", ""])
def test_what_is_no_syllable(word):
    assert not is_syllable(word)
    assert tone_variants(word, "vi") == []


def test_in_english_letters():
    words = ["phở", "nghiêng", "giá", "gì", "xích", "đường", "café"]
    assert [in_english_letters(word, "vi") for word in words] == ["fe", "nieng", "ya", "gi", "sik", "dueng", "cafe"]
    assert in_english_letters("phở", "fr") == "pho"


def test_tone_variants():
    assert tone_variants("Hoa", "vi") == ["Hòa", "Hóa", "Hỏa", "Hõa", "Họa"]
    assert tone_variants("việt", "vi") == ["viết"]
    assert tone_variants("ma", "en") == []
