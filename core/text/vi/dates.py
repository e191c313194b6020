"""Dates and times."""

import re

from phoasr.core.text.choices import either
from phoasr.core.text.vi import cues
from phoasr.core.text.vi.context import Spot
from phoasr.core.text.vi.numbers import cardinal, in_full, year
from phoasr.core.text.vi.tables import UNITS

DAY = r"(0?[1-9]|[12]\d|3[01])"
MONTH = r"(0?[1-9]|1[0-2])"
YEAR = r"(1\d{3}|2[01]\d\d)"
DAY_MONTH = re.compile(rf"{DAY}[/.-]{MONTH}")
FULL_DATE = re.compile(rf"(?!\d+-\d+/){DAY}[/.-]{MONTH}[/.-](\d{{2,4}})")
MONTH_YEAR = re.compile(rf"{MONTH}[/.-]{YEAR}")
_ISO_DATE = re.compile(rf"{YEAR}[/.-]{MONTH}[/.-]{DAY}")
_HOLIDAYS = frozenset(("30/4", "2/9", "8/3", "20/10", "20/11", "14/2", "27/7", "22/12", "19/5", "11/9"))

_CLOCK = re.compile(
    r"(\d{1,3})(:|h|g|giờ)(?:([0-5]?\d)(?:(?::|ph?|phút|m|['′])(?:([0-5]\d)(?:s|giây|''|[\"″])?)?)?)?(am|pm|h)?"
)
_MINUTES_SECONDS = re.compile(r"(\d{1,3})(?:ph?|phút|['′])([0-5]?\d)(?:s|giây|''|[\"″])?")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])\.([0-5]\d)")
_TWELVE_HOURS = re.compile(r"(\d\d?)(am|pm)")


def day(digits: str, spot: Spot) -> str:
    value = int(digits)
    return f"{{|mùng}} {in_full(value)}" if value <= 10 and spot.previous not in ("mùng", "mồng") else in_full(value)


def month(digits: str) -> str:
    return {1: "{một|giêng}", 4: "{tư|bốn}"}.get(int(digits)) or cardinal(int(digits))


def day_word(spot: Spot, *, usual: bool = False) -> str:
    """The `ngày` that opens a date, unless the text has it."""
    if spot.after(cues.DAY):
        return ""
    return "{ngày|}" if usual and not spot.after(cues.DATE) else "{|ngày}"


def month_word(spot: Spot) -> str:
    return "" if spot.after(cues.MONTH) else "{tháng|}"


def date(spot: Spot, day_digits: str, month_digits: str, year_digits: str = "") -> str:
    said = f"{day(day_digits, spot)} tháng {month(month_digits)}"
    return f"{said} năm {year(year_digits)}" if year_digits else said


def month_and_year(month_digits: str, year_digits: str) -> str:
    return f"{month(month_digits)} {{năm|}} {year(year_digits)}"


def is_counting(spot: Spot) -> bool:
    """Whether a unit or a counted thing follows. The `năm` of `năm 1945` is neither."""
    if spot.following == "năm":
        return not re.fullmatch(YEAR, spot.later(2)[-1])
    return spot.before(cues.COUNTED) or spot.following in UNITS


def _is_day_and_month(core: str, spot: Spot) -> bool:
    """Whether 3/4, 3-4 or 3.4 is a date, and not a fraction, a range, a score or a decimal."""
    if not (found := DAY_MONTH.fullmatch(core)):
        return False
    first, second, separator = int(found[1]), int(found[2]), core[found.end(1)]
    if spot.before(cues.AFTER_DATE) or (spot.after(cues.DATE) and not (is_counting(spot) and first < second)):
        return True
    if is_counting(spot):
        return False
    is_padded = core[0] == "0" or found[2][0] == "0"
    is_introduced = spot.after(cues.SOMETIMES_DATE)
    is_set_off = not spot.previous and spot.near(cues.DAY_PART, 2, 0)  # hôm nay, 21.3
    is_scheduled = is_set_off or (spot.near(cues.SCHEDULE, 5, 2) and (is_introduced or spot.previous in ("là", "")))
    if separator == ".":
        return is_scheduled or (is_introduced and (is_padded or first > 12 or spot.previous == "vào"))
    if separator == "-":
        is_likely = (
            first > 12 or (is_introduced and first > second) or (is_scheduled and not spot.near(cues.MONTH, 2, 0))
        )
        opens_sentence = is_introduced and spot.start == 1 and not spot.following and len(spot.words) > 2
        return (is_padded or is_likely or opens_sentence) and not spot.near(cues.SCORE)
    if (
        spot.after(cues.SHARE | cues.ADDRESS)
        or spot.earlier(2) == ["chiếm", "từ"]
        or (first < second and spot.before(cues.SHARED))
    ):
        return False
    is_unlike_fraction = first >= second and len(spot.words) > 1
    return is_padded or is_unlike_fraction or is_introduced or is_scheduled or core in _HOLIDAYS


def read_date(core: str, spot: Spot) -> str | None:
    if found := FULL_DATE.fullmatch(core):
        # 1.2.10 is more often a version, 2.5.000 a typing slip and 12/3/45 an address.
        is_plain = len(found[3]) == 4 or (
            len(found[3]) == 2 and ("/" in core or core[0] == "0") and not spot.after(cues.ADDRESS)
        )
        if is_plain or spot.after(cues.DATE):
            return f"{day_word(spot, usual=True)} {date(spot, *found.groups())}"
    elif found := _ISO_DATE.fullmatch(core):
        return f"{day_word(spot, usual=True)} {date(spot, *found.groups()[::-1])}"
    elif found := MONTH_YEAR.fullmatch(core):
        if spot.after(cues.PERIOD):
            return f"{cardinal(int(found[1]))} năm {year(found[2])}"
        if spot.after(cues.MONTH) or not (spot.after(cues.RATIO | cues.DOCUMENT) or spot.before(cues.COUNTED)):
            return f"{month_word(spot)} {month_and_year(*found.groups())}"
    elif _is_day_and_month(core, spot):
        return f"{day_word(spot)} {date(spot, *re.split(r'[/.-]', core))}"
    return None


def read_time(core: str, spot: Spot) -> str | None:
    is_capital, core = core.isupper(), core.lower()
    if found := _MINUTES_SECONDS.fullmatch(core):
        return f"{in_full(int(found[1]))} phút {_counted(found[2], '{giây|}')}"
    if found := _TWELVE_HOURS.fullmatch(core):
        return f"{_clock(found[1], None, None)} {_half_day(*found.groups())}"
    if (found := _DOTTED_CLOCK.fullmatch(core)) and (spot.previous == "lúc" or spot.before(cues.DAY_PART)):
        return _clock(found[1], found[2], None)
    if not (found := _CLOCK.fullmatch(core)):
        return None
    hours, mark, minutes, seconds, half = found.groups()
    if mark == ":" and (int(hours) > 24 or len(minutes or "") != 2 or spot.after(cues.RATIO | cues.SCORE)):
        return None
    if mark == "g" and (int(hours) > 24 or not (minutes or hours[0] == "0" or _is_hour(hours, is_capital, spot))):
        return None
    return f"{_clock(hours, minutes, seconds, spot.following)} {_half_day(hours, half)}"


def _is_hour(hours: str, is_capital: bool, spot: Spot) -> bool:
    """Whether the g of 5g is an hour, and neither a gram nor a network."""
    may_be_network = 2 <= int(hours) <= 6 and (is_capital or spot.near(cues.NETWORK, 3, 0))
    if spot.previous == "lúc" or spot.before(cues.AFTER_CLOCK):
        return True
    is_hinted = spot.after(cues.SOMETIMES_CLOCK) or spot.near(cues.SCHEDULE, 4, 0)
    return not may_be_network and (spot.after(cues.CLOCK) or (is_hinted and not spot.near(cues.WEIGHT, 3, 2)))


def _counted(digits: str | None, unit: str) -> str:
    return f"{in_full(int(digits))} {unit}" if digits and int(digits) else ""


def _clock(hours: str, minutes: str | None, seconds: str | None, following: str = "") -> str:
    if following == "giờ" and not _counted(minutes, ""):
        return in_full(int(hours))
    rest = _counted(minutes, "" if following == "phút" else "{phút|}")
    if last := _counted(seconds, "giây"):
        rest = f"{_counted(minutes, 'phút')} {last}"
    elif minutes == "30":
        rest = either(rest, "rưỡi")
    return f"{in_full(int(hours))} giờ {rest}"


def _half_day(hours: str, half: str | None) -> str:
    if half == "pm":
        return "trưa" if int(hours) == 12 else "{chiều|tối}" if int(hours) < 7 else "{tối|đêm}"
    return "sáng" if half == "am" else ""


def read_half_day(word: str, spot: Spot) -> str | None:
    """The `pm` of `7:30 pm`."""
    if word.lower() in ("am", "pm") and (found := re.fullmatch(r"(1[0-2]|0?\d)(?:[:h]\d\d|h)?", spot.previous)):
        hour_word = "giờ" if spot.previous.isdecimal() else ""
        return f"{hour_word} {_half_day(found[1], word.lower())}" if word != "am" or not hour_word else None
    return None
