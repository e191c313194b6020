from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from phoasr.dataset_builders.conversations.cutting import Sound, cut


def turn(number, start, words):
    """`words` has each word's length and the gap after it."""
    sounds = []
    for word, (length, gap) in enumerate(words):
        sounds.append(Sound(start, start + length, number, word, word + 1 < len(words)))
        start += length + gap
    return sounds


@given(
    st.lists(st.tuples(st.integers(0, 2000), st.lists(st.tuples(st.integers(1, 40), st.integers(0, 9)), min_size=1))),
    st.integers(50, 1500),
)
def test_every_word_lies_whole_in_one_piece_and_outside_the_others(turns, longest):
    sounds = [sound for number, (start, words) in enumerate(turns) for sound in turn(number, start, words)]
    total = max((sound.end for sound in sounds), default=0)
    pieces = list(cut(sounds, longest, total))
    assert sorted(sound for piece in pieces for sound in piece.sounds) == sorted(sounds)
    assert all(before.end <= after.start for before, after in pairwise(pieces))
    for piece in pieces:
        assert all(0 <= piece.start <= sound.start and sound.end <= piece.end <= total for sound in piece.sounds)
        if piece.end - piece.start > longest:
            inside = range(piece.start + 1, piece.end)
            assert all(any(sound.start < time < sound.end for sound in piece.sounds) for time in inside)


def test_a_cut_falls_between_turns_if_it_can_and_else_in_the_widest_late_gap():
    sounds = turn(0, 0, [(20, 0)] * 3) + turn(1, 70, [(20, 9), *[(20, 0)] * 4, (20, 4), *[(20, 0)] * 4])
    pieces = cut(sounds, 170, 400)
    assert [[(sound.turn, sound.word) for sound in piece.sounds][-1] for piece in pieces] == [(0, 2), (1, 5), (1, 9)]


def test_a_long_silence_is_in_no_piece():
    assert [(piece.start, piece.end) for piece in cut(turn(0, 20, [(30, 0)]) + turn(1, 500, [(30, 0)]), 1500, 600)] == [
        (10, 60),
        (490, 540),
    ]
