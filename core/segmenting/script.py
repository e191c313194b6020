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
    # Whether the speaker is likely to pause before it, and after it.
    opens: bool
    closes: bool

    @property
    def tokens(self) -> list[int]:
        return [token for readings in self.readings for token in readings[0]]

    @property
    def is_whole(self) -> bool:
        return self.opens and self.closes


def text_cues(text: str) -> list[dict[str, Any]]:
    """An untimed transcript as cues without times, one for each line or turn."""
    return [{"text": line} for line in text.replace(SPEAKER_CHANGE, "\n").splitlines()]


def passages(cues: Iterable[Mapping[str, Any]], language: str, spell: Callable[[str], list[int]]) -> Iterator[Passage]:
    tokens = cache(lambda reading: tuple(spell(reading)))
    lines = [(cue, words) for cue in cues if (words := (cue["text"] or "").split())]
    lines_close, opens = _closing_lines([words for _, words in lines]), True
    for (cue, words), line_closes in zip(lines, lines_close, strict=False):
        expansions = expand_words(unicodedata.normalize("NFC", " ".join(words)), language, transliterate=True)
        readings = [list(dict.fromkeys(map(tokens, expansion.readings))) for expansion in expansions]
        # A mark that stands alone stays with the word before it.
        ends = [stop for stop in range(1, len(words)) if ends_sentence(words[stop - 1]) and any(readings[stop])]
        for first, stop in pairwise([0, *ends, len(words)]):
            count = math.ceil((stop - first) / _PASSAGE_WORDS)
            for part in range(count):
                own = slice(first + (stop - first) * part // count, first + (stop - first) * (part + 1) // count)
                closes = line_closes if own.stop == len(words) else own.stop == stop
                yield Passage(words[own], readings[own], cue.get("start"), cue.get("speaker"), opens, closes)
                opens = closes


def _closing_lines(lines: list[list[str]]) -> list[bool]:
    """Which lines a pause is likely to follow: all but those that stop mid-sentence in a text with full stops."""
    before_capitals = [ends_sentence(line[-1]) for line, after in pairwise(lines) if after[0][0].isupper()]
    inside_lines = sum(ends_sentence(word) for line in lines for word in line[:-1])
    marks_sentences = sum(before_capitals) + inside_lines > 0.6 * len(before_capitals)
    follows_on = [after[0][0].islower() for after in lines[1:]] + [False]
    return [
        not (marks_sentences and goes_on and line[-1][-1].isalnum())
        for line, goes_on in zip(lines, follows_on, strict=False)
    ]


def ends_sentence(word: str) -> bool:
    return bool(_SENTENCE_END.search(word)) and not _ABBREVIATION.fullmatch(word)
