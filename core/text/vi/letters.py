"""Words of letters that are not read as they stand: abbreviations, Roman numerals and sequences to spell."""

import re

from phoasr.core.text.characters import peel, strip_accents
from phoasr.core.text.choices import either
from phoasr.core.text.vi import cues
from phoasr.core.text.vi.context import Spot, cue, ends_in_pause, fold
from phoasr.core.text.vi.numbers import cardinal, ordinal
from phoasr.core.text.vi.syllables import is_syllable
from phoasr.core.text.vi.tables import ABBREVIATIONS


def _letter_names(names: str) -> dict[str, str]:
    return dict(name.strip().split(" ", 1) for name in names.split(","))


_VIETNAMESE_NAMES = _letter_names("""
    a a, ă á, â ớ, b bê, c xê, d đê, đ đê, e e, ê ê, f ép, g {gờ|giê}, h hát, i i, j {gi|giây}, k ca, l {lờ|e lờ},
    m {mờ|em}, n {nờ|en}, o ô, ô ô, ơ ơ, p {pê|bê}, q quy, r {rờ|e rờ}, s {ét|ét xì}, t tê, u u, ư ư, v vê,
    w {vê kép|đắp liu}, x ích, y {i|i dài}, z dét
""")
_ENGLISH_NAMES = _letter_names("""
    a ây, b bi, c xi, d đi, e i, f ép, g gi, h ếch, i ai, j giây, k cây, l eo, m em, n en, o âu, p pi, q kiu, r a,
    s ét, t ti, u diu, v vi, w đắp liu, x ích, y oai, z dét
""")
_USUALLY_ENGLISH = cue("""
    ceo, cfo, cto, it, pc, cpu, gpu, mc, mv, dj, pr, hr, kpi, ip, id, api, gps, bbc, cnn, fbi, cia, nba, cv, vr, ar,
    ipo, dvd, cd, hd, lcd, gpt, ibm, mba, bts, ep, ui, ux, seo, pdf, ssd, diy, mtv, hbo, abc, nft, etf, csi, uk, us
""")

_VOWELS = "aeiouy"
_PRONOUNCEABLE = re.compile(
    rf"(?:[^{_VOWELS}]|[bcfgkp][lr]|[dt]r|s[cklmnptw]|s[cpt]r|[cgknpstwz]h|ngh?|[ct]hr|sch|tw)?"
    rf"(?:[{_VOWELS}]++[^{_VOWELS}]{{1,3}}+(?=[{_VOWELS}]))*+[{_VOWELS}]++"
    rf"(?:[^{_VOWELS}]|[lnr][cdfgkmnpt]|[cgnst]h|[cs]k|[cfps]t|ll|ss|ff|tt|mp|ght|[nrt]ch|w[dkln])?s?"
)
_HAS_VOWEL = re.compile(f"[{_VOWELS}]")
_HUM = re.compile("h+m+|m{3,}|mm|m+h+m+|s+h{2,}|z{3,}|[bg]r{2,}|ps{2,}t")
_CAMEL_PARTS = re.compile("[A-ZĐ]{2,}(?![^A-ZĐ]{2})|[A-ZĐ]?[^A-ZĐ]+|[A-ZĐ]")

_ROMAN = re.compile("M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_REGNAL = {1: "đệ nhất", 2: "đệ nhị", 3: "đệ tam", 4: "đệ tứ", 5: "đệ ngũ", 6: "đệ lục"}
_PLACE_INITIALS = {"q": "quận", "p": "phường", "h": "huyện", "x": "xã", "t": "tỉnh", "đ": "đường"}


def spelled(letters: str) -> str:
    """Letter by letter, with Vietnamese or English names."""
    letters = letters.lower()
    vietnamese = " ".join(_VIETNAMESE_NAMES.get(c) or _VIETNAMESE_NAMES.get(strip_accents(c), c) for c in letters)
    if not all(letter in _ENGLISH_NAMES for letter in letters):
        return vietnamese
    english = " ".join(_ENGLISH_NAMES[letter] for letter in letters)
    return either(english, vietnamese) if letters in _USUALLY_ENGLISH else either(vietnamese, english)


def is_pronounceable(word: str) -> bool:
    return bool(_PRONOUNCEABLE.fullmatch(strip_accents(word).lower()))


def is_ordinary(word: str) -> bool:
    """Whether letters are shaped like a word or a name, and so may be left as they are."""
    base = strip_accents(word).lower()
    if not base.isascii():
        return True
    is_cased_as_word = word[1:] == word[1:].lower()
    return is_syllable(word) or (is_cased_as_word and bool(_HAS_VOWEL.search(base)) and not roman_value(word))


def roman_value(word: str) -> int | None:
    if not (word.isupper() or word.islower()) or not word.isascii() or not _ROMAN.fullmatch(word.upper()):
        return None
    values = [_ROMAN_VALUES[letter] for letter in word.upper()]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def read_roman(word: str, spot: Spot) -> str | None:
    if not (value := roman_value(word)):
        return None
    key, is_capital = word.lower(), word.isupper() and not spot.shouted
    is_small = not key.strip("ivx")
    is_listed = spot.previous in ("và", "đến", "tới", "-") and spot.near(cues.NUMBERED, 4, 0)
    if spot.after(cues.NUMBERED) or (is_listed and is_small):
        if is_syllable(word) and not is_capital and not _is_numeral_not_word(key, spot):
            return None
        if not is_small and ((len(key) < 3 and key not in ("xl", "xc", "lx")) or key in ("mix", "div")):
            return None
        return ordinal(value) if spot.previous in cues.ORDINAL else cardinal(value)
    if not is_small or key in ("x", "xxx") or (not is_capital and (len(key) == 1 or is_syllable(word))):
        return None
    name = spot.written(-1)
    if name.istitle() and name.isalpha() and not (len(key) == 1 and _is_initial(spot)):
        return either(cardinal(value), _REGNAL.get(value) or f"thứ {cardinal(value)}")
    return cardinal(value) if len(key) > 1 and not is_syllable(word) else None


def _is_numeral_not_word(key: str, spot: Spot) -> bool:
    return key == "i" or (key in ("vi", "xi") and not spot.before(cues.AFTER_VI_OR_XI))


def _is_initial(spot: Spot) -> bool:
    """The V of `Nguyễn Văn V.` or `Vladimir V. Putin`, unlike that of `Charles V`."""
    return is_syllable(spot.previous) or (ends_in_pause(spot.words[spot.start]) and spot.written(1).istitle())


def read_place_initial(letter: str, name: str, spot: Spot) -> str | None:
    """Q.1, P. Bến Nghé and H. Bình Chánh, but not the initial of a person."""
    if not (place := _PLACE_INITIALS.get(letter.lower())) or spot.after(cues.PERSON):
        return None
    if place in ("tỉnh", "đường") and spot.previous.isalpha() and not spot.after(cues.PLACE):
        return None
    if name.isdecimal():
        return place if letter in "qQpP" and len(name) < 3 else None
    second = spot.written(2 if peel(spot.written(1))[1] == name else 1)
    is_name = letter.isupper() and name.istitle() and is_syllable(name) and second.istitle()
    return place if is_name and not (spot.previous and spot.written(-1).istitle() and spot.start > 1) else None


def read_abbreviation(word: str, spot: Spot) -> str | None:
    if word.lower() not in ABBREVIATIONS:
        return None
    # In lower case, AI, WHO and CA are words; UBND and TP cannot be.
    looks_like_word = is_pronounceable(word)
    if looks_like_word and is_syllable(word) and spot.shouted:
        return None
    entry = ABBREVIATIONS.find(word, spot, any_case=not looks_like_word)
    return entry.pattern if entry else None


def read_letters(word: str, spot: Spot, *, in_code: bool = False) -> str:
    """Any run of letters. Beside digits, `in_code`, short runs are spelled even when they could be words."""
    if said := read_abbreviation(word, spot):
        return said
    if not strip_accents(word).isascii() or _HUM.fullmatch(fold(word)):
        return word
    is_capital = word.isupper() and not spot.shouted
    if is_syllable(word):
        if in_code and word.isascii() and len(word) <= 2 and word.isupper():
            return spelled(word)
        return either(word, spelled(word)) if is_capital and word.isascii() and len(word) <= 3 else word
    if not (word.isupper() or word[1:] == word[1:].lower()):
        return _read_mixed_case(word, spot)
    if not _HAS_VOWEL.search(strip_accents(word).lower()):
        return spelled(word)
    if is_capital and len(word) > 3 and (is_pronounceable(word) or len(word) > 5):
        return either(word, spelled(word)) if len(word) < 6 else word
    is_sequence = is_capital or (
        len(word) <= 3 and word.isascii() and not word.istitle() and not is_pronounceable(word)
    )
    return either(spelled(word), word) if is_sequence else word


def _read_mixed_case(word: str, spot: Spot) -> str:
    """iPhone and YouTube stay; the capitals of VinFastVF, ChatGPT and pH are spelled."""
    parts = _CAMEL_PARTS.findall(word)
    if not _HAS_VOWEL.search(strip_accents(word).lower()):
        return spelled(word)
    if len(parts) == 1 or not any(part.isupper() and len(part) > 1 for part in parts):
        return word
    return " ".join(read_letters(part, spot, in_code=True) if part.isupper() else part for part in parts)


def takes_dot(core: str, spot: Spot) -> bool:
    """Whether a dot after this word marks an abbreviation, as in `TP. Huế`, and so is no full stop."""
    last = core.rpartition(".")[2]
    if (entry := ABBREVIATIONS.find(last, spot, any_case=True)) and entry.written.endswith("."):
        return spot.end < len(spot.words) and not is_syllable(last)
    following = peel(spot.written(1))[1]
    is_initial = len(last) == 1 and last.isupper() and not core[0].isdecimal() and spot.end < len(spot.words)
    is_initial = is_initial and (
        following[:1].islower() or (spot.written(-1).istitle() and not is_syllable(spot.previous))
    )
    return is_initial or bool(read_place_initial(core, following, spot))
