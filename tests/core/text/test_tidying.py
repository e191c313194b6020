import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.text import place_tones, plain_words, strip_accents, tidy, unspeakable


@pytest.mark.parametrize(
    ("messy", "clean"),
    [
        ("hoà thuỷ khoẻ HOÀ Uỷ", "hòa thủy khỏe HÒA Ủy"),
        ("quý hoàn ngoài giữa thuở", "quý hoàn ngoài giữa thuở"),
        ("qúy hòan gía", "quý hoàn giá"),
        (unicodedata.normalize("NFD", "Việt Nam"), "Việt Nam"),
        ("“Ừ” – anh ‘nói’…", "\"Ừ\" - anh 'nói'..."),
        ("đi—về", "đi - về"),
        ("Ðà Nẵng ðẹp, nǎm Māori", "Đà Nẵng đẹp, năm Māori"),
        ("хin сhào", "xin chào"),
        ("\ufeffxin\u200b ch\u00adào\x07\u00a0 bạn\r\n", "xin chào bạn"),
        ("vâng<SC>không", "vâng <sc> không"),
        ("vui quá 😀❤️ !", "vui quá!"),
        ("ông nói , rồi đi .", "ông nói, rồi đi."),
        ("<i>A</i> &amp; B ２５％", "A & B 25%"),
    ],
)
def test_tidy(messy, clean):
    assert tidy(messy) == clean


def test_the_other_tone_style():
    assert tidy("hòa thủy quý túi mùa", "vi", "hoà") == "hoà thuỷ quý túi mùa"


def test_other_languages_keep_their_letters():
    assert tidy("Það er hoà", "is") == "Það er hoà"
    assert tidy("привет, сосед", "ru") == "привет, сосед"
    assert tidy("می\u200cخواهم", "fa") == "می\u200cخواهم"


def test_place_tones_changes_nothing_else():
    assert place_tones("“Hoà”  , thuỷ…") == "“Hòa”  , thủy…"


@given(st.text())
def test_tidy_text_stays_as_it_is(text):
    assert tidy(tidy(text)) == tidy(text)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("... <sc> ?!", "no words"),
        ("tôi <unk> đi", "words are missing"),
        ("[inaudible] rồi", "words are missing"),
        ("tôi nói 你好", "another script"),
        ("привет", "another script"),
        ("tiếng Việt".encode().decode("cp1252"), "broken encoding"),
        ("được rồi".encode().decode("latin-1"), "broken encoding"),
        ("Vi\ufffdt Nam", "broken encoding"),
        ("tieáng Vieät raát ñeïp", "broken encoding"),
        ("ti?ng Vi?t r?t hay", "broken encoding"),
    ],
)
def test_unspeakable(text, kind):
    assert kind in unspeakable(tidy(text), "vi")


@pytest.mark.parametrize(
    "text", ["Tăng 5% (so với A & B) 😀", "ĐÃ… XONG", "«cá» và tia β", "São Paulo, Müller và Citroën", "25", "ừ"]
)
def test_ordinary_text_is_speakable(text):
    assert unspeakable(tidy(text), "vi") is None


def test_a_language_has_its_own_script():
    assert unspeakable("สวัสดี iPhone", "th") is None
    assert unspeakable("გამარჯობა", "ka") is None
    assert "another script" in unspeakable("สวัสดี", "ru")


def test_plain_words_keep_marks_and_bracketed_words():
    assert plain_words(unicodedata.normalize("NFD", "Má, mà (MÃ) <sc> hoà 25!"), "vi") == [
        "má",
        "mà",
        "mã",
        "hòa",
        "25",
    ]
    assert plain_words("नमस्ते दुनिया।", "hi") == ["नमस्ते", "दुनिया"]
    assert plain_words("สวัสดี", "th") == ["สวัสดี"]
    assert plain_words("'Don’t,' he said.", "en") == ["don't", "he", "said"]


def test_strip_accents():
    assert strip_accents("Đường đi हिंदी") == "Duong di हिंदी"
