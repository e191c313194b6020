"""A recording's text, as words that a CTC model can spell, in passages that are found or lost whole."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

from phoasr.core.text import SPEAKER_CHANGE, expand_words

# More would hide a wrong stretch among right words, and fewer would be too few to recognise.
_PASSAGE_WORDS = 24
_SENTENCE_END = re.compile(r"[.?!…。][\"'”’»)]*$")
# Initials and titles: `J.`, `Mr.`, `TP.`, `PGS.TS.`
_ABBREVIATION = re.compile(r"(?:[A-ZĐ]|[MDS]r|Mr?s|St|Tp|ThS|[A-ZĐ]{2,3}(?:\.[A-ZĐ]{2,3})*)\.")


@dataclass(frozen=True)
class Passage:
    """A cue, a line or a sentence. Each word has the tokens of each of its readings; `time` is its cue's start."""

    words: list[str]
    readings: list[list[tuple[int, ...]]]
    time: float | None
    speaker: str | None
    ends_line: bool
    # False for a part of a long sentence, whose edges need not be near a pause.
    is_whole: bool

    @property
    def tokens(self) -> list[int]:
        return [token for readings in self.readings for token in readings[0]]


def text_cues(text: str) -> list[dict[str, Any]]:
    """An untimed transcript as cues without times, one for each line or turn."""
    return [{"text": line} for line in text.replace(SPEAKER_CHANGE, "\n").splitlines()]


def passages(cues: Iterable[Mapping[str, Any]], language: str, spell: Callable[[str], list[int]]) -> Iterator[Passage]:
    tokens = cache(lambda reading: tuple(spell(reading)))
    for cue in cues:
        words = (cue["text"] or "").split()
        expansions = expand_words(unicodedata.normalize("NFC", " ".join(words)), language, transliterate=True)
        readings = [list(dict.fromkeys(map(tokens, expansion.readings))) for expansion in expansions]
        # A mark that stands alone stays with the word before it.
        ends = [stop for stop in range(1, len(words)) if ends_sentence(words[stop - 1]) and any(readings[stop])]
        for first, stop in pairwise([0, *ends, len(words)]):
            count = math.ceil((stop - first) / _PASSAGE_WORDS)
            for part in range(count):
                own = slice(first + (stop - first) * part // count, first + (stop - first) * (part + 1) // count)
                ends_line = own.stop == len(words)
                yield Passage(words[own], readings[own], cue.get("start"), cue.get("speaker"), ends_line, count == 1)


def ends_sentence(word: str) -> bool:
    return bool(_SENTENCE_END.search(word)) and not _ABBREVIATION.fullmatch(word)
