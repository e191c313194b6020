"""The Vietnamese syllable: which ones exist, and where the tone mark goes."""

import re
import unicodedata
from functools import lru_cache
from itertools import repeat

from phoasr.core.text.characters import VOCABULARY, nfc

ACUTE, DOT = "\u0301", "\u0323"
_TONES = ("", "\u0300", ACUTE, "\u0309", "\u0303", DOT)
_TONE = re.compile(f"[{''.join(_TONES)}]")
_VOWELS = re.compile("(?:qu|gi(?=[aăâeêoôơuư]))?+[^aăâeêioôơuưy]*+([aăâeêioôơuưy]+)")
LETTERS = re.compile(r"[^\W\d_]+")
STOPS = ("c", "ch", "p", "t")

_ONSETS = ",b,c,ch,d,đ,g,gi,h,kh,l,m,n,ng,nh,p,ph,r,s,t,th,tr,v,x"
# Each vowel with the endings that it takes; a dash is no ending.
_RHYMES = """
    a - c ch i m n ng nh o p t u y; ă c m n ng p t; â c m n ng p t u y; e - c m n ng o p t; ê - ch m n nh p t u;
    i - a ch m n nh p t u; iê c m n ng p t u; o - c i m n ng p t; oo c ng; ô - c i m n ng p t; ơ - i m n p t;
    u - a c i m n ng p t; uô c i m n ng t; ư - a c i m n ng t u; ươ c i m n ng p t u;
    oa - c ch i m n ng nh o p t y; oă c m n ng t; oe - n o t; uâ n ng t y; uê - ch nh; uơ -;
    uy - a ch n nh p t u; uyê n t
"""
_GLIDES = ("oa", "oă", "oe", "uâ", "uê", "uơ", "uy")
_BEFORE_FRONT_VOWELS = {"c": "k", "g": "gh", "ng": "ngh"}
_IRREGULAR = "y hy ky ly my ny sy ty vy qui quit quôc quơi quơn quơt quên quêt quêu quăp quau gen"
_IRREGULAR += " goep ngoem xoeng khuêu voan boa moay buyt phuy puy"


def spell(onset: str, rhyme: str) -> str:
    """An onset and a rhyme in the spelling that they take together."""
    if onset == "c" and rhyme.startswith(_GLIDES):
        return "qu" + rhyme[1:]
    if not onset and rhyme.startswith("iê"):
        return "y" + rhyme[1:]
    if onset == "gi" and rhyme[0] == "i":
        return "g" + rhyme
    return (_BEFORE_FRONT_VOWELS.get(onset, onset) if rhyme[0] in "eêi" else onset) + rhyme


def _toneless_syllables() -> frozenset[str]:
    rhymes = [vowel + end.strip("-") for vowel, *ends in map(str.split, _RHYMES.split(";")) for end in ends]
    spelled = (
        spell(onset, rhyme)
        for onset in _ONSETS.split(",")
        for rhyme in rhymes
        if not (onset in ("b", "m", "p", "ph", "v", "gi") and rhyme.startswith(_GLIDES))
        and (onset, rhyme) != ("gi", "ia")
    )
    return frozenset([*spelled, *_IRREGULAR.split()]) - {"yêc", "yêp"}


TONELESS = _toneless_syllables()


def split_tone(word: str) -> tuple[str, str]:
    letters = unicodedata.normalize("NFD", word)
    return nfc(_TONE.sub("", letters)), "".join(_TONE.findall(letters))


def _tones_of(toneless: str) -> tuple[str, ...]:
    if toneless not in TONELESS:
        return ()
    return (ACUTE, DOT) if toneless.endswith(STOPS) else _TONES


@lru_cache(VOCABULARY)
def is_syllable(word: str) -> bool:
    toneless, tone = split_tone(word.lower())
    return tone in _tones_of(toneless)


def with_tone(toneless: str, tone: str, style: str = "hòa") -> str:
    """A syllable with its mark on the right vowel. The styles differ only in open `oa`, `oe` and `uy`."""
    found = _VOWELS.match(toneless.lower())
    assert found, "every syllable has a vowel"
    vowels, is_closed = found[1], found.end() < len(toneless)
    if shaped := [index for index, vowel in enumerate(vowels) if vowel in "ăâêôơư"]:
        index = shaped[-1]
    elif is_closed or (style == "hoà" and vowels in ("oa", "oe", "uy")):
        index = len(vowels) - 1
    else:
        index = max(0, len(vowels) - 2)
    end = found.start(1) + index + 1
    return nfc(toneless[:end] + tone + toneless[end:])


def _place_tone(word: str, style: str) -> str:
    """`hoà`, `qúy` and `hòan` become `hòa`, `quý` and `hoàn`. What is no syllable stays."""
    return with_tone(*split_tone(word), style) if is_syllable(word) else word


def tone_variants(word: str) -> list[str]:
    if not is_syllable(word):
        return []
    toneless, tone = split_tone(word)
    return [with_tone(toneless, other) for other in _tones_of(toneless.lower()) if other != tone]


def place_tones(text: str, style: str = "hòa") -> str:
    """NFC with one tone placement, and nothing else changed."""
    words = nfc(text).split(" ")
    return " ".join(map(_place_tones_in_word, words, repeat(style)))


@lru_cache(VOCABULARY)
def _place_tones_in_word(word: str, style: str) -> str:
    return LETTERS.sub(lambda letters: _place_tone(letters[0], style), word)
