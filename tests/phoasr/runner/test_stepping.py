import json

import numpy as np
import pytest
import soundfile

import phoasr
from phoasr.cli import main
from phoasr.core.errors import PhoasrError
from support.builds import speakers, write_corpus


@pytest.fixture
def source(tmp_path):
    return write_corpus(tmp_path / "a", [{"audio": "absent.wav"}, *speakers(25)])


def step(name, source, tmp_path, *options):
    main(["step", name, source, "--out", str(tmp_path / "rows.jsonl"), *options])
    return [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("name", ["segment", "clean", "balance", "expand", "split"])
def test_every_row_comes_out_in_order_without_audio(name, source, tmp_path):
    rows = step(name, source, tmp_path, "--set", "build.shard_rows=20")
    assert [row["id"] for row in rows] == [f"a-{index}" for index in range(76)]
    assert [bool(row["rejected"]) for row in rows] == [True] + [False] * 75
    assert "audio" not in rows[1]
    assert {path.name for path in tmp_path.iterdir()} == {"a", "rows.jsonl"}


def test_a_fit_sees_the_whole_source_and_its_notes_are_shown(tmp_path, capsys):
    source = write_corpus(tmp_path / "a", speakers(1, 20))
    rows = step("balance", source, tmp_path, "--set=balance.speaker_minutes=0.05", "--set=build.shard_rows=3")
    assert sum(row["rejected"] is None for row in rows) == 6
    assert {row["split"] for row in step("split", source, tmp_path)} == {"train", "validation", "test"}
    printed = capsys.readouterr()
    assert "by clip" in printed.err and "kept 6 of 20 rows" in printed.out


def test_clean_alone_rejects_a_long_file_but_cuts_marked_parts(tmp_path):
    source = write_corpus(tmp_path / "a", [{"audio": "long.wav"}, {"audio": "long.wav", "start": 2, "end": 5}])
    soundfile.write(tmp_path / "a/long.wav", np.random.default_rng(0).normal(0, 0.1, 8000 * 40), 8000)
    whole, part = step("clean", source, tmp_path)
    assert whole["rejected"].startswith("clean: too long") and (part["rejected"], part["duration"]) == (None, 3.0)
    assert "turned off" in step("clean", source, tmp_path, "--set=segment.enabled=false")[1]["rejected"]


def test_the_source_is_never_overwritten(source, tmp_path):
    with pytest.raises(PhoasrError, match="the source itself"):
        phoasr.run_step("clean", source, tmp_path / "a/manifest.jsonl")


def test_a_wrong_name_gets_the_nearest(source, tmp_path):
    with pytest.raises(PhoasrError, match="Did you mean verify"):
        phoasr.run_step("verfy", source, tmp_path / "rows.jsonl")


def test_in_a_folder_source_only_an_earlier_output_is_overwritten(source, tmp_path):
    folder = tmp_path / "a"
    for name in ("manifest.jsonl", "1.wav"):
        with pytest.raises(PhoasrError, match="one of its files"):
            phoasr.run_step("expand", folder, folder / name)
    assert phoasr.run_step("expand", folder, folder / "rows.out") == phoasr.run_step(
        "expand", folder, folder / "rows.out"
    )
