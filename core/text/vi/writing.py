"""Finds numbers in words that Vietnamese writing has in digits. Where there is doubt, the words stay."""

from collections.abc import Iterator
from itertools import takewhile

from phoasr.core.text.characters import peel
from phoasr.core.text.choices import default_reading
from phoasr.core.text.language import Rewrite
from phoasr.core.text.vi import cues
from phoasr.core.text.vi.context import Spot, cue, fold
from phoasr.core.text.vi.numbers import DIGIT_VALUES, DIGITS, in_full
from phoasr.core.text.vi.variants import unify

_SCALES = {"nghìn": 10**3, "ngàn": 10**3, "triệu": 10**6, "tỷ": 10**9, "tỉ": 10**9}
_PARTS = frozenset(
    (*DIGIT_VALUES, *_SCALES, "mười", "mươi", "trăm", "linh", "lẻ", "phẩy", "chục", "vạn", "rưỡi", "mấy")
)
# No number starts with these: `tư vấn`, `không phải`, `linh hồn`.
_STARTS = frozenset((*DIGITS[1:], "bẩy", "mười"))
_MAX_WORDS = 40

# Words that only begin like a part of a number.
_OTHER_WORDS = cue("""
    triệu chứng, triệu phú, triệu tập, triệu hồi, tỷ lệ, tỉ lệ, tỷ số, tỉ số, tỷ phú, tỉ phú, tỷ giá, tỉ giá, tỷ trọng,
    tỉ trọng, tỉ mỉ, tư vấn, tư nhân, tư liệu, tư thế, tư tưởng, tư duy, tư cách, tư pháp, linh kiện, linh hồn,
    linh mục, linh vật, một cách, một số, một mình, một chút, một ít, một vài, một nửa, ba mẹ, ba má, ba lô, chín chắn
""")
_VAGUE = cue("vài, mấy, dăm, hàng, hằng, muôn, đôi, trăm, nghìn, ngàn, vạn, chục, mươi, phẩy, chấm")
_IDIOMS = cue("""
    sáu kế, sáu chước, sáu phố phường, bến nước, một đêm, chưa phải, bẻ gãy, cũng ừ, cũng gật, mươi tết, vòng quanh co
""")
_MEASURES = cue("""
    phần trăm, ki lô, kí lô, ký lô, xăng ti, xen ti, mi li, héc ta, mét, cây số, lít, tấn, gam, độ c, độ xê, đô la, usd,
    km, kg, cm, tuổi, phút, giây
""")
_NOT_MEASURES = cue(
    "tấn công, tuổi thơ, tuổi trẻ, tuổi già, tuổi tác, tuổi mới, phút giây, giây phút, phút chốc, gam màu"
)
_EXACT_MEASURES = cue("phần trăm, ki lô, kí lô, xăng ti, xen ti, mi li, héc ta, độ c, đô la, usd, km, kg, cm")
_NUMBERED = cue("quận, quốc lộ")
_AFTER_YEARS = cue("trước, sau, qua, nay, nữa, rồi, về, lịch sử, văn hiến, tù")
_EACH = cues.NUMBER_WORD | cue("mỗi, hàng, hằng, các, những, nửa, cả")


def find_numbers(words: list[str]) -> Iterator[Rewrite]:
    folded = [*map(fold, words)]
    end = 0
    for start, word in enumerate(folded):
        if start >= end and (word in _STARTS or word == "không" or (word == "tư" and folded[start - 1] == "tháng")):
            end = _run_end(words, folded, start)
            run = folded[start:end]
            if not (rewrites := [*_rewrite_run(run, Spot(words, start, end))]) and word == "không" and len(run) < 7:
                end = start + 1  # the word for "not"
            yield from rewrites


def _run_end(words: list[str], folded: list[str], start: int) -> int:
    """The end of the number words from `start` on, which no punctuation divides."""
    end = start + 1
    while end < len(words) and folded[end] in _PARTS and not (peel(words[end - 1])[2] or peel(words[end])[0]):
        if " ".join(folded[end : end + 2]) in _OTHER_WORDS:
            break
        end += 1
    return end


def _rewrite_run(run: list[str], spot: Spot) -> Iterator[Rewrite]:
    is_vague = spot.previous in _VAGUE and spot.earlier(2) != ["phần", "trăm"]
    if len(run) > _MAX_WORDS or is_vague or _is_name(spot) or _may_end_otherwise(run, spot):
        return
    if run[0] == "không" and len(run) in (10, 11) and all(word in DIGITS for word in run):
        yield _rewrite(spot, "".join(str(DIGIT_VALUES[word]) for word in run))
        return
    is_question = run[-1] == "không" and len(run) > 1 and "phẩy" not in run
    is_rate = run[-1] == "một" and "".join(run[-2:-1]) in _SCALES and spot.before(cues.COUNTED)
    if is_question or is_rate:  # có hai mươi không, năm mươi nghìn một ký
        run, spot = run[:-1], _part(spot, 0, len(run) - 1)
    if found := [*_rewrite_year(run, spot)]:
        yield from found
    elif written := _in_digits(run, spot):
        yield from _rewrite_amount(written, spot)
    elif len(run) > 1 and run[-1] == "năm":
        yield from _rewrite_years_long(run[:-1], spot)


def _part(spot: Spot, start: int, end: int) -> Spot:
    return Spot(spot.words, spot.start + start, spot.start + end)


def _may_end_otherwise(run: list[str], spot: Spot) -> bool:
    """`hai mươi tư vấn viên` and `hai mươi một lần` may hold twenty, or more."""
    if run[-2:] == ["mươi", "một"]:
        return spot.before(cues.COUNTED - {"tuổi", "giờ", "phần trăm"})
    return run[-1] in ("mươi", "mười") and spot.following in DIGIT_VALUES


def _is_name(spot: Spot) -> bool:
    """Hai Bà Trưng and Nguyễn Văn Mười, but not the capital that opens a sentence."""
    words = [peel(word)[1] for word in spot.words[spot.start : spot.end]]
    is_inside = bool(spot.previous) and spot.written(-1).isalpha()
    return any(word.istitle() for word in (words if is_inside else words[1:]))


def _rewrite(spot: Spot, written: str) -> Rewrite:
    return Rewrite(spot.start, spot.end, peel(spot.words[spot.start])[0] + written + peel(spot.words[spot.end - 1])[2])


def _value(run: list[str]) -> int | None:
    """The number that these words say, if they say exactly one."""
    if "rưỡi" in run or "chục" in run or (run[1:] == ["tư"] and run[0] in DIGITS):  # Ba Tư is Persia
        return None
    said, total, group = unify(run), 0, 0
    for word in said:
        if word in _SCALES:
            smaller = total % _SCALES[word]
            total, group = total - smaller + (smaller + group) * _SCALES[word], 0
        elif word in ("mươi", "trăm"):
            group += group % 10 * (9 if word == "mươi" else 99)
        else:
            group += 10 if word == "mười" else DIGIT_VALUES.get(word, 0)
    total += group
    return total if total < 10**15 and unify(default_reading(in_full(total)).split()) == said else None


def _month(run: list[str]) -> int | None:
    value = 4 if run == ["tư"] else _value(run)
    return value if value and value <= 12 else None


def _rewrite_year(run: list[str], spot: Spot) -> Iterator[Rewrite]:
    """`năm hai nghìn mười`, with the month that may stand before it in the same run."""
    for index, word in enumerate(run[:3]):
        rest = run[index + 1 :]
        if word != "năm" or not (value := _value(rest)) or not _is_after_year_word(rest, value, spot):
            continue
        if index:
            if not ((month := _month(run[:index])) and 1000 < value < 2100):
                continue
            if spot.previous == "tháng":
                yield _rewrite(_part(spot, 0, index), str(month))
        yield _rewrite(_part(spot, index + 1, len(run)), _year_or_amount(value, spot))
        return


def _is_after_year_word(run: list[str], value: int, spot: Spot) -> bool:
    """Whether a `năm` before this number is no five, as it is in `năm sáu mươi người` and `năm hai nghìn đồng`."""
    if 1000 < value < 2100:
        return value != 2000 or not spot.before(cues.CURRENCY | {"người"})
    if not 10 < value < 1000:
        return False
    return spot.following == "tuổi" or len(run) > 3 or run[0] not in ("ba", "sáu", "bảy", "mười")


def _year_or_amount(value: int, spot: Spot) -> str:
    is_amount = spot.before(cues.COUNTED) and spot.previous != "tháng"
    return str(value) if 1000 < value < 2100 and not is_amount else _grouped(value)


def _rewrite_years_long(run: list[str], spot: Spot) -> Iterator[Rewrite]:
    """`hai mươi năm`, unless the last word may be a five; and the month in `tháng ba năm nay`."""
    number = _part(spot, 0, len(run))
    if spot.previous == "tháng" and (month := _month(run)):
        if spot.following in ("nay", "ngoái") or spot.following.isdecimal() or _follows_day(spot):
            yield _rewrite(number, str(month))
    elif (value := _value(run)) and value > 10:
        is_clear = value % 10 or spot.before(_AFTER_YEARS) or spot.previous in ("gần", "hơn", "suốt")
        if (is_clear or value < 100) and not spot.before(cues.COUNTED):
            yield _rewrite(number, _grouped(value))


def _follows_day(spot: Spot) -> bool:
    """Whether `ngày` and a number stand before the `tháng` before this place."""
    before = spot.earlier(6)[-2::-1]
    count = len([*takewhile(lambda word: word in _PARTS or word.isdecimal(), before)])
    return count > 0 and ((count > 1 and before[0] != "năm") or "".join(before[count : count + 1]) in cues.DAY)


def _grouped(value: int) -> str:
    return f"{value:,}".replace(",", ".")


def _in_digits(run: list[str], spot: Spot) -> list[str] | None:
    """The digits of a run, and any scale words that stay after them: `25 triệu`, `3.000 tỷ`."""
    scales = [run[-1]] if run[-1] in ("triệu", "tỷ", "tỉ") and len(run) > 1 else []
    if "phẩy" in run:
        scales = [*takewhile(_SCALES.__contains__, run[::-1])][::-1]
        point = run.index("phẩy")
        whole, decimals = _value(run[:point]), run[point + 1 : len(run) - len(scales)]
        if whole is None or not decimals or (decimals[1:] and decimals[-1] == "năm" and not spot.before(cues.COUNTED)):
            return None
        digits = "".join(str(DIGIT_VALUES[word]) for word in decimals) if {*decimals} <= {*DIGITS} else _value(decimals)
        return [f"{_grouped(whole)},{digits}", *scales] if digits else None
    value = 4 if run == ["tư"] else _value(run)
    if not value or not (scales or value > 10 or _is_small_in_digits(value, spot)):
        return None
    if scales and (count := _value(run[:-1])) and count * _SCALES[scales[0]] == value:
        return [_grouped(count), *scales] if count > 1 or spot.before(cues.CURRENCY) else None
    if spot.previous == "tháng" and value < 13 and spot.before(cues.COUNTED):  # tháng mười, một chiếc lá
        return None
    return [_year_or_amount(value, spot) if value % 100 else _grouped(value)]


def _is_small_in_digits(value: int, spot: Spot) -> bool:
    """Up to ten, only dates, times of day, measures and numbered places have digits."""
    if spot.previous == "tháng":
        return _follows_day(spot)
    if spot.previous in cues.DAY:
        later = spot.later(2)
        return later[:1] == ["tháng"] and "".join(later[1:]) in _STARTS | {"tư", "giêng", "chạp"}
    if spot.following == "giờ":
        hour = Spot(spot.words, spot.start, spot.end + 1)
        return spot.previous == "lúc" or hour.before(cues.DAY_PART - {"nay", "qua", "hôm"}) or _has_minutes(hour)
    if spot.after(_NUMBERED):
        return not spot.before(cues.COUNTED) and _EACH.isdisjoint(spot.earlier(2))
    is_everyday = value == 1 or (value == 5 and spot.following == "tuổi")  # một phút, năm tuổi
    is_measure = spot.before(_EXACT_MEASURES if is_everyday else _MEASURES)
    return is_measure and not spot.before(_NOT_MEASURES) and spot.previous not in ("thứ", "phần")


def _has_minutes(hour: Spot) -> bool:
    later = hour.later(4)
    return "phút" in later[1:] and _value(later[: later.index("phút")]) is not None


def _rewrite_amount(written: list[str], spot: Spot) -> Iterator[Rewrite]:
    length = spot.end - spot.start
    if any(_part(spot, 0, end).before(_IDIOMS) for end in (length - 1, length)) or _is_half_a_range(spot):
        return
    digits, *scales = written
    if not scales and spot.later(2) == ["phần", "trăm"]:
        yield _rewrite(_part(spot, 0, length + 2), digits + "%")
    else:
        yield _rewrite(_part(spot, 0, length - len(scales)), digits)


def _is_half_a_range(spot: Spot) -> bool:
    """`hai đến ba trăm` is 200 to 300, and `hai đến 300` would not be."""
    before = spot.earlier(3)
    is_joined = len(before) > 1 and before[-1] in ("đến", "tới", "hoặc", "hay") and before[-2] in _STARTS - {"mười"}
    return is_joined and (len(before) < 3 or before[0] not in _PARTS | {"tháng"})
