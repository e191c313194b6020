"""Lays found words over the stretches of speech, and keeps those that account for all that is said around them."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from phoasr.core.rows import TIME_GRID
from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.pauses import Piece, Span, without_pause

# In seconds: how much speech a word's tokens may leave uncovered before it, after it, and between it and the next.
_HEAD, _TAIL, _HOLE = 0.4, 0.5, 0.6
# Where the model hears letter for letter, this many letters outside the words are a word that the text lacks.
_STRAY_LETTERS = 3
# In seconds: a sound this short between pauses, with no word on it, is a breath or a click.
_NOISE = 0.4
# In seconds: how far from a word's tokens its edge may be.
_EDGE = 0.16
# In dB: how far the level must fall at a word's edge for a cut where there is no pause.
_DIP = 20


@dataclass(frozen=True)
class Word:
    """Words `first` to `stop` of the whole text: one whose tokens last from `start` to `end`, and any unspoken marks.

    `bonus` is the seconds of pause that its place in the text is worth, as the start of a clip.
    """

    first: int
    stop: int
    start: float
    end: float
    bonus: float
    is_precise: bool


@dataclass(frozen=True)
class Phrases:
    """Cuts one side's speech by its words. `letters` are the times at which the model hears a token."""

    activity: Activity
    letters: NDArray[np.floating]

    def pieces(self, words: Sequence[Word]) -> list[tuple[Piece, Word]]:
        """A piece for each word that can be part of a clip. The words are in order of time."""
        stretches = self.activity.stretches()
        fences = [0.0, *((stretches[:-1, 1] + stretches[1:, 0]) / 2).tolist(), self.activity.seconds]
        found: list[tuple[Piece, Word]] = []
        last_stretch = 0
        for number, group in groupby(
            words, lambda word: bisect(fences, (word.start + word.end) / 2, 1, len(stretches)) - 1
        ):
            for piece, word in self._in_stretch(list(group), stretches[number], (fences[number], fences[number + 1])):
                between = stretches[last_stretch + 1 : number]
                if not found or found[-1][1].stop != word.first or (between[:, 1] - between[:, 0] > _NOISE).any():
                    piece = replace(piece, gap=math.inf)
                elif math.isnan(piece.gap):
                    is_whole = found[-1][0].end == stretches[last_stretch][1]
                    piece = replace(piece, gap=piece.start - found[-1][0].end + word.bonus if is_whole else math.inf)
                found.append((piece, word))
                last_stretch = number
        return found

    def _in_stretch(self, words: list[Word], stretch: Span, room: Span) -> Iterator[tuple[Piece, Word]]:
        """Pieces of one stretch of speech. The one at its very start has NaN for its gap, which is a pause."""
        start, end = map(float, stretch)
        holes = [index for index in range(1, len(words)) if not self._follows(words[index - 1], words[index])]
        for first, stop in pairwise([0, *holes, len(words)]):
            run = words[first:stop]
            opens = not first and self._is_empty(start, run[0].start, _HEAD, run[0].is_precise)
            closes = stop == len(words) and self._is_empty(run[-1].end, end, _TAIL, run[-1].is_precise)
            # Next to speech without text, words are given up until one has a clear edge.
            begins, ends = start if opens else None, end if closes else None
            while run and begins is None and (begins := self._dip_before(run[0])) is None:
                del run[0]
            while run and ends is None and (ends := self._dip_after(run[-1])) is None:
                del run[-1]
            if begins is None or ends is None or not run:
                continue
            dips = [self.activity.quietest(before.end, after.start) for before, after in pairwise(run)]
            edges = [begins, *(time for time, _ in dips), ends]
            gaps = [math.nan if opens else math.inf]
            gaps += [without_pause(level - 30 * word.bonus) for (_, level), word in zip(dips, run[1:], strict=True)]
            fences = [room[0] if opens else edges[0], *edges[1:-1], room[1] if closes else edges[-1]]
            for word, span, own_room, gap in zip(run, pairwise(edges), pairwise(fences), gaps, strict=True):
                yield Piece(*span, own_room, gap), word

    def _follows(self, before: Word, after: Word) -> bool:
        is_precise = before.is_precise and after.is_precise
        return before.stop == after.first and self._is_empty(before.end, after.start, _HOLE, is_precise)

    def _is_empty(self, start: float, end: float, seconds: float, is_precise: bool) -> bool:
        first, stop = np.searchsorted(self.letters, [start, end])
        return end - start <= seconds and not (is_precise and stop - first >= _STRAY_LETTERS)

    def _dip_before(self, word: Word) -> float | None:
        earlier = self.letters[: np.searchsorted(self.letters, word.start - TIME_GRID / 2)][-1:]
        return self._dip(word, max([0, word.start - _EDGE, *(earlier + TIME_GRID)]), word.start)

    def _dip_after(self, word: Word) -> float | None:
        later = self.letters[np.searchsorted(self.letters, word.end - TIME_GRID / 2) :][:1]
        return self._dip(word, word.end, min([word.end + _EDGE, *later]))

    def _dip(self, word: Word, start: float, end: float) -> float | None:
        time, level = self.activity.quietest(start, end)
        is_clear = word.is_precise and level < self.activity.loudest(word.start, word.end) - _DIP
        return time if is_clear else None
