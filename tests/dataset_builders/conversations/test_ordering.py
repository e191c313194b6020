from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.dataset_builders.conversations.ordering import deal
from phoasr.dataset_builders.conversations.settings import MixSettings


def group(name, sizes):
    return {f"{name}{who}": [f"{name}{who} {clip}" for clip in range(size)] for who, size in enumerate(sizes)}


def speakers(clips):
    return [clip.split()[0] for clip in clips]


@given(*[st.lists(st.integers(1, 30), max_size=8)] * 2, st.integers(2, 12), st.floats(0, 1), st.integers(0, 99))
def test_clips_are_used_once_within_their_group_until_one_speaker_is_left(first, second, turns, stay, seed):
    groups = [group("x", first), group("y", second)]
    conversations = deal(groups, stay, MixSettings(turns=turns, speakers=[2, 4]), seed)
    used = [clip for clips in conversations for clip in clips]
    assert len(used) == len(set(used))
    for clips in conversations:
        assert len(clips) <= turns and 2 <= len(set(speakers(clips))) <= 4
        assert len({clip[0] for clip in clips}) == 1
    for each in groups:
        assert sum(bool(set(clips) - set(used)) for clips in each.values()) <= 1


def test_speakers_follow_themselves_as_often_as_was_fitted():
    conversations = deal([group("x", [400] * 10)], 0.3, MixSettings(), 0)
    stays = [before == after for clips in conversations for before, after in pairwise(speakers(clips))]
    assert sum(stays) / len(stays) == pytest.approx(0.3, abs=0.03)


def test_asking_for_more_conversations_reuses_clips_and_changes_no_earlier_one():
    few, many = (deal([group("x", [3, 3])], 0.3, MixSettings(conversations=count), 0) for count in (2, 9))
    assert len(many) == 9 and many[:2] == few
    assert deal([group("x", [3])], 0.3, MixSettings(conversations=2), 0) == []
