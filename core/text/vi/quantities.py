"""Amounts: numbers with signs, units, currencies and slashes."""

import re

from phoasr.core.text.choices import either
from phoasr.core.text.vi import cues
from phoasr.core.text.vi.context import Spot, cue, fold
from phoasr.core.text.vi.dates import day, is_counting, month
from phoasr.core.text.vi.numbers import (
    NUMBER,
    THOUSAND,
    cardinal,
    digit_by_digit,
    fraction,
    integer,
    label,
    number,
    ordinal,
    year,
)
from phoasr.core.text.vi.syllables import is_syllable
from phoasr.core.text.vi.tables import CURRENCIES, UNITS

RATE = r"/(?:[^\W\d_]+|k?m[23])"
CURRENCY_SIGN = "[A-Za-z]{0,3}[$€£¥₫₩₹₽฿₱]|(?i:usd|eur|vn[dđ])"
_PRICE = re.compile(rf"({CURRENCY_SIGN})({NUMBER})([^\W\d]{{0,5}})({RATE})?")
_AMOUNT = re.compile(rf"({NUMBER})(?:/({NUMBER}))?([^\d.,].*)?")
_SPLIT_AMOUNT = re.compile(rf"(\d{{1,3}})(m|kg|km|k|tr|triệu|t|tỷ|tỉ)(\d{{1,3}})({RATE})?")
_DIMENSIONS = re.compile(rf"(?:{NUMBER}(?:[a-wyz]{{1,2}}\d?\d?)?[x×*])+{NUMBER}[^x×*]*", re.IGNORECASE)
_ANGLE = re.compile(rf"(\d{{1,3}})[°ºo]({NUMBER})['′]?(?:({NUMBER})(?:''|[\"″])?)?([BNĐTSEW])?", re.IGNORECASE)
_POWER = re.compile(r"(\d+)(?:\^(-?\d+)|(⁻?[⁰¹²³⁴-⁹]+))")
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_COMPASS = {"b": "Bắc", "n": "{Nam|Bắc}", "đ": "Đông", "t": "Tây", "s": "Nam", "e": "Đông", "w": "Tây"}
_PRICE_SCALES = {"": "", "k": THOUSAND, "m": "triệu", "tr": "triệu", "b": "tỷ", "bn": "tỷ"}
_PRICE_SCALES |= {word: word for word in cues.SCALE}
# The scale of the digits after the letters, in 1tr2 and 2t3.
_NEXT_SCALES = {"k": "", "tr": THOUSAND, "triệu": THOUSAND, "t": "triệu", "tỷ": "triệu", "tỉ": "triệu"}
_MONEY = cues.CURRENCY | cues.SCALE | cue("k, tr, %")
_GOLD = cue("vàng, nhẫn")
_RATE_WORDS = cue("giờ, phút, giây, lít")
_MEASURE_WORDS = cue("mét, gam, vòng, dặm, lý, khối, nhịp")


def unit(symbol: str, spot: Spot, *, any_case: bool = True) -> str | None:
    entry = CURRENCIES.find(symbol, spot, any_case=any_case) or UNITS.find(symbol, spot, any_case=any_case)
    return entry.pattern if entry else None


def follows_amount(spot: Spot) -> bool:
    return spot.previous[-1:].isdecimal() or spot.previous in cues.NUMBER_WORD or spot.previous[:1].isdecimal()


def per(left: str, right: str) -> str:
    """A slash between two units: `trên` in km/h, `một` in đồng/lượng."""
    left, right = fold(left), fold(right)
    if right in ("mỗi", "một"):
        return ""
    is_money = left in _MONEY or left in CURRENCIES
    is_measure = left in UNITS or left in _MEASURE_WORDS
    is_rate = not is_money and (right in UNITS or (is_measure and right in _RATE_WORDS))
    return "{trên|một|mỗi}" if is_rate or right[:1].isdecimal() else "{một|trên|mỗi}"


def read_rate(left: str, rate: str | None, spot: Spot) -> str:
    """The `RATE`, such as /tháng, that may follow a unit."""
    return f"{per(left, rate[1:])} {unit(rate[1:], spot, any_case=False) or rate[1:]}" if rate else ""


def read_units(text: str, spot: Spot) -> str | None:
    """What follows a number: a unit or a word, and any more of them after slashes."""
    parts = text.split("/")
    said = []
    for index, part in enumerate(parts):
        if index:
            said.append(per(parts[index - 1] or spot.previous, part))
        if index and part[:1].isdecimal():
            reading = read_amount(part, spot)
        elif is_syllable(part) and not part.isascii():
            reading = part
        else:
            is_word = len(parts) > 1 and part.isalpha() and (is_syllable(part) or (part.islower() and len(part) > 3))
            reading = unit(part, spot, any_case=not is_word) or (part if is_word or not part else None)
        if reading is None:
            return None
        said.append(reading)
    return " ".join(said)


def read_price(core: str, spot: Spot) -> str | None:
    """$5 or US$1,5B, whose amount and currency change places."""
    found = _PRICE.fullmatch(core)
    if not found or (scale := _PRICE_SCALES.get(found[3].lower())) is None or not (currency := unit(found[1], spot)):
        return None
    amount = number(found[2], measured=True, whole=not scale)
    return f"{amount} {scale} {currency} {read_rate(found[1], found[4], spot)}"


def read_bare_number(text: str, spot: Spot) -> str:
    """A number on its own, read by the words around it."""
    if not text.isdecimal():
        return _read_punctuated(text, spot)
    return _read_long(text, spot) if len(text) > 2 else _read_short(text, spot)


def _read_punctuated(text: str, spot: Spot) -> str:
    following = spot.following.partition("/")[0]
    is_measured = following in UNITS or following in cues.COUNTED or spot.before(cues.COUNTED)
    is_round = text.endswith("00") and following[:1].isalpha() and following not in cues.SCALE
    is_whole = is_round or following in ("đồng", "đ", "vnđ", "vnd", "người")
    return number(text, measured=is_measured or spot.after(cues.SHARE | cues.FROM), whole=is_whole)


def _read_long(digits: str, spot: Spot) -> str:
    is_emergency = digits in ("111", "112", "113", "114", "115", "911") and spot.near(cues.CALL, 3, 0)
    is_fine_gold = digits in ("999", "9999") and spot.near(_GOLD, 3, 0)
    is_code = is_emergency or is_fine_gold or (len(digits) > 3 and spot.near(cues.IDENTIFIER, 3, 0))
    if is_code and not (is_counting(spot) or digits.endswith("000") or spot.previous == "năm"):
        return digit_by_digit(digits)
    if len(digits) == 4 and "1000" < digits < "2100":
        follows_month = spot.previous.isdecimal() and spot.earlier(2)[0] == "tháng"
        return f"{'{năm|}' if follows_month else ''} {year(digits)}"
    return label(digits) if len(digits) < 5 and spot.after(cues.LABEL) else integer(digits)


def _read_short(digits: str, spot: Spot) -> str:
    previous = spot.previous
    if previous in cues.ORDINAL:
        return ordinal(int(digits))
    if previous in cues.MONTH and not spot.before(cues.COUNTED):
        return month(digits)
    if previous in cues.DAY and spot.following == "tháng":
        return day(digits, spot)
    if digits[0] == "0" and (previous in cues.DAY or (spot.following and not spot.after(cues.LABEL))):
        return either(cardinal(int(digits)), integer(digits))
    return integer(digits)


def _read_slashed(top: str, bottom: str, spot: Spot) -> str:
    """Two numbers around a slash: a fraction, or so many out of so many."""
    is_small = bottom.isdecimal() and top.isdecimal() and int(bottom) <= 10
    is_fraction = is_small or top == "1" or spot.previous == "vòng"
    if top == bottom or spot.near(cues.OUT_OF, 2, 1) or not is_fraction:
        return f"{number(top)} {{trên|phần}} {number(bottom)}"
    return fraction(top, bottom)


def read_english_ending(core: str, spot: Spot) -> str | None:
    """2nd, and the 90s that are no seconds."""
    if found := re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)", core):
        return f"{'' if spot.after(cues.ORDINAL) else 'thứ'} {ordinal(int(found[1]))}"
    found = re.fullmatch(r"(\d+0)s", core)
    return year(found[1]) if found and (len(found[1]) == 4 or spot.near(cues.DECADE, 3, 0)) else None


def read_amount(core: str, spot: Spot) -> str | None:
    if not (found := _AMOUNT.fullmatch(core)):
        return None
    amount, bottom, suffix = found.groups()
    if suffix and suffix[0] == "-" and suffix[1:].lower() in UNITS and len(suffix) > 2:  # 254-mm
        suffix = suffix[1:]
    if not suffix:
        return _read_slashed(amount, bottom, spot) if bottom else read_bare_number(amount, spot)
    if len(suffix) == 1 and suffix.isalpha() and _is_label(amount, suffix, spot):
        return None
    if (units := read_units(suffix, spot)) is None and not (is_syllable(suffix) and len(suffix) > 2):
        return None
    is_whole = suffix.partition("/")[0].lower() in CURRENCIES
    said = _read_slashed(amount, bottom, spot) if bottom else number(amount, measured=True, whole=is_whole)
    if suffix in ("$", "€") and (cents := re.fullmatch(r"(\d+),(\d\d?)", amount)):
        major = f"{integer(cents[1])} {units}" if int(cents[1]) else ""
        return either(f"{said} {units}", f"{major} {cardinal(int(cents[2].ljust(2, '0')))} {{xu|}}")
    if suffix == "g" and amount in ("3", "4", "5"):
        units = "{gam|gờ|giờ}"
    return f"{said} {units or suffix}"


def _is_label(amount: str, letter: str, spot: Spot) -> bool:
    """Whether a letter after a number names a thing, as in `lớp 5A`, `mạng 5G` and `video 4K`."""
    if letter in "gG" and amount in ("2", "3", "4", "5", "6"):
        return spot.near(cues.NETWORK) or (letter == "G" and not spot.after(cues.WEIGHT))
    if letter == "K" and amount in ("4", "8") and not spot.near(cues.PRICE):
        return True
    if letter in "kK" and amount in ("2", "4", "5", "8", "14", "18", "24") and spot.near(cues.LABEL, 2, 0):
        return True
    is_capital = letter.isupper() and not spot.shouted
    return amount.isdecimal() and (is_capital or letter in "ast") and spot.after(cues.LABEL)


def read_split_amount(core: str, spot: Spot) -> str | None:
    """1m75 and 1tr2, but not the square metres of 50m2."""
    if not (found := _SPLIT_AMOUNT.fullmatch(core.lower())) or spot.after(cues.LABEL - {"nhà"}):
        return None
    whole, symbol, rest, rate = found.groups()
    if f"{symbol}{rest}" in UNITS and not (whole == "1" and spot.near(cues.HEIGHT, 2, 0)):
        return None
    tail = integer(rest)
    if symbol in _NEXT_SCALES:
        tail = either(f"{cardinal(int(rest.ljust(3, '0')))} {_NEXT_SCALES[symbol]}", tail)
    return f"{integer(whole)} {unit(symbol, spot) or symbol} {tail} {read_rate(symbol, rate, spot)}"


def read_dimensions(core: str, spot: Spot) -> str | None:
    if not _DIMENSIONS.fullmatch(core):
        return None
    sides = [read_split_amount(side, spot) or read_amount(side, spot) for side in re.split("[xX×*]", core)]
    return " {nhân|} ".join(filter(None, sides)) if all(sides) else None


def read_angle(core: str, spot: Spot) -> str | None:
    if not (found := _ANGLE.fullmatch(core)):
        return None
    is_temperature = len(found[2]) == 1 and not any(found.groups()[2:])  # 38°5
    sizes = zip(found.groups(), ("độ", "{|phút}" if is_temperature else "phút", "giây"), strict=False)
    said = [f"{number(re.sub('^0(?=[0-9])', '', size), measured=True)} {name}" for size, name in sizes if size]
    return " ".join([*said, _COMPASS.get((found[4] or "").lower(), "")])


def read_power(core: str, spot: Spot) -> str | None:
    if not (found := _POWER.fullmatch(core)):
        return None
    exponent = found[2] or found[3].translate(_SUPERSCRIPTS)
    return f"{integer(found[1])} mũ {'{trừ|âm}' if exponent[0] == '-' else ''} {integer(exponent.lstrip('-'))}"
