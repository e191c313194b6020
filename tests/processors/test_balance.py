import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import new_row
from phoasr.processors import Balance, Corpus


def clips(count, **columns):
    return [new_row(id=f"{columns}-{index}", duration=10.0, **columns) for index in range(count)]


def kept(step, rows):
    fitted = step.fit(Corpus.of(rows))
    return [row for row in rows if fitted.keeps(row)]


def test_caps_each_speaker_and_leaves_the_others_alone():
    rows = clips(30, speaker="talkative") + clips(4, speaker="quiet") + clips(30)
    counts = Counter(row["speaker"] for row in kept(Balance(speaker_minutes=1), rows))
    assert counts == {"talkative": 6, "quiet": 4, None: 30}


def test_is_off_without_a_cap():
    assert all(Balance().keeps(row) for row in clips(30, speaker="a"))


def test_a_sources_own_test_split_is_neither_capped_nor_counted():
    rows = clips(20, channel="tv", split="test") + clips(20, channel="tv", split="train")
    assert Counter(row["split"] for row in kept(Balance(channel_minutes=1), rows)) == {"test": 20, "train": 6}


def test_the_seed_chooses_the_clips():
    rows = clips(30, speaker="a")
    assert kept(Balance(speaker_minutes=1, seed=1), rows) != kept(Balance(speaker_minutes=1, seed=2), rows)


def test_says_when_no_row_has_the_group():
    assert "province" in Balance(province_minutes=1).fit(Corpus.of(clips(3))).notes()[0]


def test_asks_for_a_fit():
    with pytest.raises(PhoasrError, match="fit"):
        Balance(speaker_minutes=1).keeps(clips(1, speaker="a")[0])


names = st.sampled_from([None, "a", "b", "c"])


@given(st.lists(st.tuples(names, names, st.floats(0.5, 30)), min_size=1, max_size=40))
def test_caps_hold_in_any_row_order(values):
    rows = [new_row(id=str(n), speaker=who, channel=where, duration=s) for n, (who, where, s) in enumerate(values)]
    step = Balance(speaker_minutes=0.5, channel_minutes=1)
    result = kept(step, rows)
    for group, cap in (("speaker", 30), ("channel", 60)):
        for name in "abc":
            assert sum(row["duration"] for row in result if row[group] == name) <= cap + 1e-3
    shuffled = random.Random(0).sample(rows, len(rows))
    assert {row["id"] for row in kept(step, shuffled)} == {row["id"] for row in result}
