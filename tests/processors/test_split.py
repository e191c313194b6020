import itertools
import random
from collections import Counter

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.rows import new_row
from phoasr.processors import Balance, Corpus, Split

_ids = itertools.count()


def clips(count, **columns):
    return [new_row(**{"id": f"clip{next(_ids)}", "duration": 5.0, "audio_hash": None} | columns) for _ in range(count)]


def speakers(count, each=10, prefix="s", **columns):
    return [row for index in range(count) for row in clips(each, speaker=f"{prefix}{index}", **columns)]


def split(rows, earlier=None, **settings):
    step = Split(**settings).fit(Corpus.of(rows), earlier)
    return step.run([dict(row) for row in rows]), step.notes()


def sizes(rows):
    return Counter(row["split"] for row in rows if not row["rejected"])


def crossing(rows, key):
    pairs = {(row[key], row["split"]) for row in rows if row[key] and not row["rejected"]}
    return [value for value, count in Counter(value for value, _ in pairs).items() if count > 1]


def test_makes_splits_of_whole_speakers():
    rows, notes = split(speakers(40))
    assert sizes(rows) == {"train": 360, "validation": 20, "test": 20}
    assert not crossing(rows, "speaker") and not notes


def test_three_speakers_are_enough():
    assert sizes(split(speakers(3))[0]) == {"train": 10, "validation": 10, "test": 10}


def test_too_few_speakers_split_by_clip_and_say_so():
    for rows in (speakers(1, 40), speakers(2, 20), clips(40)):
        placed, notes = split(rows)
        assert sizes(placed) == {"train": 36, "validation": 2, "test": 2}
        assert "by clip" in notes[0]


def test_one_speaker_is_split_by_recording():
    rows, notes = split([row for index in range(20) for row in clips(5, speaker="a", recording=f"r{index}")])
    assert len(sizes(rows)) == 3 and not crossing(rows, "recording") and "by recording" in notes[0]


def test_tiny_corpora_fill_train_first():
    assert [sorted(sizes(split(clips(count))[0])) for count in (1, 2, 3)] == [
        ["train"],
        ["train", "validation"],
        ["test", "train", "validation"],
    ]


def test_keeps_own_splits_and_adds_validation():
    rows, _ = split(speakers(20, split="train") + speakers(2, prefix="t", split="test"))
    assert sizes(rows) == {"train": 190, "validation": 10, "test": 20}
    assert all(row["split"] == "test" for row in rows[200:])


def test_only_test_rows_stay():
    assert sizes(split(speakers(4, split="test"))[0]) == {"test": 40}


def test_training_rows_give_way_to_the_sources_test():
    test = clips(1, speaker="s0", recording="r", audio_hash="h", split="test")
    rows, _ = split(test + speakers(9, split="train") + clips(1, recording="r") + clips(1, audio_hash="h"))
    assert Counter(row["rejected"] for row in rows if row["rejected"]) == {
        "split: speaker is in test": 10,
        "split: recording is in test": 1,
        "split: same audio is in test": 1,
    }


def test_one_speaker_keeps_the_sources_own_splits():
    rows, notes = split(clips(20, speaker="a", split="train") + clips(4, speaker="a", split="test"), validation=0)
    assert sizes(rows) == {"train": 20, "test": 4} and "Too few speakers" in notes[0]


def test_own_splits_that_share_every_speaker_are_made_anew():
    rows, notes = split(speakers(20, split="train") + speakers(20, 1, split="test"))
    assert sizes(rows).total() == 220 and not crossing(rows, "speaker") and "new ones" in notes[0]


def test_a_clip_that_every_speaker_has_does_not_merge_them():
    rows, _ = split(speakers(20) + speakers(20, 1, audio_hash="jingle"))
    assert len(sizes(rows)) == 3 and not crossing(rows, "speaker") and not crossing(rows, "audio_hash")


def test_labels_and_voices_of_models_stay_out_of_test():
    rows, _ = split(speakers(30, text_origin="model") + speakers(3, prefix="h", text_origin="source"))
    assert {row["text_origin"] for row in rows if row["split"] == "test"} == {"source"}
    rows, notes = split(speakers(30, text_origin="model"))
    assert set(sizes(rows)) == {"train", "validation"} and "No test split" in notes[0]


def test_synthetic_rows_stay_in_train():
    made_up = speakers(30, text_origin="synthetic")
    made_up[0]["split"], made_up[-1]["split"] = "validation", "test"
    rows, notes = split(made_up)
    assert set(sizes(rows)) == {"train"} and "2 synthetic rows went to train." in notes
    rows, _ = split(speakers(30, text_origin="synthetic") + speakers(4, prefix="h", text_origin="source"))
    assert {(row["split"], row["text_origin"]) for row in rows if row["split"] != "train"} == {
        ("validation", "source"),
        ("test", "source"),
    }


def test_a_newcomer_gives_way_to_an_earlier_source():
    earlier = pa.table({"audio_hash": ["held", "trained"], "split": ["test", "train"]})
    rows = clips(1, audio_hash="held") + clips(1, audio_hash="trained", split="test") + clips(1, audio_hash="trained")
    placed, _ = split(rows[:2] + clips(9), earlier)
    assert ["earlier source" in (row["rejected"] or "") for row in placed[:3]] == [True, True, False]
    assert split(rows[2:] + clips(2), earlier)[0][0]["split"] == "train"


def test_works_with_a_users_dataset():
    from datasets import Dataset

    dataset = Dataset.from_list([{"id": f"c{n}", "speaker": f"s{n % 20}", "duration": 20.0} for n in range(200)])
    capped = dataset.filter(Balance(speaker_minutes=1).fit(Corpus.of(dataset)).keeps)
    placed = capped.map(Split().fit(Corpus.of(capped)), batched=True)
    assert Counter(placed["split"]) == {"train": 54, "validation": 3, "test": 3}


def maybe(prefix, count):
    return st.none() | st.integers(0, count).map(lambda number: f"{prefix}{number}")


@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "speaker": maybe("s", 8),
                "recording": maybe("r", 12),
                "audio_hash": maybe("h", 30),
                "split": st.sampled_from([None, None, "train", "validation", "test"]),
                "text_origin": st.sampled_from(["source", "source", "model"]),
                "duration": st.sampled_from([1.0, 4.0, 30.0]),
            }
        ),
        min_size=1,
        max_size=40,
    )
)
def test_nothing_leaks_unannounced_in_any_row_order(values):
    rows = [new_row(id=str(index), **each) for index, each in enumerate(values)]
    placed, notes = split(rows)
    assert not crossing(placed, "audio_hash")
    assert not crossing(placed, "speaker") or any("Too few" in note for note in notes)
    assert not any(row["split"] == "test" and row["text_origin"] == "model" and not row["rejected"] for row in placed)
    shuffled, _ = split(random.Random(0).sample(rows, len(rows)))
    assert sorted(shuffled, key=lambda row: int(row["id"])) == placed


def test_a_split_that_is_larger_than_asked_says_so():
    _, notes = split(speakers(3, 100, duration=3600.0))
    assert len(notes) == 2 and all("100.000 hours, not 10.000" in note for note in notes)


def test_a_recording_in_two_splits_is_announced():
    rows, notes = split(speakers(2, recording="a") + speakers(2, prefix="t", recording="b"))
    assert crossing(rows, "recording") and not crossing(rows, "speaker") and "Too few recordings" in notes[0]


def test_a_call_stays_with_the_speaker_that_its_source_names():
    calls = [clips(2, speaker=f"r{n}/left", recording=f"r{n}", stated_speaker=f"s{n % 20}") for n in range(60)]
    rows, _ = split([*itertools.chain(*calls), *speakers(20)])
    people = [row | {"speaker": row.get("stated_speaker") or row["speaker"]} for row in rows]
    assert len(sizes(rows)) == 3 and not crossing(people, "speaker")
