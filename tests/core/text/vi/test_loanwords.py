import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.text import expand_words, normalize, place_tones, plain_words
from phoasr.core.text.vi.phonics import dictionary
from phoasr.core.text.vi.syllables import is_syllable
from phoasr.core.text.vi.tables import Table


@pytest.mark.parametrize(
    ("foreign", "vietnamese"),
    [
        ("computer,", "com piu tơ,"),
        ("Jackson", "giác xon"),
        ("street", "xơ trít"),
        ("Zelenskyy", "de len xơ ki"),
        ("Facebook", "phây búc"),
        ("kilômét", "ki lô mét"),
        ("Krông", "cờ rông"),
        ("ban can song to me tin <sc> vắc-xin 北京", "ban can song to me tin <sc> vắc-xin 北京"),
    ],
)
def test_transliterate(foreign, vietnamese):
    assert normalize(foreign, transliterate=True) == vietnamese


def test_the_aligner_gets_both_readings():
    assert expand_words("Facebook")[0].readings == ("Facebook", "phây búc")
    assert expand_words("Facebook", transliterate=True)[0].readings == ("phây búc", "Facebook")


@pytest.mark.parametrize("step", [25, pytest.param(1, marks=pytest.mark.slow)])
def test_every_syllable_exists(speech, step):
    known = set(place_tones((speech / "text" / "syllables.txt").read_text(encoding="utf-8")).split())
    words = [*(line.split()[0] for line in dictionary()[::step]), *Table("loanwords.tsv")]
    spoken = [plain_words(normalize(word, transliterate=True), "vi") for word in words]
    assert all(spoken)
    assert {syllable for said in spoken for syllable in said} <= known


@given(st.text("abcdefghijklmnopqrstuvwxyzéüñłø", min_size=1, max_size=14))
def test_any_latin_name_becomes_syllables(name):
    spoken = normalize(name.title(), transliterate=True).split()
    assert spoken
    assert all(map(is_syllable, spoken))
