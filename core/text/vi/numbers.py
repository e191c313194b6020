"""Numbers as patterns of Vietnamese words."""

import re
from functools import lru_cache

from phoasr.core.text.characters import VOCABULARY
from phoasr.core.text.choices import either

DIGITS = ("không", "một", "hai", "ba", "bốn", "năm", "sáu", "bảy", "tám", "chín")
DIGIT_VALUES = {word: value for value, word in enumerate(DIGITS)} | {"mốt": 1, "tư": 4, "lăm": 5, "nhăm": 5, "bẩy": 7}
THOUSAND = "{nghìn|ngàn}"
NUMBER = r"\d+(?:[.,]\d+)*"

_SCALES = ((10**9, "tỷ"), (10**6, "triệu"), (10**3, THOUSAND))
_HALVES = {10**2: "trăm", **dict(_SCALES)}
_AFTER_TENS = {1: "{mốt|một}", 4: "{tư|bốn}", 5: "lăm"}
# Up to hundreds of "tỷ tỷ"; longer strings are not quantities.
_MAX_DIGITS = 21
_DOT_GROUPS = re.compile(r"([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?")
_COMMA_GROUPS = re.compile(r"([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?")
_DECIMAL = re.compile(r"(\d+)([.,])(\d+)")


def digit_by_digit(text: str) -> str:
    """The digits of a text, and the letters x that hide some of a phone's or a plate's."""
    return " ".join(DIGITS[int(sign)] if sign.isdecimal() else "ích" for sign in re.findall(r"[\dxX]", text))


def _below_hundred(value: int) -> str:
    tens, ones = divmod(value, 10)
    if not tens:
        return DIGITS[ones]
    if tens == 1:
        return {0: "mười", 5: "mười lăm"}.get(ones, f"mười {DIGITS[ones]}")
    return f"{DIGITS[tens]} {{mươi|}} {_AFTER_TENS.get(ones, DIGITS[ones])}" if ones else f"{DIGITS[tens]} mươi"


def _below_thousand(value: int, inner: bool) -> str:
    hundreds, rest = divmod(value, 100)
    if not hundreds and not inner:
        return _below_hundred(rest)
    head = f"{DIGITS[hundreds]} trăm" if hundreds else "{không trăm|}"
    if 0 < rest < 10:
        return f"{head} {{linh|lẻ}} {'{bốn|tư}' if rest == 4 else DIGITS[rest]}"
    return f"{head} {_below_hundred(rest)}" if rest else head


def in_full(value: int, inner: bool = False) -> str:
    """A number with no short forms. An `inner` one follows a larger scale, and so says its empty hundreds."""
    for scale, name in _SCALES:
        if value >= scale:
            count, rest = divmod(value, scale)
            return f"{in_full(count, inner)} {name}" + (f" {in_full(rest, inner=True)}" if rest else "")
    return _below_thousand(value, inner)


@lru_cache(VOCABULARY)
def cardinal(value: int) -> str:
    for scale, name in _HALVES.items():
        if scale < value < 10 * scale and value % scale == scale // 2:
            return either(in_full(value), f"{DIGITS[value // scale]} {name} rưỡi")
    if value in range(20, 100, 10):
        return f"{DIGITS[value // 10]} {{mươi|chục}}"
    return in_full(value)


def ordinal(value: int) -> str:
    return {1: "{nhất|một}", 2: "{hai|nhì}", 4: "{tư|bốn}"}.get(value) or cardinal(value)


def integer(digits: str) -> str:
    """A cardinal, unless a leading zero or its length shows it to be a string of digits."""
    if len(digits) > _MAX_DIGITS or (digits[0] == "0" and len(digits) > 1):
        return digit_by_digit(digits)
    return cardinal(int(digits))


def label(digits: str) -> str:
    """A number that names something, as in A320 or EM3985771."""
    if len(digits) < 3:
        return integer(digits)
    ways = (integer(digits), digit_by_digit(digits))
    return either(*ways) if len(digits) < 5 else ways[1]


def year(digits: str) -> str:
    """1975 is also `một chín bảy lăm`, and `bảy lăm`."""
    if len(digits) != 4 or not "1000" < digits < "2100":
        return integer(digits)
    century, rest = digit_by_digit(digits[:2]), integer(digits[2:])
    short = [rest] if "1930" <= digits < "2000" else []
    return either(in_full(int(digits)), f"{century} {rest}", *short, digit_by_digit(digits))


def _with_fraction(whole: str, fraction: str | None, point: str = "phẩy") -> str:
    said = integer(whole.replace(".", "").replace(",", ""))
    if not fraction:
        return said
    ways = (integer(fraction), digit_by_digit(fraction))
    tail = ways[1] if len(fraction) == 1 or len(fraction) > 3 else either(*(ways if len(fraction) == 2 else ways[::-1]))
    return f"{said} {point} {tail}"


def number(text: str, *, measured: bool = False, whole: bool = False) -> str:
    """Digits with dots and commas: grouped or decimal, in Vietnamese or English style, or else a list.

    The dot of a `measured` number is a decimal comma. In a `whole` one, `25,000` is grouped.
    """
    if text.isdecimal():
        return integer(text)
    if found := _DOT_GROUPS.fullmatch(text):
        return _with_fraction(*found.groups())
    decimal = _DECIMAL.fullmatch(text)
    if (found := _COMMA_GROUPS.fullmatch(text)) and (whole or not decimal):
        return _with_fraction(*found.groups())
    if decimal:
        point = "phẩy" if decimal[2] == "," else "{phẩy|chấm}" if measured else "{chấm|phẩy}"
        return _with_fraction(decimal[1], decimal[3], point)
    return ", ".join(" {chấm|} ".join(map(integer, part.split("."))) for part in text.split(","))


def magnitude(text: str) -> float:
    """Roughly the value of a `NUMBER`, to tell whether a range rises."""
    plain = text.replace(".", "") if _DOT_GROUPS.fullmatch(text) else text
    return float(plain.replace(",", ".") if _DECIMAL.fullmatch(plain) else re.sub(r"\D", "", plain))


def fraction(numerator: str, denominator: str) -> str:
    said = f"{number(numerator)} {{phần|trên}} {'{tư|bốn}' if denominator == '4' else number(denominator)}"
    return either(said, "một nửa", "nửa") if (numerator, denominator) == ("1", "2") else said
