"""A text's forms: tidy, spoken, plain, and with its numbers in digits."""

import re
from functools import cache, lru_cache
from itertools import repeat
from typing import NamedTuple

from phoasr.core.text.characters import VOCABULARY, all_bare_words, is_said, nfc, peel
from phoasr.core.text.choices import default_reading, readings
from phoasr.core.text.english import English
from phoasr.core.text.language import Language, Rewrite, Said
from phoasr.core.text.lexicon import Lexicon
from phoasr.core.text.tidying import tidy_characters, tidy_layout
from phoasr.core.text.vi import Vietnamese

# A language gets rules of its own by a subclass and a line here.
_LANGUAGES: dict[str, type[Language]] = {"vi": Vietnamese, "en": English}
_SENTENCE_MARKS = ".,;:!?"


class Expansion(NamedTuple):
    """A written word and the ways to say it, the default first. What is not said has the empty reading."""

    written: str
    readings: tuple[str, ...]


@cache
def rules(language: str) -> Language:
    """The rules for a code such as `vi` or `en-US`."""
    code = re.split("[-_]", language.lower())[0]
    return _LANGUAGES.get(code, Language)(code)


def tidy(text: str, language: str = "vi", tone_style: str = "hòa") -> str:
    """NFC, one tone placement, and plain quotes, dashes, letters and spaces. No word changes."""
    return rules(language).respell(tidy_layout(text, latin=rules(language).is_latin), tone_style)


def unspeakable(text: str, language: str) -> str | None:
    """Why a tidy text cannot be what somebody said, if so."""
    return rules(language).unspeakable(text)


def tone_variants(word: str, language: str) -> list[str]:
    """The syllables that differ from this one only in tone."""
    return rules(language).tone_variants(word)


def in_english_letters(word: str, language: str) -> str:
    """A lower-case word without accents, spelled so that a model trained on English can find it."""
    return rules(language).in_english_letters(word)


def _read(text: str, language: str, lexicon: Lexicon | None) -> tuple[list[str], list[Said]]:
    words = nfc(text).split()
    said = [*rules(language).read(words)]
    return words, [*said, *lexicon.read(words, rules(language))] if lexicon else said


def _punctuated(said: Said, reading: str) -> str:
    return f"{said.opening}{reading}{said.closing}"


def spoken_parts(text: str, language: str, lexicon: Lexicon | None = None) -> list[str]:
    """The default reading of each written word, with its punctuation."""
    words, all_said = _read(text, language, lexicon)
    for said in all_said:
        words[said.position] = _punctuated(said, default_reading(said.pattern))
    return words


def join_parts(written: list[str], spoken: list[str]) -> str:
    """A text of `spoken_parts`. The comma of `20 000,` joins the word before, as its own word is silent."""
    pieces = []
    for word, part in zip(written, spoken, strict=True):
        if part:
            is_left_over = part != word and not is_said(part) and part == peel(word)[2]
            pieces.append(part if is_left_over else " " + part)
    return "".join(pieces).lstrip()


def normalize(text: str, language: str = "vi", *, transliterate: bool = False, lexicon: Lexicon | None = None) -> str:
    """The text as it is said. Plain words, case and punctuation stay."""
    spoken = join_parts(text.split(), spoken_parts(text, language, lexicon))
    return rules(language).loanwords(spoken) if transliterate else spoken


def expand_words(
    text: str, language: str = "vi", *, transliterate: bool = False, lexicon: Lexicon | None = None
) -> list[Expansion]:
    """The ways to say each word of `text.split()`. A loanword's local reading is first with `transliterate`."""
    words, all_said = _read(text, language, lexicon)
    ways = [[word] for word in words]
    for said in all_said:
        ways[said.position] = [_punctuated(said, reading) for reading in readings(said.pattern)]
    expansions = []
    for written, spoken in zip(text.split(), ways, strict=True):
        spoken = [reading if is_said(reading) else "" for reading in spoken]
        local = rules(language).loanwords(spoken[0])
        ordered = [local, *spoken] if transliterate else [*spoken, local]
        expansions.append(Expansion(written, tuple(dict.fromkeys(ordered))))
    return expansions


@lru_cache(VOCABULARY)
def _folded(word: str, language: str) -> str:
    return rules(language).respell(tidy_characters(word).lower(), "hòa")


def plain_words(text: str, language: str) -> list[str]:
    """Lower case, one tone placement and no punctuation. Marks and digits stay."""
    return all_bare_words(map(_folded, text.split(), repeat(language)))


def read_unpunctuated(text: str, language: str, *, cased: bool = False) -> tuple[list[str], list[Said]]:
    """The default readings and the patterns of a text without sentence punctuation, in lower case unless `cased`."""
    tidied = tidy_characters(text) if cased else " ".join(map(_folded, text.split(), repeat(language)))
    words: list[str] = []
    paused = False
    for written in tidied.split():
        if word := written.rstrip(_SENTENCE_MARKS):
            if paused and word[0].isdecimal() and words and words[-1][-1].isdecimal():
                words[-1] += ","  # or `100, 200` would become one number
            words.append(word)
        paused = word != written
    all_said = [*rules(language).read(words)]
    for said in all_said:
        words[said.position] = default_reading(said.pattern).lower()
    return words, all_said


def spoken_words(text: str, language: str) -> list[str]:
    """The plain words of the spoken form, the same whatever the text's case, punctuation and tone placement."""
    return all_bare_words(read_unpunctuated(text, language)[0])


def comparable_words(text: str, language: str) -> list[str]:
    """`spoken_words` with one variant for each way to say a number, for counting errors."""
    return rules(language).unify(spoken_words(text, language))


def numbers_in_digits(text: str, language: str) -> list[Rewrite]:
    """The numbers in words that writing has in digits, provided that the text then reads back as the same words."""
    rewrites = rules(language).find_numbers(text.split())
    if rewrites and comparable_words(with_rewrites(text, rewrites), language) != comparable_words(text, language):
        return []
    return rewrites


def with_rewrites(text: str, rewrites: list[Rewrite]) -> str:
    words = text.split()
    for start, end, written in reversed(rewrites):
        words[start:end] = [written]
    return " ".join(words) if rewrites else text


def write_numbers(text: str, language: str) -> str:
    """The text with digits for its years, dates, amounts and measures. Only Vietnamese has rules for this."""
    return with_rewrites(text, numbers_in_digits(text, language))
