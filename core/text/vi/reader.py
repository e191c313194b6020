"""Takes each word of a text to the rule that reads it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from phoasr.core.text.characters import SPEAKER_CHANGE, VOCABULARY, peel
from phoasr.core.text.language import Said
from phoasr.core.text.tidying import tidy_characters
from phoasr.core.text.vi import codes, cues, dates, letters, quantities
from phoasr.core.text.vi.context import Spot, ends_in_pause
from phoasr.core.text.vi.figures import read_figure
from phoasr.core.text.vi.phrases import read_phrase
from phoasr.core.text.vi.syllables import is_syllable
from phoasr.core.text.vi.tables import ABBREVIATIONS, CURRENCIES, SYMBOLS, UNITS

# No form that the rules know is longer, so their patterns never meet a string that could make them slow.
_MAX_FORM = 120
_WATCHED = {*ABBREVIATIONS, *UNITS, *CURRENCIES, *SYMBOLS, "i", "vi", "xi", "am"}
_DIGIT = re.compile("[0-9]")
_FRACTION_AFTER_DIGIT = re.compile("(?<=[0-9])(?=[¼-¾⅐-⅞])")
_MINUTE_MARK = re.compile(r"[\d.,]+[°hg'][\d.,']*\d")


@lru_cache(VOCABULARY)
def _needs_reading(word: str) -> bool:
    core = peel(word)[1]
    if not core or core == SPEAKER_CHANGE or not core.strip("-–—"):
        return False
    is_short_capital = core.isupper() and core.isascii() and len(core) <= 3
    return not core.isalpha() or core.lower() in _WATCHED or is_short_capital or not letters.is_ordinary(core)


def read(words: list[str]) -> Iterator[Said]:
    """How to say each word that is not said as it is written."""
    done = 0
    for index, needs_reading in enumerate(map(_needs_reading, words)):
        if not needs_reading or index < done:
            continue
        spot = Spot(words, index, index + 1)
        written = tidy_characters(peel(words[index])[1])
        core = written.translate(codes.PLAIN_NUMERALS)
        is_form = 0 < len(core) <= _MAX_FORM and " " not in core
        may_run_on = is_form and (_DIGIT.search(core) or letters.roman_value(core))
        patterns = (may_run_on and read_phrase(core, spot)) or [_read_word(written, core, spot, is_form)]
        done = index + len(patterns)
        for position, pattern in enumerate(patterns, index):
            opening, own_core, closing = peel(words[position])
            yield Said(position, opening, pattern, _spoken_closing(own_core, closing, pattern, spot))


def _spoken_closing(core: str, closing: str, pattern: str, spot: Spot) -> str:
    """The punctuation after a word, less any that was part of its written form."""
    if closing.startswith(".") and pattern != core and letters.takes_dot(core, spot):
        return closing[1:]
    return closing.lstrip("'\"’”") if closing and _MINUTE_MARK.fullmatch(core) else closing


def _read_word(written: str, core: str, spot: Spot, is_form: bool) -> str:
    if _FRACTION_AFTER_DIGIT.search(written):
        parts = _FRACTION_AFTER_DIGIT.split(written, 1)
        return " và ".join(_read_any(part.translate(codes.PLAIN_NUMERALS), spot) for part in parts)
    if not is_form:
        return codes.read_pieces(core, spot)
    return (written != core and quantities.read_power(written, spot)) or _read_any(core, spot)


def _read_any(core: str, spot: Spot) -> str:
    if len(core) <= _MAX_FORM:
        for rule in _FIGURE_RULES if core[0].isdecimal() else _WORD_RULES:
            if said := rule(core, spot):
                return said
    return codes.read_pieces(core, spot)


def _read_unit(core: str, spot: Spot) -> str | None:
    """A unit, or units with slashes, written apart from its number."""
    if "/" in core:
        left, _, right = core.partition("/")
        if not right:
            return quantities.per(spot.previous, spot.following) if not left and _has_amount(spot) else None
        is_symbolic = len(left) > 1 and not is_syllable(left) and left.lower() in UNITS
        return quantities.read_units(core, spot) if is_symbolic or _has_amount(spot) else None
    if not (quantities.follows_amount(spot) or spot.previous == "/"):
        return None
    is_exact = len(core) == 1 or is_syllable(core)
    if is_exact and not spot.previous[-1].isdecimal() and core.lower() not in ("m", "đ", "g", "ha", "%", "$"):
        return None
    if is_exact and spot.shouted:
        core = core.lower()
    if is_exact and core.isalpha() and not core.islower() and ends_in_pause(spot.words[spot.start]) and spot.written(1):
        return None  # an initial
    return quantities.unit(core, spot, any_case=not is_exact) if core != "Ha" else None


def _has_amount(spot: Spot) -> bool:
    return any(word in cues.NUMBER_WORD or _DIGIT.search(word) for word in spot.earlier(4))


def _read_times_sign(core: str, spot: Spot) -> str | None:
    is_between_numbers = spot.following[:1].isdecimal() and _DIGIT.search("".join(spot.earlier(2)))
    return "{nhân|}" if core in ("x", "X", "*") and is_between_numbers else None


def _read_lone_unit(core: str, spot: Spot) -> str | None:
    """km, USD and m2 are units even with no number; m, ha and min are not."""
    is_unmistakable = not core.isalpha() or (len(core) > 1 and not letters.is_pronounceable(core) and core != "mm")
    is_short_capital = core.isupper() and len(core) < 3 and core[0].isalpha() and not spot.shouted
    return quantities.unit(core, spot) if is_unmistakable and not is_short_capital else None


def _read_place_initial(core: str, spot: Spot) -> str | None:
    name = peel(spot.written(1))[1]
    is_marked = spot.words[spot.start].endswith(".") or name.isdecimal()
    return letters.read_place_initial(core, name, spot) if len(core) == 1 and is_marked else None


_FIGURE_RULES = (read_figure, codes.read_link)
_WORD_RULES = (
    dates.read_half_day,
    _read_times_sign,
    _read_unit,
    letters.read_roman,
    letters.read_abbreviation,
    _read_lone_unit,
    _read_place_initial,
    codes.read_link,
    read_figure,
)
