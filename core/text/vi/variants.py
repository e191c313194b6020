"""One variant for each way to say a number, so that `hai ngàn lẻ tư` and `2004` count as the same words.

`lăm` stays apart from `năm`: `hai mươi năm` is twenty years.
"""

import re
from collections.abc import Callable
from itertools import pairwise

from phoasr.core.text.choices import default_reading
from phoasr.core.text.vi import cues
from phoasr.core.text.vi.numbers import DIGIT_VALUES, DIGITS, in_full

_SAME = {"ngàn": "nghìn", "bẩy": "bảy", "mồng": "mùng", "hẹc": "héc"}
_DIGIT = f"(?:{'|'.join(DIGITS)})"
_TENS = f"(?:{'|'.join(DIGITS[2:])})"
_SCALE = "(?:nghìn|triệu|tỷ)"
_ONES = "(?:một|hai|ba|bốn|sáu|bảy|tám|chín)"
_NUMBER_GOES_ON = f"(?!(?:{_DIGIT}|mươi|mười|trăm|{_SCALE}) )"
_BELOW_SIXTY = f"(?:(?:mười|{_TENS} mươi)(?: {_DIGIT}| lăm)?|{_DIGIT})"
_HALVES = {"trăm": "năm mươi", "nghìn": "năm trăm", "triệu": "năm trăm nghìn", "tỷ": "năm trăm triệu", "giờ": "ba mươi"}
# A text needs two of these in a row for any rewrite to apply.
_INVOLVED = cues.NUMBER_WORD | {
    *[
        "không",
        "linh",
        "lẻ",
        "nhăm",
        "rưỡi",
        "phẩy",
        "giờ",
        "phút",
        "mùng",
        "tháng",
        "giêng",
        "thứ",
        "phần",
        "hạng",
        "xen",
        "ti",
    ]
}


def _in_full(digits: str) -> str:
    return default_reading(in_full(int("".join(str(DIGIT_VALUES[word]) for word in digits.split()))))


def _after_no_digit(found: re.Match[str], rewritten: str) -> str:
    """Digits in a longer string, such as a phone number, stay as they are."""
    before = found.string[max(0, found.start() - 8) : found.start()].split()[-1:]
    return found[0] if before and before[0] in DIGITS and before[0] != "năm" else f" {rewritten}"


_REWRITES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (" xen ti", " xăng ti"),
    (" tháng giêng", " tháng một"),
    (f" mùng(?= {_DIGIT} | mười )", ""),
    (f" ({_DIGIT}|mười|mươi|mốt|tư|lăm|trăm|nghìn|triệu) tỉ", r" \1 tỷ"),
    (f" (trăm|{_SCALE}) lẻ", r" \1 linh"),
    (f" ({_TENS}|mươi|mười) nhăm", r" \1 lăm"),
    (f" ({_TENS}) chục", r" \1 mươi"),
    (" một chục", " mười"),
    (f" (trăm|giờ|{_SCALE}) rưỡi", lambda found: f" {found[1]} {_HALVES[found[1]]}"),
    (
        f" ((?:một chín|hai không) {_DIGIT} (?:{_DIGIT}|mốt|tư|lăm))(?= {_NUMBER_GOES_ON})",
        lambda found: _after_no_digit(found, _in_full(found[1])),
    ),
    (f" phẩy ((?!không){_DIGIT} {_DIGIT})(?! (?:{_DIGIT}|mươi|trăm) )", lambda found: f" phẩy {_in_full(found[1])}"),
    (f" ({_TENS}) (mốt|tư|lăm)", r" \1 mươi \2"),
    (f" (trăm|nghìn|ngày|giờ|hai không|một chín) ({_TENS}) ({_ONES})(?= {_NUMBER_GOES_ON})", r" \1 \2 mươi \3"),
    (f" năm hai không(?= mười | {_TENS} mươi )", " năm hai nghìn"),
    (f" năm một chín(?= mười | {_TENS} mươi )", " năm một nghìn chín trăm"),
    (" mươi mốt", " mươi một"),
    (" (mươi|linh|tháng|thứ|phần|hạng) tư", r" \1 bốn"),
    (f" ({_SCALE})(?= linh | mười | {_TENS} mươi )", r" \1 không trăm"),
    (f" (tỷ|triệu)(?= {_DIGIT} (?:triệu|nghìn) )", r" \1 không trăm linh"),
    (f" giờ ({_BELOW_SIXTY}) phút", r" giờ \1"),
]
_COMPILED = [(re.compile(f"{pattern}(?= )"), replacement) for pattern, replacement in _REWRITES]


def unify(words: list[str]) -> list[str]:
    words = [*map(_SAME.get, words, words)]
    if not any(map(all, pairwise(map(_INVOLVED.__contains__, words)))):
        return words
    text = f" {' '.join(words)} "
    for pattern, replacement in _COMPILED:
        text = pattern.sub(replacement, text)
    return text.split()
