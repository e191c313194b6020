"""The words around a written form, which settle how it is read."""

from functools import lru_cache
from itertools import pairwise

from phoasr.core.text.characters import VOCABULARY, peel
from phoasr.core.text.vi.syllables import is_syllable, place_tones

Cue = frozenset[str]

_PAUSES = frozenset(".,;!?…")


def cue(phrases: str) -> Cue:
    """A set of phrases of up to three words, from a list with commas."""
    return frozenset(" ".join(phrase.split()) for phrase in phrases.split(",") if phrase.strip())


@lru_cache(VOCABULARY)
def fold(word: str) -> str:
    """A word as cues list it: no punctuation, lower case, one tone placement."""
    return place_tones(peel(word)[1].lower())


def ends_in_pause(word: str) -> bool:
    return not _PAUSES.isdisjoint(peel(word)[2])


class Spot:
    """The place of one or more written words in their text."""

    __slots__ = ("end", "start", "words")

    def __init__(self, words: list[str], start: int, end: int) -> None:
        self.words, self.start, self.end = words, start, end

    def earlier(self, count: int) -> list[str]:
        """Up to `count` folded words before this place, as far back as a pause."""
        first = self.start
        while first > max(0, self.start - count) and not ends_in_pause(self.words[first - 1]):
            first -= 1
        return [fold(word) for word in self.words[first : self.start]]

    def later(self, count: int) -> list[str]:
        """Up to `count` folded words after this place, as far as a pause."""
        end = self.end
        while end < min(len(self.words), self.end + count) and not ends_in_pause(self.words[end - 1]):
            end += 1
        return [fold(word) for word in self.words[self.end : end]]

    @property
    def previous(self) -> str:
        return "".join(self.earlier(1))

    @property
    def following(self) -> str:
        return "".join(self.later(1))

    def written(self, offset: int) -> str:
        """The word just before (-1) or after (1) this place as it stands, or nothing at the text's edge."""
        index = self.start + offset if offset < 0 else self.end + offset - 1
        return self.words[index] if 0 <= index < len(self.words) else ""

    def after(self, phrases: Cue) -> bool:
        words = self.earlier(3)
        return any(" ".join(words[start:]) in phrases for start in range(len(words)))

    def before(self, phrases: Cue) -> bool:
        words = self.later(3)
        return any(" ".join(words[: end + 1]) in phrases for end in range(len(words)))

    def near(self, phrases: Cue, back: int = 6, ahead: int = 3) -> bool:
        """Whether a word or a pair of words in the window is one of the phrases, pauses or not."""
        window = [*map(fold, self.words[max(0, self.start - back) : self.end + ahead])]
        pairs = map(" ".join, pairwise(window))
        return not (phrases.isdisjoint(window) and phrases.isdisjoint(pairs))

    @property
    def shouted(self) -> bool:
        """Whether all is in capitals here, so that capitals mark no abbreviation."""
        window = self.words[max(0, self.start - 2) : self.end + 2]
        return "".join(window).isupper() and any(len(word) > 1 and is_syllable(word) for word in map(fold, window))
