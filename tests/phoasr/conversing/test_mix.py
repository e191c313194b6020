import json
from itertools import groupby, pairwise

import meeteval
import numpy as np
import pytest

from phoasr import build, converse, open_source, score
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.core.rows import speakers_of
from phoasr.dataset_builders.conversations.folder import Products
from phoasr.dataset_builders.conversations.rttm import Stretch, read_rttm, rttm_text
from phoasr.dataset_builders.conversations.timing import measure_gaps
from support.builds import NO_MODELS, read_config, stamps
from support.conversations import GAP, WORD, contents, rows_in, strength, write_tones


def mix(source, out, seed=0, **settings):
    return converse(out, "mix", source, seed=seed, settings={f"mix.{k}": v for k, v in settings.items()})["mix"]


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("tones"), speakers=4, each=10)


@pytest.fixture(scope="module")
def mixed(tones, tmp_path_factory):
    out = tmp_path_factory.mktemp("mixed")
    mix(tones, out, max_seconds=8)
    return out


def test_rows_are_short_and_each_word_sounds_where_and_by_whom_they_say(mixed):
    rows = rows_in(mixed)
    assert any("<sc>" in row["text"] for row in rows)
    for row in rows:
        samples = audio.load(mixed / row["audio"])
        assert len(samples) / 16_000 == pytest.approx(row["duration"]) and row["duration"] <= 8
        turns = [" ".join(word["word"] for word in own) for _, own in groupby(row["words"], lambda w: w["speaker"])]
        assert row["text"] == " <sc> ".join(turns)
        for word in row["words"]:
            assert word["word"].startswith(word["speaker"]) and word["end"] - word["start"] == pytest.approx(WORD)
            assert word["start"] >= 0 and word["end"] <= row["duration"]
            assert strength(samples, word["speaker"], word["start"], word["end"]) > 0.05
            assert (
                word["end"] + GAP > row["duration"]
                or strength(samples, word["speaker"], word["end"], word["end"] + 0.04) < 0.02
            )


def test_every_word_is_in_one_row_and_every_unused_clip_is_listed(tones, mixed):
    unused = {row["id"] for row in rows_in(mixed, "rejects/mix.jsonl")}
    given = [
        word for row in rows_in(tones.parent, tones.name) if row["id"] not in unused for word in row["text"].split()
    ]
    assert sorted(word["word"] for row in rows_in(mixed) for word in row["words"]) == sorted(given)
    assert len({id.split("-")[0] for id in unused}) <= 1


def test_whole_conversations_agree_with_their_rttm_their_seglst_and_their_rows(mixed):
    for file in (mixed / "conversations").glob("*.flac"):
        samples, (stretches,) = audio.load(file), read_rttm([file.with_suffix(".rttm")])
        segments = meeteval.io.SegLST(json.loads(file.with_suffix(".seglst.json").read_text()))
        assert meeteval.wer.cpwer(segments, segments)[file.stem].errors == 0
        assert [one["speaker"] for one in segments] == [one.speaker for one in stretches]
        for segment, (start, end, speaker) in zip(segments, stretches, strict=True):
            assert (segment["start_time"], segment["end_time"]) == pytest.approx((start, end))
            assert end - start == pytest.approx(len(segment["words"].split()) * (WORD + GAP) - GAP)
            assert strength(samples, speaker, start, start + WORD) > 0.05
        for row in (row for row in rows_in(mixed) if row["recording"] == file.stem):
            clip = audio.load(mixed / row["audio"])
            assert np.array_equal(clip, samples[round(row["offset"] * 16_000) :][: len(clip)])
    whole = [one for file in (mixed / "conversations").glob("*.json") for one in json.loads(file.read_text())]
    (reference := mixed.parent / "reference.json").write_text(json.dumps(whole))
    assert score(reference, mixed / "metadata.jsonl")["cp_wer"] == 0


def test_loud_overlaps_do_not_clip(tmp_path, monkeypatch):
    monkeypatch.setattr("phoasr.dataset_builders.conversations.turns._LOUDNESS", -3.0)
    mix(write_tones(tmp_path / "tones"), tmp_path / "out")
    peaks = [np.abs(audio.load(file)).max() for file in (tmp_path / "out" / "conversations").glob("*.flac")]
    assert 0.85 < max(peaks) < 0.9


def test_the_result_builds_without_a_model_and_keeps_its_words_credit_and_splits(mixed, tmp_path):
    record = build(mixed, tmp_path / "data", settings={"write.url": "http://private.invalid/v1", "split.test": 0.3})
    built = read_config(tmp_path / "data", "refined")
    assert {id: (row["text"], row["words"], row["split"]) for id, row in built.items()} == {
        row["id"]: (row["text"], row["words"], "train") for row in rows_in(mixed)
    }
    assert record.sources[0].license == "cc0-1.0" and "VoxConverse" in record.sources[0].credit
    assert "private.invalid" not in record.model_dump_json()


def test_a_seed_repeats_a_killed_run_resumes_and_another_seed_leaves_nothing_behind(
    tones, mixed, tmp_path, monkeypatch
):
    save, saved = Products.save, []

    def killed_at_the_second(self, *arguments):
        if saved:
            raise KeyboardInterrupt
        saved.append(save(self, *arguments))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Products, "save", killed_at_the_second)
        mix(tones, tmp_path, max_seconds=8)
    with pytest.raises(PhoasrError, match="no conversations yet"):
        open_source(tmp_path)
    early = stamps(tmp_path, "**/*.flac")
    mix(tones, tmp_path, max_seconds=8)
    assert contents(tmp_path) == contents(mixed) and early and early < stamps(tmp_path, "**/*.flac")

    mix(tones, tmp_path, seed=1, conversations=1)
    assert {file.name for file in (tmp_path / "clips").iterdir()} == {f"{row['id']}.flac" for row in rows_in(tmp_path)}
    assert {file.name.split(".")[0] for file in (tmp_path / "conversations").iterdir()} == {"mixed-1-00001"}


def test_speakers_stay_in_their_splits(tmp_path):
    def columns(speaker, number):
        return {"split": "test" if speaker in ("s0", "s1") and number else "train"}

    record = mix(write_tones(tmp_path / "tones", speakers=4, columns=columns), tmp_path / "out")
    heard = {(row["split"], word["speaker"]) for row in rows_in(tmp_path / "out") for word in row["words"]}
    assert heard == {("test", "s0"), ("test", "s1"), ("train", "s2"), ("train", "s3")}
    assert set(record.splits) == {"train", "test"}
    rejects = rows_in(tmp_path / "out", "rejects/mix.jsonl")
    assert {row["id"] for row in rejects if row["rejected"] == "mix: speaker is in test"} == {"s0-0", "s1-0"}


@pytest.mark.parametrize("order", [1, -1])
def test_in_one_build_with_their_clips_conversations_lose_the_held_out_speakers(tmp_path, order):
    tones = write_tones(tmp_path / "tones", speakers=8, each=4, columns=lambda who, _: {"speaker": f"Cô {who}"})
    mix(tones, tmp_path / "talks")
    assert {len(line.split()) for file in tmp_path.rglob("*.rttm") for line in file.read_text().splitlines()} == {10}
    build([tones, tmp_path / "talks"][::order], tmp_path / "data", settings=NO_MODELS)
    rows = read_config(tmp_path / "data", "refined").values()
    trained, held = (
        {who for row in rows if (row["split"] == "train") == side for who in speakers_of(row)} for side in (1, 0)
    )
    assert held and not trained & held and any(row["source"] == "talks" for row in rows)
    assert any("another split" in row["rejected"] for row in read_config(tmp_path / "data", "rejects").values())


def test_a_speaker_who_is_removed_leaves_the_conversations_too(tones, mixed, tmp_path):
    (file := tmp_path / "corrections.json").write_text(json.dumps({"speakers": [{"source": "tones", "name": "s1"}]}))
    build(mixed, tmp_path / "data", corrections=file)
    kept = {id for config in ("refined", "raw") for id in read_config(tmp_path / "data", config)}
    assert kept == {row["id"] for row in rows_in(mixed) if "s1" not in speakers_of(row)} != set()


def test_a_build_is_mixed_as_its_own_files_are(tones, tmp_path):
    build(tones, tmp_path / "data", settings=NO_MODELS | {"split.enabled": False, "expand.enabled": False})
    for name, source in (("built", tmp_path / "data"), ("listed", tones)):
        mix(source, tmp_path / name, conversations=2)
    assert rows_in(tmp_path / "built") == rows_in(tmp_path / "listed")


def test_bad_clips_are_set_aside_and_the_others_are_mixed(tmp_path):
    faults = {
        1: ({"speaker": None}, "no speaker is named"),
        2: ({"words": None}, "no word times"),
        3: ({"text": "other words"}, "do not cover the text"),
        4: ({"audio": "missing.wav"}, "missing audio"),
        5: ({"audio": "broken.wav"}, "broken audio"),
        6: ({"text": "late", "words": [{"word": "late", "start": 90, "end": 91}]}, "past the end"),
    }

    def columns(speaker, number):
        return faults[number][0] if speaker == "s0" and number in faults else {}

    manifest = write_tones(tmp_path / "tones", each=12, columns=columns)
    (manifest.parent / "broken.wav").write_bytes(b"RIFF")
    assert mix(manifest, tmp_path / "out", conversations=8).splits["train"].rows
    reasons = {row["id"]: row["rejected"] for row in rows_in(tmp_path / "out", "rejects/mix.jsonl")}
    assert all(reason in reasons[f"s0-{number}"] for number, (_, reason) in faults.items())


def test_one_speaker_or_nothing_spoken_is_a_clear_error(tmp_path):
    with pytest.raises(PhoasrError, match=r"two named speakers(.|\n)*8 mix: no other speaker"):
        mix(write_tones(tmp_path / "tones", speakers=1), tmp_path / "out")
    with pytest.raises(PhoasrError, match="Run `speak` first"):
        mix(None, tmp_path / "out")


def test_what_may_not_be_published_stays_so(tones, tmp_path):
    converse(tmp_path, "mix", tones, settings={"source.local_only": True, "mix.conversations": 1})
    assert open_source(tmp_path).local_only


def test_gaps_and_turn_order_come_from_the_users_rttm(tones, tmp_path, capsys):
    (tmp_path / "own.rttm").write_text(rttm_text("t", [Stretch(3 * n, 3 * n + 2.3, "AB"[n % 2]) for n in range(40)]))
    main(["converse", "mix", str(tones), "--out", str(tmp_path / "out"), "--rttm", str(tmp_path / "own.rttm")])
    same, change = measure_gaps(read_rttm([tmp_path / "out"]))
    assert not same and {gap.seconds for gap in change} == {0.7}
    assert "train: " in capsys.readouterr().out


def test_a_room_adds_a_tail_and_no_delay(tones, tmp_path):
    for rooms in (0, 1):
        mix(tones, tmp_path / str(rooms), conversations=1, rooms=rooms)
    dry, wet = (audio.load(tmp_path / name / "conversations" / "mixed-0-00001.flac") for name in "01")
    assert rows_in(tmp_path / "0") == rows_in(tmp_path / "1")
    assert abs(np.argmax(abs(wet) > 1e-3) - np.argmax(abs(dry) > 1e-3)) < 40
    assert np.count_nonzero(wet) > 1.1 * np.count_nonzero(dry)


@pytest.mark.parametrize("aligned", [True, False])
def test_real_vietnamese_clips_are_trimmed_and_mixed(speech, tmp_path, aligned):
    folder = speech / "commonvoice-vi"
    clips = list(open_source(folder / "dev.tsv").rows())
    lines = [
        {"audio": row["audio"]["path"], "text": row["text"], "speaker": row["speaker"], "id": row["id"]}
        for _, own in groupby(sorted(clips, key=lambda row: row["speaker"]), lambda row: row["speaker"])
        for row in list(own)[:3]
    ]
    (tmp_path / "clips.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    converse(tmp_path / "out", "mix", tmp_path / "clips.jsonl", recipe="light", settings={"align.enabled": aligned})

    lengths = {line["id"]: len(audio.load(line["audio"])) / 16_000 for line in lines}
    turns = [one for file in (tmp_path / "out").glob("conversations/*.json") for one in json.loads(file.read_text())]
    assert len(turns) >= 6 and all(0.5 < one["end_time"] - one["start_time"] < lengths[one["clip"]] for one in turns)
    rows = rows_in(tmp_path / "out")
    assert any("<sc>" in row["text"] for row in rows) and all(bool(row["words"]) == aligned for row in rows)
    for words in (row["words"] for row in rows if aligned):
        assert all(a["end"] <= b["start"] for a, b in pairwise(words) if a["speaker"] == b["speaker"])
    assert open_source(tmp_path / "out").local_only
