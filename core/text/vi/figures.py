"""Written words with digits: which kind each is, and what a dash between two of them means."""

import re

from phoasr.core.text.vi import codes, cues, dates, quantities
from phoasr.core.text.vi.context import Spot
from phoasr.core.text.vi.letters import read_roman, roman_value
from phoasr.core.text.vi.numbers import NUMBER, cardinal, integer, magnitude, number, year
from phoasr.core.text.vi.syllables import is_syllable

_TO = "{đến|tới|}"
_MAYBE_TO = "{|đến}"
_SIGNS = {"-": "{âm|trừ}", "+": "{cộng|dương}", "±": "cộng trừ", "~": "{khoảng|xấp xỉ}", "#": "{số|}"}
_LEADING_NUMBER = re.compile(rf"(?:{quantities.CURRENCY_SIGN}|-)?({NUMBER})(.*)")
_RANGE_FROM_NEGATIVE = re.compile(rf"(-{NUMBER}[^\d-]*)-(-?\d.*)")
_YEARS = re.compile(rf"{dates.YEAR}([/-])(\d\d|\d{{4}})")
_SHORT_YEARS = re.compile(r"(\d\d)(/)(\d\d)")
_ROMAN_PERIOD = re.compile(rf"([IVXivx]{{1,4}})[/.-]{dates.YEAR}")
_WEEKDAY = re.compile("t([2-7])", re.IGNORECASE)
_WEEK = cues.DAY_PART | cues.SOMETIMES_DATE | {"cn", "chủ nhật", "hàng tuần", "hằng tuần", "mở cửa", "làm việc"}


def read_figure(core: str, spot: Spot) -> str | None:
    """A word with digits, by the first kind that claims it."""
    if core.isdecimal():
        return quantities.read_bare_number(core, spot)
    kinds = _DIGIT_FIRST if core[0].isdecimal() else _SIGN_OR_LETTER_FIRST
    return next(filter(None, (kind(core, spot) for kind in kinds)), None)


def _read_signed(core: str, spot: Spot) -> str | None:
    if found := _RANGE_FROM_NEGATIVE.fullmatch(core):
        low, high = read_figure(found[1], spot), read_figure(found[2], spot)
        return f"{low} {_TO} {high}" if low and high else None
    if core[0] in _SIGNS and core[1:2].isdecimal():
        sign = _TO if core[0] in "-~" and spot.previous[-1:].isdecimal() else _SIGNS[core[0]]
        said = quantities.read_amount(core[1:], spot)
        return f"{sign} {said}" if said else None
    return None


def _read_period(core: str, spot: Spot) -> str | None:
    """II/2024, T7, T6/2025 and Q3/2024."""
    if (found := _ROMAN_PERIOD.fullmatch(core)) and (value := roman_value(found[1])):
        return f"{cardinal(value)} năm {year(found[2])}"
    if (found := _WEEKDAY.fullmatch(core)) and spot.near(_WEEK, 3, 2):
        return f"thứ {dates.month(found[1])}"
    if core[0] in "tT" and (found := dates.MONTH_YEAR.fullmatch(core[1:])):
        return f"tháng {dates.month_and_year(*found.groups())}"
    if core[0] in "qQ" and re.fullmatch(rf"[1-4][/.-]{dates.YEAR}", core[1:]):
        return f"quý {integer(core[1])} năm {year(core[3:])}"
    return None


def _read_prefixed(core: str, spot: Spot) -> str | None:
    """Q1, No.1 and x2."""
    follows_brand = spot.previous.isalpha() and not is_syllable(spot.previous)  # Audi Q5
    if core[0] in "qQ" and re.fullmatch(r"\d\d?", core[1:]) and not follows_brand:
        return f"{'{quý|quy}' if spot.following == 'năm' else '{quận|quý|quy}'} {integer(core[1:])}"
    if found := re.fullmatch(r"(?i)no\.?(\d{1,3})", core):
        return f"{{số|năm bờ}} {integer(found[1])}"
    if core[0] in "x×" and re.fullmatch(r"\d", core[1:]):
        return f"{{nhân|ích}} {integer(core[1:])}"
    return None


def _read_season(core: str, spot: Spot) -> str | None:
    """2023/24, and years joined by a dash."""
    if not (found := _YEARS.fullmatch(core) or (spot.after(cues.SEASON) and _SHORT_YEARS.fullmatch(core))):
        return None
    first, separator, last = found.groups()
    is_next = int(last) == (int(first) + 1) % 10 ** len(last)
    if separator == "/" and not is_next:
        return None
    is_season = is_next and (separator == "/" or len(last) == 2 or spot.near(cues.SEASON, 3, 0))
    return f"{year(first)} {_MAYBE_TO if is_season else _TO} {year(last)}"


def _read_all_hours(core: str, spot: Spot) -> str | None:
    if core != "24/7" or spot.after(cues.DATE) or (spot.after(cues.SOMETIMES_DATE) and not spot.near(cues.ALL_HOURS)):
        return None
    return f"{cardinal(24)} {{trên|}} bảy"


def _read_ratio(core: str, spot: Spot) -> str | None:
    if not re.fullmatch(rf"{NUMBER}(?::{NUMBER})+", core):
        return None
    is_scale = core.startswith("1:") and len(core) > 4 and core.count(":") == 1
    return (" {trên|phần|} " if is_scale else " {|trên|chia} ").join(map(number, core.split(":")))


def _read_dashed_word(core: str, spot: Spot) -> str | None:
    parts = core.split("-")
    if len(parts) == 6 and all(map(str.isdecimal, parts)):
        parts = ["-".join(parts[:3]), "-".join(parts[3:])]
    said = read_dashed(parts, spot) if len(parts) > 1 and all(parts) else None
    return " ".join(said) if said else None


def read_dashed(parts: list[str], spot: Spot, *, spaced: bool = False) -> list[str] | None:
    """The readings of things joined by dashes, with that of each dash between them."""
    if len(parts) > 2:
        if not all(part.isdecimal() and len(part) < 3 for part in parts):
            return None
        return [said for part in parts for said in ("", integer(part))][1:]  # a formation: 4-2-3-1
    left, right = parts
    if right == "nay" and (first := read_figure(left, spot)):
        return [first, _TO, right]
    if roman_value(left) and (last := roman_value(right)) and (first := read_roman(left, spot)):
        return [first, _TO, cardinal(last)]
    if _WEEKDAY.fullmatch(left) and (_WEEKDAY.fullmatch(right) or right.upper() == "CN"):
        return [f"thứ {dates.month(left[1])}", _TO, f"thứ {dates.month(right[1])}" if right[1] < "8" else "chủ nhật"]
    return _read_date_range(left, right, spot) or _read_pair(left, right, spot, spaced)


def _read_date_range(left: str, right: str, spot: Spot) -> list[str] | None:
    """3-5/6, 30/4-1/5/2024, 3-5/2024 and 11/2023-2/2024."""
    if found := dates.MONTH_YEAR.fullmatch(right):
        start = dates.MONTH_YEAR.fullmatch(left)
        if not start and not re.fullmatch(dates.MONTH, left):
            return None
        first = dates.month_and_year(*start.groups()) if start else dates.month(left)
        last = dates.month_and_year(*found.groups())
        if spot.after(cues.PERIOD):
            return [first, _TO, last]
        return [f"{dates.month_word(spot)} {first}", _TO, f"{{tháng|}} {last}"]
    end = dates.FULL_DATE.fullmatch(right) or dates.DAY_MONTH.fullmatch(right)
    start = dates.FULL_DATE.fullmatch(left) or dates.DAY_MONTH.fullmatch(left)
    if not end or not (start or re.fullmatch(dates.DAY, left)):
        return None
    if end.re is dates.DAY_MONTH and not spot.after(cues.DATE):
        is_hinted = spot.after(cues.SOMETIMES_DATE) or spot.near(cues.SCHEDULE, 4, 0) or (start and int(start[1]) > 12)
        if spot.after(cues.SHARE) or dates.is_counting(spot) or ("/" not in right and not is_hinted):
            return None
    first = dates.date(spot, *start.groups()) if start else dates.day(left, spot)
    return [f"{dates.day_word(spot)} {first}", _TO, f"{{|ngày}} {dates.date(spot, *end.groups())}"]


def _read_pair(left: str, right: str, spot: Spot, spaced: bool) -> list[str] | None:
    """A range or a score."""
    first, last = _LEADING_NUMBER.fullmatch(left), _LEADING_NUMBER.fullmatch(right)
    if not first or not last:
        return None
    if spaced and dates.DAY_MONTH.fullmatch(f"{left}-{right}") and spot.after(cues.DATE) and int(left) > int(right):
        return [dates.day(left, spot), "tháng", dates.month(right)]
    if left.isdecimal() and right.isdecimal() and spot.following == "=":
        return [integer(left), "trừ", integer(right)]
    if left.isdecimal() and right.isdecimal() and _is_score(int(left), int(right), spot):
        return [integer(left), _MAYBE_TO, integer(right)]
    if left[0] in "$€£" and right[0].isdecimal():
        left, right = left[1:], left[0] + right
    if first[2] == "g" and re.fullmatch(r"g\d\d", last[2]):
        left = first[1] + "h"
    sides = [read_figure(side, spot) for side in (left, right)]
    if sides[0] is None or sides[1] is None:
        return None
    low, high = magnitude(first[1]), magnitude(last[1])
    # A dash with spaces may only set off a remark: "năm 2004 - 300 người".
    rises = low < high and (not spaced or high <= 20 * low or len(right) <= 3)
    has_units = bool(first[2] and last[2]) or spot.following in cues.SCALE or spot.following in ("tcn", "trước")
    is_range = rises or has_units or spot.after(cues.FROM) or (not spaced and bool(last[2]))
    return [sides[0], _TO if is_range else _MAYBE_TO, sides[1]]


def _is_score(first: int, second: int, spot: Spot) -> bool:
    if max(first, second) > 150 or spot.after(cues.FROM) or spot.after(cues.MONTH):
        return False
    if spot.before(cues.COUNTED) and first < second:
        return False
    is_between_teams = second < 10 and spot.start > 1 and all(spot.written(side)[:1].isupper() for side in (-1, 1))
    return (
        first >= second
        or is_between_teams
        or (spot.near(cues.SCORE, 8, 2) and spot.following not in ("trận", "năm", "bàn"))
    )


_SIGN_OR_LETTER_FIRST = (_read_signed, quantities.read_price, _read_period, _read_prefixed, _read_dashed_word)
_DIGIT_FIRST = (
    codes.read_plate,
    codes.read_document,
    _read_all_hours,
    _read_season,
    codes.read_house_number,
    dates.read_date,
    dates.read_time,
    _read_dashed_word,
    quantities.read_angle,
    quantities.read_power,
    quantities.read_split_amount,
    quantities.read_dimensions,
    quantities.read_english_ending,
    quantities.read_amount,
    _read_ratio,
)
