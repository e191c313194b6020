"""Takes each word of a text to the rule that reads it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from phoasr.core.text.characters import PLAIN_NUMERALS, SPEAKER_CHANGE, VOCABULARY, VULGAR_FRACTION, peel
from phoasr.core.text.language import Said
from phoasr.core.text.tidying import tidy_characters
from phoasr.core.text.vi import codes, cues, dates, letters, quantities
from phoasr.core.text.vi.context import Spot, ends_in_pause
from phoasr.core.text.vi.figures import read_figure
from phoasr.core.text.vi.numbers import fraction, integer
from phoasr.core.text.vi.phrases import MAX_FORM, read_phrase
from phoasr.core.text.vi.syllables import is_syllable
from phoasr.core.text.vi.tables import ABBREVIATIONS, CURRENCIES, SYMBOLS, UNITS

_WATCHED = {*ABBREVIATIONS, *UNITS, *CURRENCIES, *SYMBOLS, "i", "vi", "xi", "am"}
_DIGIT = re.compile("[0-9]")
_ENDS_IN_MINUTES = re.compile(r"[0-9][°hg:'][0-9.,]{1,6}$")
# Where writers leave out a space: 4/1/2012(mặc dù, 50%.Tuy nhiên, 6-1,6-2.
_SEAM = re.compile(r"([()\[\];]+|(?<![0-9]),|,(?![0-9])|(?<=-[0-9]),(?=[0-9]-)|(?<=[0-9%])\.(?=[^\W\d]{2}))")


@lru_cache(VOCABULARY)
def _needs_reading(word: str) -> bool:
    core = peel(word)[1]
    if not core or core == SPEAKER_CHANGE:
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
        as_written = peel(words[index])[1]
        tidy = tidy_characters(as_written).replace("⁰C", "°C")
        core = tidy.translate(PLAIN_NUMERALS)
        patterns = read_phrase(core, spot) or [_read_word(tidy, core, spot)]
        if patterns == [tidy] and len(tidy) == len(as_written):
            continue
        done = index + len(patterns)
        for position, pattern in enumerate(patterns, index):
            opening, own_core, closing = peel(words[position])
            yield Said(position, opening, pattern, closing and _spoken_closing(own_core, closing, spot))


def _spoken_closing(core: str, closing: str, spot: Spot) -> str:
    """The punctuation after a word, less any that was part of its written form."""
    if closing[0] == "." and letters.takes_dot(core, spot):
        return closing[1:]
    return closing.lstrip("'\"’”") if spot.previous == "phút" or _ENDS_IN_MINUTES.search(core) else closing


def _read_word(tidy: str, core: str, spot: Spot) -> str:
    if tidy != core and len(core) <= MAX_FORM:
        if power := quantities.read_power(tidy, spot):
            return power
        if found := VULGAR_FRACTION.fullmatch(tidy):
            whole = f"{integer(found[1])} {{và|}}" if found[1] else ""
            part = fraction(*found[2].translate(PLAIN_NUMERALS).split("/"))
            return f"{whole} {part} {quantities.unit(found[3], spot) or found[3]}"
    return " ".join(part if part == SPEAKER_CHANGE else _read_any(part, spot) for part in core.split())


def _read_any(core: str, spot: Spot) -> str:
    if not 0 < len(core) <= MAX_FORM:
        return codes.read_pieces(core, spot)
    for rule in _FIGURE_RULES if core[0].isdecimal() else _WORD_RULES:
        if said := rule(core, spot):
            return said
    if _DIGIT.search(core):
        if len(parts := _SEAM.split(core)) > 1:
            said = " ".join(part if index % 2 else _read_any(part, spot) for index, part in enumerate(parts))
            return re.sub(r" (?=[.,;)\]])|(?<=[(\[]) ", "", said)
        if (trimmed := core.strip("-/ ")) != core:
            return _read_any(trimmed, spot)
    return codes.read_pieces(core, spot)


def _read_range_dash(core: str, spot: Spot) -> str | None:
    """The dash after a unit, in `500 nghìn-1 triệu` and `5 kg - 10 kg`."""
    unit, dash, rest = core.partition("-")
    if not dash or not _has_amount(spot):
        return None
    if core == "-":
        is_after_amount = spot.after(cues.COUNTED) or spot.previous in UNITS or spot.previous == "000"
        later = spot.later(2)
        is_before_amount = len(later) == 2 and later[0][:1].isdecimal()
        is_alike = is_before_amount and (later[1] == spot.previous or {later[1], spot.previous} <= cues.SCALE)
        return "{đến|tới|}" if is_after_amount and is_alike else None
    name = quantities.unit(unit, spot) or (unit if unit.lower() in cues.COUNTED else None)
    if name and rest[:1].isdecimal() and spot.previous[-1:].isdecimal() and (amount := read_figure(rest, spot)):
        return f"{name} {{đến|tới|}} {amount}"
    return None


def _read_unit(core: str, spot: Spot) -> str | None:
    """A unit, or units with slashes, written apart from its number."""
    if "/" in core:
        left, _, right = core.partition("/")
        if not right:
            return quantities.per(spot.previous, spot.following) if not left and _has_amount(spot) else None
        is_symbolic = len(left) > 1 and not is_syllable(left) and left.lower() in UNITS
        return quantities.read_units(core, spot) if is_symbolic or (_has_amount(spot) and left != "và") else None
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
    is_near = any(word in cues.SCALE or _DIGIT.search(word) for word in spot.earlier(3))
    return is_near or spot.previous in cues.NUMBER_WORD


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
    _read_range_dash,
    _read_times_sign,
    _read_unit,
    letters.read_roman,
    letters.read_abbreviation,
    _read_lone_unit,
    _read_place_initial,
    codes.read_link,
    read_figure,
)
