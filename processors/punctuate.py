"""The `punctuate` step: capitals and `, . ? !` for text that lacks them."""

import re
from typing import ClassVar

import pyarrow as pa

from phoasr.core.rows import COLUMNS, Row
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.processors.listening import ListeningStep, clips_by_language

_SENTENCE_ENDS = (".", "?", "!")
# A mark at a word's end, so that neither `3,5` nor `TP.HCM` counts.
_CLOSING_MARK = re.compile(r"""[,.?!…]["')\]]*(?:\s|$)""")
_ENDS_SENTENCE = re.compile(r"""[.?!]["')\]]*$""")
_FIRST_LETTER = re.compile(r"^(\W*)(\w)")


class Punctuate(ListeningStep):
    """Give text the capitals and the marks `, . ? !` that Whisper hears in its clip, never changing a word.

    Text that has capitals keeps them, text that has marks gets no more, and text in capitals only counts as having none.
    """

    name: ClassVar[str] = "punctuate"
    writes: ClassVar[dict[str, pa.DataType]] = {"text": COLUMNS["text"]}

    def wants(self, row: Row) -> bool:
        return bool(_words(row["text"] or "")) and not (_has_case(row["text"]) and _has_marks(row["text"]))

    def process(self, rows: list[Row]) -> None:
        from phoasr.core.models.whisper import load_whisper
        from phoasr.core.models.whisper_punctuation import punctuate

        for language, own, clips in clips_by_language(self.name, rows):
            places = [_choices(row["text"]) for row in own]
            found = punctuate(load_whisper(self.model), clips, places, language, self.window_is_short)
            for row, chosen in zip(own, found, strict=True):
                row["text"] = _written(row["text"], chosen)


def _words(text: str) -> list[str]:
    return [word for word in text.split() if word != SPEAKER_CHANGE]


def _has_case(text: str) -> bool:
    text = " ".join(_words(text))
    return not text.isupper() and not text.islower() and not re.sub(r"^\W+", "", text)[:1].islower()


def _has_marks(text: str) -> bool:
    return bool(_CLOSING_MARK.search(text))


def _capitalised(word: str) -> str:
    """`iPhone` stays as it is, and so does `ß`, whose capital would be another spelling."""
    capital = _FIRST_LETTER.sub(lambda match: match[1] + match[2].upper(), word)
    return capital if word.islower() and capital.lower() == word else word


def _choices(text: str) -> list[list[tuple[str, str]]]:
    """For each word, and then for the text's end, the pairs of a mark before it and a spelling that are allowed."""
    words, has_case, has_marks = _words(text), _has_case(text), _has_marks(text)
    if " ".join(words).isupper():
        words = [word.lower() for word in words]
    places = []
    for previous, word in zip(["", *words], words, strict=False):
        capital = _capitalised(word)
        # Only words without accents can be abbreviations.
        upper = word.upper() if word.isascii() and word.islower() and len(word) < 7 else word
        spellings = [word] if has_case else [word, capital, upper]
        if not previous or _ENDS_SENTENCE.search(previous):
            spellings = [capital] if has_case else [capital, upper if upper != word else capital]
        choices = [("", spelling) for spelling in spellings]
        if not has_marks and _takes_mark(previous):
            choices += [(",", spelling) for spelling in spellings[:2]] + [(mark, capital) for mark in _SENTENCE_ENDS]
        places.append(list(dict.fromkeys(choices)))
    endings = _SENTENCE_ENDS if not has_marks and _takes_mark(words[-1]) else ("",)
    return [*places, [(mark, "") for mark in endings]]


def _takes_mark(word: str) -> bool:
    return any(map(str.isalnum, word)) and word[-1] not in ":;-"


def _written(text: str, chosen: list[tuple[str, str]]) -> str:
    words = (spelling + mark for (_, spelling), (mark, _) in zip(chosen, chosen[1:], strict=False))
    return " ".join(word if word == SPEAKER_CHANGE else next(words) for word in text.split())
