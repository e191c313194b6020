"""Forms that are written as several words. Each rule gives one pattern for each word that it takes."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from phoasr.core.text.characters import PLAIN_NUMERALS, peel
from phoasr.core.text.choices import default_reading, either
from phoasr.core.text.tidying import tidy_characters
from phoasr.core.text.vi import codes, cues, dates, quantities
from phoasr.core.text.vi.context import Spot, ends_in_pause, fold
from phoasr.core.text.vi.figures import read_dashed
from phoasr.core.text.vi.letters import read_abbreviation
from phoasr.core.text.vi.numbers import NUMBER, THOUSAND, digit_by_digit, fraction, in_full, integer, number

# No form that the rules know is longer, so their patterns never meet a string that could make them slow.
MAX_FORM = 120
# The longest phrase is a formation with spaces, 4 - 1 - 2 - 1 - 2.
_MAX_WORDS = 9
_SIGN = re.compile(quantities.CURRENCY_SIGN)
_MAY_START = re.compile(rf"[+-]?\d|{quantities.CURRENCY_SIGN}|[A-ZĐ]+$|[Tt]\d")
_PLAIN_AMOUNT = re.compile(rf"{NUMBER}(?:-{NUMBER})?")
_FIRST_GROUP = re.compile(r"(-?)([1-9]\d{0,2})")
_DIALLED = re.compile(r"\+?\d[\d.()-]*x*|x{3,4}")
_PHONE = re.compile(r"0[1-9][\dx]{7,9}|\+\d{9,13}|84[235789]\d{8,9}")
_HOTLINE = re.compile(r"1[89]00(?:\d{4}|\d{6})")
_YEAR_RANGE = re.compile(r"1[89]00[- ](?:1[89]|20)\d\d")
_LAST_GROUP = re.compile(r"(\d{3})(,\d+)?(\D.*)?")
_SCALE = re.compile(rf"({'|'.join(sorted(cues.SCALE))})({quantities.RATE})?", re.IGNORECASE)
# After these, `3 500` is two numbers.
_NUMBERED = (cues.LABEL | cues.MONTH | cues.DAY | cues.ORDINAL) - {"số"}
_GROUP_NAMES = ("", THOUSAND, "triệu", "tỷ")


def read_phrase(core: str, spot: Spot) -> list[str] | None:
    """The phrase that starts with this word, if there is one."""
    if len(core) > MAX_FORM or not _MAY_START.match(core):
        return None
    cores = [core, *_run_on(spot)]
    if len(cores) == 1:
        return _read_phone(cores, spot)
    return next(filter(None, (rule(cores, spot) for rule in _RULES)), None)


def _run_on(spot: Spot) -> Iterator[str]:
    """The words that follow without a pause, as far as the first ordinary one that is not a scale."""
    for index in range(spot.end, min(len(spot.words), spot.start + _MAX_WORDS)):
        core = peel(spot.words[index])[1]
        is_ordinary = core.isalpha() and fold(core) not in cues.SCALE and core.strip("x") and not core.isupper()
        if ends_in_pause(spot.words[index - 1]) or is_ordinary or not core or len(core) > MAX_FORM:
            return
        yield tidy_characters(core).translate(PLAIN_NUMERALS)


def _covering(spot: Spot, count: int) -> Spot:
    return Spot(spot.words, spot.start, spot.start + count)


def _read_phone(cores: list[str], spot: Spot) -> list[str] | None:
    count = next((index for index, core in enumerate(cores) if not _DIALLED.fullmatch(core)), len(cores))
    for groups in (cores[:end] for end in range(count, 0, -1)):
        written = " ".join(groups)
        digits = re.sub(r"[^+\dx]", "", written)
        if len(digits) < 4 or (dates.FULL_DATE.match(written) and len(digits) <= 8):
            return None
        place = _covering(spot, len(groups))
        is_announced = spot.near(cues.PHONE, 5, 0) and not place.before(cues.COUNTED) and len(digits) <= 13
        if _HOTLINE.fullmatch(digits) and written[:4].isdecimal():
            is_other = _YEAR_RANGE.fullmatch(written) or place.before(cues.COUNTED) or digits.endswith("0000")
            if is_announced or not is_other:
                prefix = either(digit_by_digit(digits[:4]), integer(digits[:4]))
                return [f"{prefix} {digit_by_digit(groups[0][4:])}", *map(digit_by_digit, groups[1:])]
        elif _is_phone(written, digits, is_announced, spot):
            return [f"{'{cộng|}' if group[0] == '+' else ''} {digit_by_digit(group)}" for group in groups]
    return None


def _is_phone(written: str, digits: str, is_announced: bool, spot: Spot) -> bool:
    if _PHONE.fullmatch(digits) and not dates.FULL_DATE.match(written):
        return digits[0] == "0" or not re.fullmatch(r"\+?\d{1,3}(?:[. ]\d{3})+", written) or written[:4] == "+84 "
    is_year = len(digits) == 4 and digits[:2] in ("19", "20") and digits != "1900"
    is_direct = spot.after(cues.PHONE) or spot.previous in ("số", "là", "gửi")
    return is_announced and is_direct and not is_year and not digits.endswith("000")


def _read_spaced_thousands(cores: list[str], spot: Spot) -> list[str] | None:
    """1 250 000, each group with its own scale."""
    if not (first := _FIRST_GROUP.fullmatch(cores[0])):
        return None
    groups, rest = [first[2]], [""]
    for core in cores[1:5]:
        if not (found := _LAST_GROUP.fullmatch(core)):
            break
        if not (ending := _read_ending(found[2] or "", found[3] or "", cores[len(groups) + 1 :], spot)):
            break
        groups.append(found[1])
        rest = ending
        if core != found[1]:
            break
    if len(groups) < 2 or (len(groups) == 2 and groups[1][0] != "0" and spot.after(_NUMBERED)):
        return None
    said = []
    for index, group in enumerate(groups):
        rank = len(groups) - 1 - index
        name = _GROUP_NAMES[rank] if rank < 4 else THOUSAND + (" tỷ" if groups[1] == "000" else "")
        said.append(f"{in_full(int(group), inner=index > 0)} {name}" if int(group) else "")
    said[0] = f"{'âm' if first[1] else ''} {said[0]}"
    return [*said[:-1], f"{said[-1]} {rest[0]}", *rest[1:]]


def _read_ending(decimals: str, suffix: str, later: list[str], spot: Spot) -> list[str] | None:
    """What follows the last group: decimals, a unit, or the other end of 5 000-7 000."""
    if suffix.startswith("-"):
        upper = _read_spaced_thousands([suffix[1:], *later], spot)
        return upper and [f"{{đến|tới|}} {upper[0]}", *upper[1:]]
    units = quantities.read_units(suffix, spot)
    return None if units is None else [f"{number('0' + decimals).removeprefix('không')} {units}"]


def _read_price(cores: list[str], spot: Spot) -> list[str] | None:
    """A currency before its amount is said after it: $5 triệu is `năm triệu đô la`."""
    if not (sign := _SIGN.match(cores[0])) or not (currency := quantities.unit(sign[0], spot)):
        return None
    is_apart = sign[0] == cores[0]
    figures = [_SIGN.sub("", core) for core in cores[is_apart:]]
    if not _PLAIN_AMOUNT.fullmatch(figures[0]) or (is_apart and quantities.follows_amount(spot)):
        return None
    said = _read_spaced_thousands(figures, spot) or _read_spaced_dashes(figures, spot)
    scales = [*takewhile(_SCALE.fullmatch, figures[len(said or [""]) :])]
    if not said:
        amounts = [number(amount, measured=True, whole=not scales) for amount in figures[0].split("-")]
        said = [" {đến|tới|} ".join(amounts)]
    *said, last = [*[""] * is_apart, *said, *scales]
    if scales and _covering(spot, len(said) + 1).before(cues.CURRENCY):
        currency = ""
    last, slash, rate = last.partition("/") if scales else (last, "", "")
    return [*said, f"{last} {currency} {quantities.read_rate(sign[0], slash + rate, spot)}"]


def _read_spaced_plate(cores: list[str], spot: Spot) -> list[str] | None:
    """29-B1 123.45 and 51F - 123.45."""
    if not (series := codes.PLATE_SERIES.fullmatch(cores[0])):
        return None
    dash = [""] if cores[1:2] == ["-"] else []
    digits = "".join(cores[1 + len(dash) : 2 + len(dash)])
    if not codes.PLATE_NUMBER.fullmatch(digits) or not ("." in digits or spot.near(cues.PLATE, 4, 0)):
        return None
    return [codes.plate_series(*series.groups()), *dash, codes.plate_number(digits)]


def _read_spaced_dashes(cores: list[str], spot: Spot) -> list[str] | None:
    count = 1
    while cores[count : count + 1] == ["-"] and count + 1 < len(cores):
        count += 2
    if count == 1:
        return None
    if count == 5 and (found := dates.FULL_DATE.fullmatch("".join(cores[:5]))) and len(found[3]) == 4:
        return [dates.day(found[1], spot), "tháng", dates.month(found[2]), "năm", integer(found[3])]
    if count == 3 and (found := dates.MONTH_YEAR.fullmatch("".join(cores[:3]))) and spot.after(cues.MONTH):
        return [dates.month(found[1]), "năm", integer(found[2])]
    said = read_dashed(cores[:count:2], _covering(spot, count), spaced=True)
    if said and count == 3 and spot.near(cues.SEASON, 3, 0) and cores[0].isdecimal() and len(cores[0]) == 4:
        said[1] = "{|đến}"
    return said


def _read_one_sided_dash(cores: list[str], spot: Spot) -> list[str] | None:
    """31/8- 3/9 and 31/8 -3/9."""
    parts = re.split("- | -", " ".join(cores[:2]))
    if len(parts) != 2 or not all(part[:1].isdecimal() for part in parts):
        return None
    said = read_dashed(parts, _covering(spot, 2), spaced=True)
    return said and [said[0], f"{said[1]} {said[2]}"]


def _read_spaced_abbreviation(cores: list[str], spot: Spot) -> list[str] | None:
    """TN - MT, each part with as many words as it has letters."""
    for count in (5, 3):
        if cores[1] == "-" and len(cores) >= count and (pattern := read_abbreviation("".join(cores[:count]), spot)):
            words = (word for word in default_reading(pattern).split() if word != "và")
            return ["{|và}" if core == "-" else " ".join(islice(words, len(core))) for core in cores[:count]]
    return None


def _read_mixed_fraction(cores: list[str], spot: Spot) -> list[str] | None:
    """5 1/2."""
    if not (found := re.fullmatch(r"([1-7])/([2-8])", cores[1])) or found[1] >= found[2]:
        return None
    if not re.fullmatch(r"-?\d\d?", cores[0]) or spot.after(cues.ORDINAL | cues.LABEL | cues.DATE):
        return None
    whole = f"{'âm' if cores[0][0] == '-' else ''} {integer(cores[0].lstrip('-'))}"
    return [whole, f"{{và|}} {fraction(*found.groups())}"]


_RULES = (
    _read_phone,
    _read_spaced_plate,
    _read_spaced_thousands,
    _read_price,
    _read_spaced_dashes,
    _read_one_sided_dash,
    _read_spaced_abbreviation,
    _read_mixed_fraction,
)
