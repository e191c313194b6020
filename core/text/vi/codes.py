"""Addresses, documents, plates and links, and the last resort that reads any string piece by piece."""

import re

from phoasr.core.text.choices import default_reading, either
from phoasr.core.text.vi import cues
from phoasr.core.text.vi.context import Spot, cue
from phoasr.core.text.vi.dates import YEAR
from phoasr.core.text.vi.letters import is_pronounceable, read_letters, read_place_initial, roman_value, spelled
from phoasr.core.text.vi.numbers import NUMBER, cardinal, digit_by_digit, integer, label, number, year
from phoasr.core.text.vi.syllables import is_syllable
from phoasr.core.text.vi.tables import CURRENCIES, SYMBOLS, UNITS

_LETTERS = r"[^\W\d_]"
_PIECES = re.compile(rf"{NUMBER}|(?:{_LETTERS}|[^\x00-\u02ff\u2000-\u2bff\d])+|.")
_DOCUMENT = re.compile(rf"(\d{{1,5}}[a-z]?)(?:/{YEAR})?(?:[/-]({_LETTERS}{{2,}}\d{{0,2}}(?:[/&.-]{_LETTERS}+\d?)*))?")
PLATE_SERIES = re.compile(r"([1-9]\d)-?([a-zđ]{1,2})(\d?)", re.IGNORECASE)
PLATE_NUMBER = re.compile(r"\d{3}\.[\dx]{2}|\d{4,5}")
_PLATE = re.compile(rf"{PLATE_SERIES.pattern}[-.]({PLATE_NUMBER.pattern})", re.IGNORECASE)
_HOUSE = re.compile(r"\d{1,4}(?:[a-z]|bis)?(?:/\d{1,3}[a-z]?)+", re.IGNORECASE)
_LINK = re.compile(
    r"(?:(?:https?|ftp)://|www\.).+|[\w.+-]+@[\w-]+\.[\w.-]+"
    r"|[a-z0-9.-]*\.(?:com|vn|net|org|edu|gov|info|io|ai|tv|me|co|uk|us|jp|app|dev|pdf|docx?|xlsx?|txt|exe)"
    r"(?:/.*)?",
    re.IGNORECASE,
)
_LINK_MARKS = {
    ".": "chấm",
    "/": "{gạch chéo|xuyệt|}",
    ":": "{hai chấm|}",
    "-": "{gạch ngang|gạch nối|}",
    "_": "gạch dưới",
    "?": "hỏi chấm",
    "#": "thăng",
}
_BETWEEN_NUMBERS = {"/": "{trên|}", ":": "{|chia|trên}", "*": "nhân", "^": "mũ", "~": "đến", "-": "{|đến}"}
# Beside digits other abbreviations are mere letters: VN254 is a flight.
_NUMBERED_ABBREVIATIONS = cue("ql, đt, tl, km, kp, tp, tk, hk, nđ, nq, qđ, qk, gđ, tw, tcn, scn, sn, sđt, clb, đh")
_PER = cue("người, đầu, năm, tháng, ngày")
_JOINING_MARKS = frozenset(".'\"()[]<>-")
_KEPT_MARKS = _JOINING_MARKS | frozenset(",;:!?")


def read_document(core: str, spot: Spot) -> str | None:
    """A legal document's number: 15/2020/NĐ-CP, 36-CT/TW."""
    if not (found := _DOCUMENT.fullmatch(core)):
        return None
    serial, issued, kind = found.groups()
    is_evident = kind and (issued or (kind[:2].isupper() and not kind.isalnum()))
    if not is_evident and not ((kind or issued) and spot.near(cues.DOCUMENT, 3, 0)):
        return None
    said = read_pieces(serial, spot) + (f" {{năm||trên}} {year(issued)}" if issued else "")
    if not kind:
        return said
    parts = re.findall(rf"{_LETTERS}+|\d+", kind)
    letters = " ".join(integer(part) if part.isdecimal() else spelled(part) for part in parts)
    words = " ".join(integer(part) if part.isdecimal() else read_letters(part, spot) for part in parts)
    return f"{said} {either(letters, words)}"


def plate_series(province: str, letters: str, digit: str) -> str:
    return f"{integer(province)} {spelled(letters)} {digit_by_digit(digit)}"


def plate_number(digits: str) -> str:
    return " {|chấm} ".join(map(digit_by_digit, digits.split(".")))


def read_plate(core: str, spot: Spot) -> str | None:
    found = _PLATE.fullmatch(core)
    return f"{plate_series(found[1], found[2], found[3])} {plate_number(found[4])}" if found else None


def read_house_number(core: str, spot: Spot) -> str | None:
    if not _HOUSE.fullmatch(core) or spot.before(cues.COUNTED):
        return None
    is_before_name = bool(spot.following) and spot.written(1).istitle() and spot.written(2).istitle()
    is_addressed = spot.after(cues.ADDRESS) and spot.previous not in ("tại", "ở")
    is_before_name = is_before_name and spot.previous in ("", "tại", "ở") and spot.start > 0
    is_on_street = not spot.after(cues.DATE) and spot.before(cues.STREET) and spot.previous not in cues.SHARE
    if not (is_addressed or is_on_street or is_before_name):
        return None
    return " {trên|xuyệt|sẹc|} ".join(read_pieces(part, spot) for part in core.split("/"))


def read_link(core: str, spot: Spot) -> str | None:
    """A web or mail address, or a file's name."""
    if not _LINK.fullmatch(core):
        return None
    said = []
    for piece in re.findall(rf"\d+|{_LETTERS}+|.", core.lower()):
        if piece.isdecimal():
            said.append(label(piece))
        elif piece.isalpha():
            said.append(piece if re.search("[^b-df-hj-np-tv-xz]", piece) else spelled(piece))
        else:
            said.append(_LINK_MARKS.get(piece) or read_symbol(piece, spot))
    return " ".join(said)


def read_symbol(symbol: str, spot: Spot) -> str:
    entry = SYMBOLS.find(symbol, spot, any_case=True)
    return entry.pattern if entry else ""


def read_pieces(core: str, spot: Spot) -> str:
    """Numbers, runs of letters and symbols, each on its own. Words with only punctuation between them stay joined."""
    pieces = _PIECES.findall(core)
    around = ["", "", *pieces, "", ""]
    said = [_read_piece(*around[index : index + 5], spot=spot) for index in range(len(pieces))]
    if [*map(default_reading, said)] == pieces:
        return core
    return re.sub(" (?=[,;:!?])", "", " ".join(piece for piece in said if piece not in _JOINING_MARKS))


def _read_piece(far_left: str, left: str, piece: str, right: str, far_right: str, *, spot: Spot) -> str:
    if piece[0].isdecimal():
        if not piece.isdecimal():
            return number(piece)
        return year(piece) if re.fullmatch(r"(?:19|20)\d\d", piece) else label(piece)
    if piece in ("<", ">") and (left.isalpha() or right.isalpha() or right == "/"):  # <noise>
        return piece
    if len(piece) == 1 and piece.lower() in SYMBOLS and not (left.isdecimal() and piece in _BETWEEN_NUMBERS):
        return read_symbol(piece, spot)
    if piece[0].isalpha() or piece[0] > "\u2bff":
        return _read_run(piece, left + far_left[:1], right, far_right, spot)
    if left[-1:].isdecimal() and right[:1].isdecimal() and piece in _BETWEEN_NUMBERS:
        return _BETWEEN_NUMBERS[piece]
    if piece == "/" and left and right:
        return "{trên|một}" if right in UNITS or right in _PER else "{|hoặc|trên}"
    return piece if piece in _KEPT_MARKS else ""


def _read_run(letters: str, left: str, right: str, far_right: str, spot: Spot) -> str:
    if right == "." and not left and (place := read_place_initial(letters, far_right, spot)):
        return place
    if left.startswith("'") and len(letters) <= 2:  # the end of McDonald's
        return letters
    if right == "'" and len(letters) == 1:  # the start of H'Mông and O'Neill
        return letters
    if len(letters) > 2 and (name := CURRENCIES.find(letters, spot, any_case=False)) and not is_pronounceable(letters):
        return name.pattern
    in_code = left[:1].isdecimal() or right[:1].isdecimal() or (right == "-" and far_right[:1].isdecimal())
    if not in_code and len(letters) > 1 and not letters.strip("IVX") and (value := roman_value(letters)):
        return letters if is_syllable(letters) and spot.shouted else cardinal(value)
    if (
        in_code
        and len(letters) <= 3
        and letters.lower() not in _NUMBERED_ABBREVIATIONS
        and not is_pronounceable(letters)
    ):
        return spelled(letters)
    return read_letters(letters, spot, in_code=in_code)
