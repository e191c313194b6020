"""Cuts a conversation into training rows at moments when nobody is inside a word. Times are in steps of the grid."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# A row keeps this much of the silence on either side of its speech.
_MARGIN = 10
# A longer silence always ends a row.
_LONG_PAUSE = 250


class Sound(NamedTuple):
    """A word of a turn, or a whole turn that has no word times. `inside` says that more of its turn follows."""

    start: int
    end: int
    turn: int
    word: int
    inside: bool


@dataclass
class Piece:
    """A stretch of the conversation, with its sounds."""

    start: int
    end: int
    sounds: list[Sound]


def cut(sounds: Iterable[Sound], longest: int, total: int) -> Iterator[Piece]:
    """Every sound in exactly one piece. Only where speakers overlap throughout is a piece longer than `longest`."""
    blocks, within_turn = _blocks(sorted(sounds))
    first = 0
    while first < len(blocks):
        last = _last_block(blocks, within_turn, first, longest)
        start, end = blocks[first].start, blocks[last].end
        before = (start - blocks[first - 1].end) // 2 if first else start
        after = (blocks[last + 1].start - end) // 2 if last + 1 < len(blocks) else total - end
        margin = min(_MARGIN, max(0, longest - (end - start)) // 2)
        own = [sound for block in blocks[first : last + 1] for sound in block.sounds]
        yield Piece(start - min(margin, before), end + min(margin, after), own)
        first = last + 1


def _blocks(sounds: Sequence[Sound]) -> tuple[list[Piece], list[bool]]:
    """Runs of sounds that overlap, and for each whether some turn goes on after it."""
    blocks: list[Piece] = []
    within_turn: list[bool] = []
    unfinished: set[int] = set()
    for sound in sounds:
        if not blocks or sound.start >= blocks[-1].end:
            blocks.append(Piece(sound.start, sound.end, []))
            within_turn.append(False)
        blocks[-1].end = max(blocks[-1].end, sound.end)
        blocks[-1].sounds.append(sound)
        (unfinished.add if sound.inside else unfinished.discard)(sound.turn)
        within_turn[-1] = bool(unfinished)
    return blocks, within_turn


def _last_block(blocks: Sequence[Piece], within_turn: Sequence[bool], first: int, longest: int) -> int:
    """The last that ends a turn. Where none does, the one before the widest gap between words, preferring late ones."""

    def gap(block: int) -> int:
        return blocks[block + 1].start - blocks[block].end

    last = first
    while last + 1 < len(blocks) and blocks[last + 1].end - blocks[first].start <= longest:
        if gap(last) > _LONG_PAUSE:
            return last
        last += 1
    if ends := [block for block in range(first, last + 1) if not within_turn[block]]:
        return ends[-1]
    return max(range((first + last) // 2, last + 1), key=lambda block: (gap(block), block))
