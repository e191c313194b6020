"""What holds for characters in every language."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain

SPEAKER_CHANGE = "<sc>"
# For caches of words: enough for a corpus's common vocabulary, and a few megabytes each.
VOCABULARY = 1 << 16

VULGAR_FRACTION = re.compile("(?<![0-9])([0-9]*+)([¼-¾⅐-⅞])([a-z]*)")

_OPENING = "\"'([{«‹“„‘¿¡…"
_CLOSING = "\"')]}»›”’.,;:!?…"
_ACCENTS = re.compile("[\u0300-\u036f]")
_MANY_MARKS = re.compile(r"[^\w\s\x00-\x7f]{30}")
_LOOSE_APOSTROPHE = re.compile(r"(?<!\w)'|'(?!\w)")


class Translation(dict[int, str]):
    """A table for `str.translate` that asks a function about each character once."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = translated = self._translate(chr(code))
        return translated


def nfc(text: str) -> str:
    """Sorting a run of marks takes quadratic time, so an absurd one is first broken up, as Unicode's Annex 15 says."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MANY_MARKS.sub("\\g<0>\u034f", text))


def strip_accents(text: str) -> str:
    """`Đường` becomes `Duong`. The vowel signs of Indic scripts and Thai are not accents, and stay."""
    decomposed = unicodedata.normalize("NFD", nfc(text).replace("đ", "d").replace("Đ", "D"))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


@lru_cache(VOCABULARY)
def peel(word: str) -> tuple[str, str, str]:
    """A written word as the punctuation before it, its core and the punctuation after it."""
    rest = word.lstrip(_OPENING)
    core = rest.rstrip(_CLOSING)
    return word[: len(word) - len(rest)], core, rest[len(core) :]


def is_said(word: str) -> bool:
    """Whether a word is more than punctuation, symbols or the mark of a new speaker."""
    return word != SPEAKER_CHANGE and any(map(str.isalnum, word))


_WORD_CHARACTERS = Translation(lambda c: c if c == "'" or unicodedata.category(c)[0] in "LMN" else " ")


@lru_cache(VOCABULARY)
def bare_words(text: str) -> tuple[str, ...]:
    """The runs of letters, marks and digits, with apostrophes inside them."""
    letters = text.replace(SPEAKER_CHANGE, " ").translate(_WORD_CHARACTERS)
    return tuple(_LOOSE_APOSTROPHE.sub(" ", letters).split())


def all_bare_words(parts: Iterable[str]) -> list[str]:
    return [*chain.from_iterable(map(bare_words, parts))]


def _plain_numeral(character: str) -> str:
    """½, ②, Ⅳ, ₂ and the digits of other scripts, in ASCII."""
    if not unicodedata.category(character).startswith("N"):
        return character
    if character.isdigit():
        return str(unicodedata.digit(character))
    plain = unicodedata.normalize("NFKC", character).replace("⁄", "/")
    return plain if plain.isascii() else str(int(unicodedata.numeric(character)))


PLAIN_NUMERALS = Translation(_plain_numeral)
