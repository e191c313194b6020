"""How well word times agree: F1 within a collar, and mean intersection over union."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from phoasr.core.metrics.ratios import Counts, as_counts, ratio
from phoasr.core.text import plain_words

COLLAR = 0.2

# Has `word`, and `start` and `end` in seconds.
TimedWord = Mapping[str, Any]
TimedWords = Sequence[TimedWord]
_Span = tuple[float, float]

# 1.2 - 1.0 must lie within a collar of 0.2 whichever way the subtraction rounds.
_ROUNDING = 1e-6


def f1_counts(
    references: Sequence[TimedWords], hypotheses: Sequence[TimedWords], language: str = "vi", collar: float = COLLAR
) -> Counts:
    """Each row's hits twice over, and its words on both sides."""
    return as_counts(
        (
            2 * sum(_hits(spans, found.get(word, []), collar + _ROUNDING) for word, spans in wanted.items()),
            _total(wanted) + _total(found),
        )
        for wanted, found in _rows(references, hypotheses, language)
    )


def iou_counts(references: Sequence[TimedWords], hypotheses: Sequence[TimedWords], language: str = "vi") -> Counts:
    """Each row's sum of overlaps, and its reference words."""
    return as_counts(
        (sum(_overlap_sum(spans, found[word]) for word, spans in wanted.items() if word in found), _total(wanted))
        for wanted, found in _rows(references, hypotheses, language)
    )


def word_f1(
    references: Sequence[TimedWords], hypotheses: Sequence[TimedWords], language: str = "vi", collar: float = COLLAR
) -> float:
    """F1 where a hit is the same word with its start and its end both within `collar` seconds."""
    return ratio(f1_counts(references, hypotheses, language, collar))


def mean_iou(references: Sequence[TimedWords], hypotheses: Sequence[TimedWords], language: str = "vi") -> float:
    """The mean over reference words of their intersection over union with the same word; 0 for a word not found."""
    return ratio(iou_counts(references, hypotheses, language))


def _rows(
    references: Sequence[TimedWords], hypotheses: Sequence[TimedWords], language: str
) -> Iterator[tuple[dict[str, list[_Span]], dict[str, list[_Span]]]]:
    for reference, hypothesis in zip(references, hypotheses, strict=True):
        yield _spans_by_word(reference, language), _spans_by_word(hypothesis, language)


def _spans_by_word(words: TimedWords, language: str) -> dict[str, list[_Span]]:
    spans = defaultdict(list)
    for start, end, word in sorted((word["start"], word["end"], word["word"]) for word in words):
        if plain := _plain(word, language):
            spans[plain].append((start, end))
    return spans


@lru_cache(maxsize=1 << 16)
def _plain(word: str, language: str) -> str:
    return " ".join(plain_words(word, language))


def _total(spans: Mapping[str, list[_Span]]) -> int:
    return sum(map(len, spans.values()))


def _hits(wanted: list[_Span], found: list[_Span], collar: float) -> int:
    taken: set[int] = set()
    for start, end in wanted:
        for index in _starting_between(found, start - collar, start + collar):
            if index not in taken and abs(found[index][1] - end) <= collar:
                taken.add(index)
                break
    return len(taken)


def _overlap_sum(wanted: list[_Span], found: list[_Span]) -> float:
    """Pair each word at most once, the best overlaps first."""
    longest = max(end - start for start, end in found) + _ROUNDING
    candidates = [
        (_iou(span, found[other]), index, other)
        for index, span in enumerate(wanted)
        for other in _starting_between(found, span[0] - longest, span[1])
    ]
    overlaps: dict[int, float] = {}
    taken: set[int] = set()
    for overlap, index, other in sorted(candidates, reverse=True):
        if index not in overlaps and other not in taken:
            overlaps[index] = overlap
            taken.add(other)
    return sum(overlaps.values())


def _starting_between(spans: list[_Span], earliest: float, latest: float) -> Iterable[int]:
    return range(bisect_left(spans, (earliest,)), bisect_right(spans, (latest, float("inf"))))


def _iou(first: _Span, second: _Span) -> float:
    union = max(first[1], second[1]) - min(first[0], second[0])
    return max(0.0, min(first[1], second[1]) - max(first[0], second[0])) / union if union else 1.0
