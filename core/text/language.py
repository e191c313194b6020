"""What a language's rules provide, and the rules of a language that has none of its own."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from phoasr.core.text.characters import PLAIN_NUMERALS, VULGAR_FRACTION, peel, strip_accents
from phoasr.core.text.tidying import damage, foreign_script

_LATIN_SCRIPT = (
    "af br ca cs cy da de en eo es et eu fi fo fr ga gl ha hr ht hu id is it la lb lt lv mg mi ms mt nl nn no"
)
_LATIN_SCRIPT += " oc pl pt ro sk sl sn so sq sv sw tl tr vi yo"
# By the start of their letters' Unicode names. Latin letters pass in every language.
_SCRIPTS: dict[str, tuple[str, ...]] = {
    code: scripts
    for codes, scripts in {
        _LATIN_SCRIPT: (),
        "ba be bg kk ky mk mn ru sr tg tt uk": ("CYRILLIC",),
        "ar fa ps ur": ("ARABIC",),
        "hi mr ne": ("DEVANAGARI",),
        "zh yue": ("CJK", "IDEOGRAPHIC"),
        "ja": ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH"),
        "ko": ("HANGUL", "CJK"),
        "el": ("GREEK",),
        "he": ("HEBREW",),
        "km": ("KHMER",),
        "lo": ("LAO",),
        "th": ("THAI",),
    }.items()
    for code in codes.split()
}
_DECIMAL_POINT = frozenset(("am", "bn", "cy", "en", "he", "ja", "kn", "ko", "te", "th"))
_PERCENT = {
    "da": "procent",
    "de": "Prozent",
    "en": "percent",
    "es": "por ciento",
    "fr": "pour cent",
    "id": "persen",
    "it": "per cento",
    "nl": "procent",
    "no": "prosent",
    "pl": "procent",
    "pt": "por cento",
    "sv": "procent",
}
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*|%")
# num2words is slow or fails beyond this, and such a string is said digit by digit anyway.
_MAX_DIGITS = 15


class Said(NamedTuple):
    """How to say the word at a position: a pattern of `choices`, and the punctuation around it."""

    position: int
    opening: str
    pattern: str
    closing: str


class Rewrite(NamedTuple):
    """Words from `start` to before `end`, to be written as one."""

    start: int
    end: int
    written: str


class Language:
    """Says numbers through num2words, and leaves them as digits where it lacks the language."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.is_latin = _SCRIPTS.get(code) == ()

    def respell(self, text: str, tone_style: str) -> str:
        """One spelling, where the language has several."""
        return text

    def unspeakable(self, text: str) -> str | None:
        if reason := damage(text):
            return reason
        letter = foreign_script(text, _SCRIPTS[self.code]) if self.code in _SCRIPTS else None
        return f"text in another script ({letter})" if letter else None

    def read(self, words: list[str]) -> Iterator[Said]:
        """How to say each word that is not said as it is written."""
        for position, word in enumerate(words):
            opening, core, closing = peel(word)
            if not core.isalpha() and _NUMBER.search(core.translate(PLAIN_NUMERALS)):
                yield Said(position, opening, self.read_numbers(core), closing)

    def read_numbers(self, core: str) -> str:
        core = re.sub("[{|}]", " ", VULGAR_FRACTION.sub(r"\1 \2\3", core)).translate(PLAIN_NUMERALS)
        said = _NUMBER.sub(lambda found: f" {self.read_number(found[0])} ", core)
        return core if said.replace(" ", "") == core else re.sub(r"(?<= )[-/:]|[-/:](?= )", "", said)

    def read_number(self, text: str) -> str:
        if text == "%":
            return _PERCENT.get(self.code, text)
        group, point = ",." if self.code in _DECIMAL_POINT else ".,"
        if re.fullmatch(rf"\d{{1,3}}(?:[{group}]\d{{3}})+(?:[{point}]\d+)?", text):
            text = text.replace(group, "")
        parts = re.split("[.,]", text)
        if len(parts) > 2:
            return " ".join(map(self.read_number, parts))
        if len(text) > _MAX_DIGITS or (parts[0][0] == "0" and len(parts[0]) > 1):
            digits = "".join(parts)
            return " ".join(self.in_words(int(digit)) or digit for digit in digits)
        return self.in_words(Decimal(".".join(parts)) if len(parts) == 2 else int(text)) or text

    def in_words(self, value: int | Decimal, kind: str = "cardinal") -> str | None:
        from num2words import CONVERTER_CLASSES, num2words

        # Asked for `fil`, num2words would answer in Finnish.
        if self.code not in CONVERTER_CLASSES:
            return None
        try:
            return str(num2words(value, lang=self.code, to=kind)).replace(",", "")
        except Exception:  # each of its languages fails in its own way on what it does not cover
            return None

    def loanwords(self, text: str) -> str:
        """The text with foreign words spelled as this language says them."""
        return text

    def in_english_letters(self, word: str) -> str:
        """A lower-case word for a model that knows only English."""
        return strip_accents(word)

    def unify(self, words: list[str]) -> list[str]:
        """Plain spoken words with one variant for each way to say a number."""
        return words

    def find_numbers(self, words: list[str]) -> list[Rewrite]:
        """The numbers in words that this language's writing has in digits."""
        return []

    def tone_variants(self, word: str) -> list[str]:
        return []
