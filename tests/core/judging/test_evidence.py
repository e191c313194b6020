import pytest

from phoasr.core.judging.evidence import sound_alike


@pytest.mark.parametrize(("word", "heard"), [("basle", "Basel"), ("Petherton", "Pithilton")])
def test_two_spellings_of_a_name_sound_alike(word, heard):
    assert sound_alike(word, heard)


@pytest.mark.parametrize(
    ("word", "heard"),
    [
        ("unimportant", "important"),
        ("headphones", "headphone"),
        ("connected", "collect"),
        ("ban", "bun"),
        ("basle", ""),
    ],
)
def test_other_words_do_not(word, heard):
    assert not sound_alike(word, heard)
