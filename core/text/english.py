"""English: years, ordinals, money, times and titles on top of num2words."""

import re
from collections.abc import Iterator

from phoasr.core.text.characters import PLAIN_NUMERALS, VULGAR_FRACTION, peel
from phoasr.core.text.choices import either
from phoasr.core.text.language import Language, Said

_TITLES = {
    "mr": "mister",
    "mrs": "missus",
    "dr": "{doctor|drive}",
    "st": "{saint|street}",
    "prof": "professor",
    "mt": "mount",
    "vs": "versus",
}
_WORDS = _TITLES | {
    "jr": "junior",
    "etc": "et cetera",
    "e.g": "{for example|e g}",
    "i.e": "{that is|i e}",
    "&": "and",
    "+": "plus",
    "=": "equals",
    "@": "at",
    "%": "percent",
}
_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
_UNITS = {
    "km": "kilometer",
    "cm": "centimeter",
    "mm": "millimeter",
    "kg": "kilogram",
    "mg": "milligram",
    "ml": "milliliter",
    "lb": "pound",
    "lbs": "pound",
    "oz": "ounce",
    "ft": "foot",
    "km²": "square kilometer",
    "m²": "square meter",
    "gb": "gigabyte",
    "mb": "megabyte",
    "°": "degree",
    "°c": "degree Celsius",
    "°f": "degree Fahrenheit",
    "mph": "mile per hour",
    "km/h": "kilometer per hour",
}
_PLURALS = {"penny": "pence", "foot": "feet"}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
_SCALE_WORDS = ("thousand", "million", "billion", "trillion")
_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]

_AMOUNT = r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d{1,9})?|\d{1,15}(?:\.\d{1,9})?"
_MONEY = re.compile(rf"(?:us)?([$£€])({_AMOUNT})(k|m|bn?)?")
_MEASURE = re.compile(rf"({_AMOUNT})(\D{{1,4}})")
_ORDINAL = re.compile(r"(\d{1,9})(?:st|nd|rd|th)")
_DECADE = re.compile(r"(\d\d\d0|[1-9]0)'?s")
_CLOCK = re.compile(r"([01]?\d|2[0-4]):([0-5]\d)([ap]m)?")
_RANGE = re.compile(r"([$£€]?\d[\d.,]{0,20})[-–]([$£€]?\d[^-–]{0,20})")
_FRACTION = re.compile(r"([1-9])/([2-9]|10)")

_BEFORE_AND = frozenset(("hundred", *_SCALE_WORDS))
_SMALL = re.compile(r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+(?:teen|ty)")


def _counted(name: str, amount: str) -> str:
    noun, _, rest = name.partition(" ")
    return name if amount == "1" else f"{_PLURALS.get(noun, noun + 's')} {rest}"


class English(Language):
    def read(self, words: list[str]) -> Iterator[Said]:
        cores = ["", *(peel(word)[1].lower() for word in words), ""]
        for position, word in enumerate(words):
            previous, core, following = cores[position : position + 3]
            if pattern := self._read_word(core, previous, following):
                opening, _, closing = peel(word)
                is_title = core in _TITLES and following
                yield Said(position, opening, pattern, closing.removeprefix(".") if is_title else closing)

    def _read_word(self, core: str, previous: str, following: str) -> str | None:
        if core in _SCALE_WORDS and (price := _MONEY.fullmatch(previous)):
            return f"{core} {_CURRENCIES[price[1]][0]}s"
        if core in _UNITS and previous[-1:].isdecimal():
            return _counted(_UNITS[core], previous)
        if core in _WORDS or not re.search(r"\d", core.translate(PLAIN_NUMERALS)):
            return _WORDS.get(core)
        if found := VULGAR_FRACTION.fullmatch(core):
            whole = f"{self.read_number(found[1])} and" if found[1] else ""
            return f"{whole} {self._read_figure(found[2].translate(PLAIN_NUMERALS), '', '')} {found[3]}"
        if found := _RANGE.fullmatch(core):
            return f"{self._read_figure(found[1], '', '')} {{to|}} {self._read_figure(found[2], '', following)}"
        if core[0] in "-−#" and core[1:2].isdecimal():
            return f"{'number' if core[0] == '#' else '{minus|negative}'} {self._read_figure(core[1:], '', following)}"
        return self._read_figure(core, previous, following)

    def _read_figure(self, core: str, previous: str, following: str) -> str:
        if found := _MONEY.fullmatch(core):
            return self._money(found[1], found[2], found[3], following)
        if found := _ORDINAL.fullmatch(core):
            return self._say(int(found[1]), "ordinal")
        if found := _DECADE.fullmatch(core):
            return re.sub("ys$", "ies", self._say(int(found[1]), "year") + "s")
        if found := _CLOCK.fullmatch(core):
            minutes = "{o'clock|}" if found[2] == "00" else self._pair(found[2])
            return f"{self._say(int(found[1]))} {minutes} {found[3] or ''}"
        if found := _FRACTION.fullmatch(core):
            part = {"2": "half", "4": "quarter"}.get(found[2]) or self._say(int(found[2]), "ordinal")
            return f"{{one|a}} {part}" if found[1] == "1" else f"{self._say(int(found[1]))} {part}s"
        if (found := _MEASURE.fullmatch(core)) and found[2] in _UNITS:
            return f"{self.read_number(found[1])} {_counted(_UNITS[found[2]], found[1])}"
        if re.fullmatch(r"1[1-9]\d\d|20\d\d", core):
            return either(
                self._say(int(core), "year"),
                self.read_number(core),
                f"{self._say(int(core[:2]))} {self._pair(core[2:])}",
            )
        if previous in _MONTHS and re.fullmatch(r"[1-9]|[12]\d|3[01]", core):
            return either(self._say(int(core), "ordinal"), self._say(int(core)))
        return self.read_numbers(core)

    def _say(self, value: int, kind: str = "cardinal") -> str:
        return self.in_words(value, kind) or ""

    def _pair(self, digits: str) -> str:
        """The last two digits of a year or a time."""
        return "hundred" if digits == "00" else f"{'oh' if digits[0] == '0' else ''} {self._say(int(digits))}"

    def _money(self, sign: str, amount: str, scale: str | None, following: str) -> str:
        major, minor = _CURRENCIES[sign]
        if following in _SCALE_WORDS:
            return self.read_number(amount)
        whole, _, cents = amount.partition(".")
        if scale or len(cents) not in (0, 2):
            return f"{self.read_number(amount)} {_SCALES.get(scale or '', '')} {major}s"
        said = f"{self.read_number(whole)} {_counted(major, whole)}"
        if not cents.strip("0"):
            return said
        count = self._say(int(cents))
        change = f"{count} {_counted(minor, cents.lstrip('0'))}"
        return (
            either(f"{said} {{and|}} {change}", f"{said} {count}", f"{self.read_number(whole)} {count}")
            if int(whole[0])
            else change
        )

    def read_number(self, text: str) -> str:
        whole, point, decimals = text.partition(".")
        if point and decimals.isdecimal():  # num2words drops the last zero of 2.50
            digits = " ".join(self._say(int(digit)) for digit in decimals)
            return f"{self.read_number(whole)} point {digits}".replace("zero", "{zero|oh}")
        said = super().read_number(text).replace(" and ", " {and|} ")
        return re.sub("^one (?=hundred|thousand|million)", "{one|a} ", said)

    def unify(self, words: list[str]) -> list[str]:
        """`a hundred and five` is `one hundred five`."""
        around = ["", *words, ""]
        return [
            "one" if word == "a" and following in _BEFORE_AND else word
            for previous, word, following in zip(around, words, around[2:], strict=False)
            if not (word == "and" and previous in _BEFORE_AND and _SMALL.fullmatch(following))
        ]
