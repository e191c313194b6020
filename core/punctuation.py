"""What a punctuator may do to a text: add capitals and `, . ? !` where it has none, and never change a word."""

import re
from itertools import pairwise

from phoasr.core.text import SPEAKER_CHANGE

# The mark before a word and the word's spelling. The last choice of a text is its final mark, with no word.
Choice = tuple[str, str]

SENTENCE_ENDS = (".", "?", "!")
MARKS = ("", ",", *SENTENCE_ENDS)

# A mark at a word's end, so that neither `3,5` nor `TP.HCM` counts.
_CLOSING_MARK = re.compile(r"""[,.?!…]["')\]]*(?:\s|$)""")
_ENDS_SENTENCE = re.compile(r"""[.?!]["')\]]*$""")
_FIRST_LETTER = re.compile(r"^(\W*)(\w)")
_WORD = re.compile(r"\w(?:.*\w)?%?")


def words_of(text: str) -> list[str]:
    return [word for word in text.split() if word != SPEAKER_CHANGE]


def has_case(text: str) -> bool:
    text = " ".join(words_of(text))
    return not text.isupper() and not text.islower() and not re.sub(r"^\W+", "", text)[:1].islower()


def has_marks(text: str) -> bool:
    return bool(_CLOSING_MARK.search(text))


def ends_sentence(word: str) -> bool:
    return bool(_ENDS_SENTENCE.search(word))


def bare(word: str) -> str:
    """A word without the marks around it, or nothing if it is only marks."""
    found = _WORD.search(word)
    return found[0] if found else ""


def choices_made(text: str) -> list[Choice]:
    """A punctuated text as choices. Colons and semicolons become commas, and other marks are left out."""
    made: list[Choice] = []
    mark = ""
    for word in words_of(text):
        spelling = bare(word)
        if spelling:
            made.append((mark if made else "", spelling))
            mark = ""
        after = word.rpartition(spelling)[2] if spelling else word
        marks = [found for found in after.replace(":", ",").replace(";", ",") if found in MARKS]
        mark = marks[-1] if marks else mark
    return [*made, (mark, "")]


def allowed_choices(text: str) -> list[list[Choice]]:
    """For each word, and then for the text's end, the pairs of a mark before it and a spelling that are allowed."""
    words, cased, marked = words_of(text), has_case(text), has_marks(text)
    if " ".join(words).isupper():
        words = [word.lower() for word in words]
    places = []
    for previous, word in zip(["", *words], words, strict=False):
        capital = _capitalised(word)
        # Only words without accents can be abbreviations.
        upper = word.upper() if word.isascii() and word.islower() and len(word) < 7 else word
        spellings = [word] if cased else [word, capital, upper]
        if not previous or ends_sentence(previous):
            spellings = [capital] if cased else [capital, upper if upper != word else capital]
        choices = [("", spelling) for spelling in spellings]
        if not marked and _takes_mark(previous):
            choices += [(",", spelling) for spelling in spellings[:2]] + [(mark, capital) for mark in SENTENCE_ENDS]
        places.append(list(dict.fromkeys(choices)))
    endings = SENTENCE_ENDS if not marked and _takes_mark(words[-1]) else ("",)
    return [*places, [(mark, "") for mark in endings]]


def marked_words(chosen: list[Choice]) -> list[str]:
    return [spelling + mark for (_, spelling), (mark, _) in pairwise(chosen)]


def written(text: str, chosen: list[Choice]) -> str:
    """`text` with the choices made."""
    words = iter(marked_words(chosen))
    return " ".join(word if word == SPEAKER_CHANGE else next(words) for word in text.split())


def _capitalised(word: str) -> str:
    """`iPhone` stays as it is, and so does `ß`, whose capital would be another spelling."""
    capital = _FIRST_LETTER.sub(lambda match: match[1] + match[2].upper(), word)
    return capital if word.islower() and capital.lower() == word else word


def _takes_mark(word: str) -> bool:
    return any(map(str.isalnum, word)) and word[-1] not in ":;-"
