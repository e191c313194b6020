"""Two texts side by side: which readings make them agree, and which spoken words belong to which written one."""

import re
from bisect import bisect_left
from itertools import accumulate, pairwise

from phoasr.core.text.characters import all_bare_words, bare_words, is_said, peel
from phoasr.core.text.choices import readings
from phoasr.core.text.forms import plain_words, read_unpunctuated, rules
from phoasr.core.text.language import Language, Said

_ACRONYM = re.compile(r"[A-Z](?![^\W\dA-Z])")
# Where two texts share no word for longer than this, no reading would make them agree.
_MAX_GAP = 60
# More than an aligner can afford to try.
_MAX_READINGS = 96


def comparable_pair(reference: str, hypothesis: str, language: str) -> tuple[list[str], list[str]]:
    """`comparable_words` of both texts, each written form taking the reading that is closest to the other text.

    So `5km` agrees with `năm cây số`, and `1975` with `bảy lăm`, which no rule on one text alone could arrange.
    """
    texts = (reference, hypothesis)
    read = [read_unpunctuated(text, language) for text in texts]
    words = [all_bare_words(parts) for parts, _ in read]
    for side, (text, (parts, all_said)) in enumerate(zip(texts, read, strict=True)):
        if words[0] != words[1]:
            # Capitals open more readings: AI may be `ây ai`.
            cased = read_unpunctuated(text, language, cased=True)[1] if _ACRONYM.search(text) else []
            if all_said or cased:
                words[side] = _closest_words(parts, [*all_said, *cased], words[1 - side], rules(language))
    return rules(language).unify(words[0]), rules(language).unify(words[1])


def _closest_words(defaults: list[str], all_said: list[Said], other: list[str], language: Language) -> list[str]:
    from rapidfuzz.distance import Levenshtein

    parts, own = [*map(bare_words, defaults)], all_bare_words(defaults)
    starts = [0, *accumulate(map(len, parts))]
    anchors = [(-1, -1), *_shared(own, other), (len(own), len(other))]
    for said in all_said:
        start, end = starts[said.position : said.position + 2]
        # The second shared word on each side, as the first may be a number's own word matched by chance.
        left, other_left = anchors[max(0, bisect_left(anchors, (start, -1)) - 2)]
        right, other_right = anchors[min(len(anchors) - 1, bisect_left(anchors, (end, -1)) + 1)]
        if max(right - left, other_right - other_left) > _MAX_GAP:
            continue
        before, after, heard = own[left + 1 : start], own[end:right], other[other_left + 1 : other_right]
        if own[left + 1 : right] != heard:
            heard = language.unify(heard)
            ways = [parts[said.position], *(bare_words(way.lower()) for way in readings(said.pattern, _MAX_READINGS))]
            errors = [Levenshtein.distance(language.unify([*before, *way, *after]), heard) for way in ways]
            parts[said.position] = ways[errors.index(min(errors))]
    return [word for part in parts for word in part]


def _shared(first: list[str], second: list[str]) -> list[tuple[int, int]]:
    """The positions of a longest common subsequence."""
    from rapidfuzz.distance import LCSseq

    blocks = LCSseq.editops(first, second).as_matching_blocks()
    return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]


def pair_numbers(text: str, spoken: str, language: str) -> dict[int, str] | None:
    """What a rewriting of a text says for each word with a digit, by its position, or None if that is unclear.

    The words that both texts have are paired, and each word with a digit must be alone between two of them.
    """
    words, said = text.split(), plain_words(spoken, language)
    if any(map(str.isdigit, "".join(said))):
        return None
    tokens = [
        (position, token)
        for position, word in enumerate(words)
        for token in ([word] if has_digit(word) else plain_words(word, language))
    ]
    anchors = [(-1, -1), *_shared([token for _, token in tokens], said), (len(tokens), len(said))]
    paired = {}
    for (left, said_left), (right, said_right) in pairwise(anchors):
        between = tokens[left + 1 : right]
        if any(has_digit(token) for _, token in between):
            reading = " ".join(said[said_left + 1 : said_right])
            if len(between) > 1 or not is_said(reading):
                return None
            position, word = between[0]
            opening, _, closing = peel(word)
            paired[position] = f"{opening}{reading}{closing}"
    return paired


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
