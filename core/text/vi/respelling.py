"""Vietnamese syllables in the letters of English, for a model that knows no others."""

import re

from phoasr.core.text.characters import strip_accents
from phoasr.core.text.vi.syllables import split_tone

_SYLLABLE = re.compile(
    "(ngh?|gi(?=[aăâeoôơuư])|[cgknpt]h|tr|qu|[bcdđghklmnprstvx]?)([aăâeêioôơuưy]+)(n[gh]|ch|[cmnpt]?)"
)
_ONSETS = {
    "d": "y",
    "đ": "d",
    "gh": "g",
    "gi": "y",
    "k": "c",
    "kh": "h",
    "ng": "n",
    "ngh": "n",
    "nh": "ny",
    "ph": "f",
    "tr": "ch",
    "x": "s",
}
_VOWELS = str.maketrans("ăâêôơưy", "aueoeui")
_CODAS = {"c": "k", "ch": "k", "nh": "ng"}


def in_english_letters(word: str) -> str:
    """A lower-case syllable as an English ear hears it: `phở` as `fe`. Any other word only loses its accents."""
    if not (syllable := _SYLLABLE.fullmatch(split_tone(word)[0])):
        return strip_accents(word)
    onset, vowels, coda = syllable.groups()
    return _ONSETS.get(onset, onset) + vowels.translate(_VOWELS) + _CODAS.get(coda, coda)
