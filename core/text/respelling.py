"""Words in the letters of English, for a model that knows no others."""

import re
import unicodedata

from phoasr.core.text.characters import strip_accents

_TONES = re.compile("[\u0300\u0301\u0303\u0309\u0323]")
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


def respell(word: str, language: str) -> str:
    """A lower-case word without accents. A Vietnamese syllable is spelled as an English ear hears it: `phở` as `fe`."""
    toneless = unicodedata.normalize("NFC", _TONES.sub("", unicodedata.normalize("NFD", word)))
    if language != "vi" or not (syllable := _SYLLABLE.fullmatch(toneless)):
        return strip_accents(word)
    onset, vowels, coda = syllable.groups()
    return _ONSETS.get(onset, onset) + vowels.translate(_VOWELS) + _CODAS.get(coda, coda)
