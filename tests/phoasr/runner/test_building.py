import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import phoasr
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.processors import Align, Expand
from phoasr.processors.step import reject_or_waive
from support.builds import NO_MODELS, read_build, read_config, speakers, stamps, write_corpus


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def build(out):
    def run(sources, settings=None, to=out, **options):
        return phoasr.build(sources, to, settings=NO_MODELS | {"build.shard_rows": 10} | (settings or {}), **options)

    return run


@pytest.fixture
def messy(tmp_path):
    folder = tmp_path / "messy"
    bad = [{"audio": name} for name in ("broken.wav", "silent.wav", "absent.wav")]
    source = write_corpus(folder, speakers(8) + speakers(1, 6, speaker="talker") + bad)
    (folder / "broken.wav").write_bytes(b"RIFF no audio here")
    soundfile.write(folder / "silent.wav", np.zeros(16_000), 16_000)
    return source


def redone(out, before):
    """The steps whose columns were written since `before`."""
    return {path.split("-")[-2] for path, _ in stamps(out, "**/columns/*") - before}


def test_all_six_configs_load_with_datasets(build, messy, out, tmp_path):
    from datasets import Audio, load_dataset

    record = build(messy, {"balance.speaker_minutes": 1.5 / 60})
    names = ["refined", "extended", "timestamped", "cleaned", "raw", "rejects"]
    assert list(record.configs()) == names
    loaded = {name: load_dataset(str(out), name, cache_dir=str(tmp_path / "cache")) for name in names}
    sizes = {name: sum(splits.num_rows.values()) for name, splits in loaded.items()}
    assert (sizes["raw"], sizes["cleaned"], sizes["timestamped"], sizes["rejects"]) == (33, 30, 27, 6)
    assert loaded["refined"].num_rows == {"train": 21, "validation": 3, "test": 3}
    assert list(loaded["timestamped"]) == list(loaded["extended"]) == ["train"]
    assert loaded["refined"]["test"].features["audio"] == Audio(sampling_rate=16_000)
    assert "audio" not in loaded["rejects"]["train"].features
    streamed = load_dataset(str(out), split="train", streaming=True).cast_column("audio", Audio(decode=False))
    row = next(iter(streamed))
    assert row["audio"]["bytes"].startswith(b"fLaC") and len(audio.load(row["audio"])) == 8000


def test_every_row_is_kept_or_has_its_reason(build, messy, out, tmp_path):
    (source,) = build(messy).sources
    rows = read_build(out)
    assert rows["raw"].keys() == rows["timestamped"].keys() | rows["rejects"].keys()
    assert source.read.rows == 33 == source.steps[-1].kept.rows + len(rows["rejects"])
    assert sorted(row["rejected"].split(" (")[0] for row in rows["rejects"].values()) == [
        "clean: broken audio",
        "clean: silent",
        "source: missing audio file",
    ]
    assert rows["raw"]["messy-0"]["audio"] == {"bytes": (tmp_path / "messy/0.wav").read_bytes(), "path": "0.wav"}


def test_extended_has_capped_rows_but_no_held_out_speaker_and_no_row_without_text(build, tmp_path, out):
    rows = speakers(8, 6) + speakers(1, 2, speaker="held", split="test") + speakers(1, 9, speaker="held")
    rows += speakers(1, 9, speaker="mute", text=None)
    build(write_corpus(tmp_path / "a", rows), {"balance.speaker_minutes": 1.5 / 60})
    refined, extended = read_config(out, "refined"), read_config(out, "extended")
    held_out = {row["speaker"] for row in refined.values() if row["split"] != "train"}
    assert not held_out & {row["speaker"] for row in extended.values()}
    assert {id for id, row in refined.items() if row["split"] == "train"} < extended.keys()
    capped = [row for row in extended.values() if row["rejected"]]
    assert capped and all("balance" in row["rejected"] and row["spoken_text"] for row in capped)


def test_a_rerun_writes_nothing_and_imports_no_torch(build, messy, out):
    build(messy)
    before = stamps(out) | stamps(out, "*.*l") | stamps(out, "*.json")
    settings = NO_MODELS | {"build.shard_rows": 10}
    code = (
        f"import phoasr, sys; phoasr.build({messy!r}, {str(out)!r}, settings={settings}); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    assert stamps(out) | stamps(out, "*.*l") | stamps(out, "*.json") == before


def test_a_changed_setting_redoes_that_step_and_later_ones(build, messy, out, tmp_path):
    settings = {"balance.speaker_minutes": 1}
    build(messy, settings)
    for change, steps in [
        ({"split.seed": 1}, set()),
        ({"expand.digits": False}, {"expand", "extend"}),
        ({"balance.speaker_minutes": 0.02}, {"balance", "expand", "extend"}),
        ({"source.license": "cc0-1.0", "source.allow_outside": True}, set()),
        ({"clean.loudness": -30}, {"clean", "balance", "expand", "extend"}),
    ]:
        before = stamps(out, "**/columns/*")
        build(messy, settings := settings | change)
        assert redone(out, before) == steps
    build(messy, settings, to=tmp_path / "fresh")
    assert read_build(out) == read_build(tmp_path / "fresh")
    assert {path for path, _ in stamps(out)} == {path for path, _ in stamps(tmp_path / "fresh")}
    assert {row["license"] for row in read_config(out, "raw").values()} == {"cc0-1.0"}


def test_a_new_version_of_a_step_is_not_served_from_the_cache(build, messy, out, monkeypatch):
    build(messy)
    before = stamps(out, "**/columns/*")
    monkeypatch.setattr(Expand, "version", Expand.version + 1)
    build(messy)
    assert redone(out, before) == {"expand", "extend"}


def test_a_changed_input_redoes_its_shard_only(build, tmp_path, out):
    rows = speakers(10)
    source = write_corpus(tmp_path / "a", rows)
    build(source)
    before = stamps(out, "**/columns/*-clean-*")
    rows[12]["text"] = "Một câu khác."
    write_corpus(tmp_path / "a", rows)
    soundfile.write(tmp_path / "a/25.wav", np.zeros(9000), 16_000)
    build(source)
    changed = sorted(path.rpartition("/")[2][:5] for path, _ in stamps(out, "**/columns/*-clean-*") - before)
    assert changed == ["00001", "00002"]
    assert read_config(out, "cleaned")["a-12"]["text"] == "Một câu khác."
    assert list(read_config(out, "rejects")) == ["a-25"]


def test_a_shorter_input_leaves_no_old_file(build, messy, out, tmp_path):
    build(messy)
    record = build(write_corpus(tmp_path / "messy", speakers(5, 1)))
    assert {path for path, _ in stamps(out, "data/**/*.parquet")} == {file.path for file in record.files}
    assert len(read_config(out, "raw")) == 5


def test_audio_is_stored_once(build, tmp_path, out):
    build(write_corpus(tmp_path / "a", speakers(10), seconds=5), {"build.raw": False})
    flac = sum(len(row["audio"]["bytes"]) for row in read_config(out, "cleaned").values())
    assert sum(path.stat().st_size for path in out.rglob("*.parquet")) < 1.1 * flac
    assert "raw" not in read_build(out)


def test_an_added_source_changes_no_old_row_and_gives_way(build, tmp_path, out):
    first = write_corpus(tmp_path / "a", speakers(10))
    build(first)
    old, files = read_config(out, "refined"), stamps(out)
    held_out = next(id for id, row in old.items() if row["split"] == "test")
    second = write_corpus(tmp_path / "b", [*speakers(5), {"audio": "copy.wav"}, {"id": "a-0"}], seed=1)
    shutil.copy(tmp_path / "a" / f"{held_out[2:]}.wav", tmp_path / "b/copy.wav")
    build([second, first])
    new = read_config(out, "refined")
    assert files <= stamps(out) and {id: new[id] for id in old} == old
    assert "earlier source" in read_config(out, "rejects")["b-15"]["rejected"]
    assert new["a-0@b"]["source"] == "b"
    build([second, first], {"expand.digits": False})
    assert read_config(out, "refined")["a-0@b"]["audio"] == new["a-0@b"]["audio"]


def test_a_source_that_is_left_out_keeps_its_work(build, tmp_path, out):
    first, second = (write_corpus(tmp_path / name, speakers(3), seed=ord(name)) for name in "ab")
    build([first, second])
    files = stamps(out)
    assert [source.name for source in build(first).sources] == ["a"]
    build([first, second])
    assert stamps(out) == files


def test_settings_differ_by_source(build, tmp_path):
    sources = [write_corpus(tmp_path / name, speakers(3), seed=ord(name)) for name in "ab"]
    record = build(sources, {"sources.b.clean.min_seconds": 1, "sources.a.limit": 4, "sources.a.local_only": True})
    assert [(each.read.rows, each.steps[-1].kept.rows, each.local_only) for each in record.sources] == [
        (4, 4, True),
        (9, 0, False),
    ]
    with pytest.raises(PhoasrError, match=r"no source sources\.c\."):
        build(sources, {"sources.c.limit": 1})


def test_deleted_data_files_are_made_again(build, messy, out):
    record = build(messy)
    rows = read_build(out)
    (out / record.configs()["refined"]["train"][0].path).unlink()
    build(messy)
    assert read_build(out) == rows


def test_nothing_published_names_a_local_folder(build, tmp_path, out):
    write_corpus(tmp_path / "elsewhere", speakers(1))
    rows = [*speakers(3), {"audio": str(tmp_path / "elsewhere/0.wav")}, {"audio": str(tmp_path / "gone.wav")}]
    write_corpus(tmp_path / "a", [*rows, {"audio": "secret.env"}])
    (tmp_path / "a/secret.env").write_text("TOKEN=hunter2")
    (tmp_path / "mine.yaml").write_text("sources:\n  a:\n    path: a/manifest.jsonl\n")
    record = build([], recipe=tmp_path / "mine.yaml")
    assert record.sources[0].outside_rows == 1
    published = repr(read_build(out)) + (out / "README.md").read_text() + (out / "build.json").read_text()
    assert tmp_path.name not in published and "hunter2" not in published


def test_subsets_have_equal_hours_of_each_region(build, tmp_path, out):
    counts = {"north": 12, "central": 4, "south": 7, None: 3}
    rows = [{"region": region} for region, count in counts.items() for _ in range(count)]
    source = write_corpus(tmp_path / "a", [*rows, {"split": "test"}, {"split": "validation"}])
    configs = build(source, {"build.region_subsets": True}).configs()
    for name, size in {"north": 4, "central": 4, "south": 4, "mixed": 12}.items():
        train = [row for row in read_config(out, f"region_{name}").values() if row["split"] == "train"]
        assert len(train) == size and (name == "mixed" or {row["region"] for row in train} == {name})
        assert configs[f"region_{name}"]["test"] == configs["refined"]["test"]


def test_corrections_keep_drop_correct_and_remove(build, tmp_path, out):
    source = write_corpus(tmp_path / "a", speakers(8, 4))
    settings = {"balance.speaker_minutes": 1.5 / 60}
    build(source, settings)
    before = read_build(out)
    capped = next(id for id, row in before["rejects"].items() if row["speaker"] == "s1")
    dropped, retyped = [id for id, row in before["refined"].items() if row["speaker"] == "s2"][:2]
    clips = [
        {"id": capped, "decision": "keep"},
        {"id": dropped, "decision": "drop"},
        {"id": retyped, "text": "Hoà có 3 con."},
    ]
    (tmp_path / "fixes.json").write_text(json.dumps({"clips": clips, "speakers": [{"name": "s0"}]}))
    build(source, settings, corrections=tmp_path / "fixes.json")
    after = read_build(out)
    assert capped in after["refined"] and dropped in after["rejects"] and dropped not in after["extended"]
    assert (after["refined"][retyped]["text"], after["refined"][retyped]["spoken_text"]) == (
        "Hòa có 3 con.",
        "Hòa có ba con.",
    )
    assert not any(row["speaker"] == "s0" for rows in after.values() for row in rows.values())
    assert after["rejects"]["a-0"]["rejected"] == "corrections: speaker removed"
    assert all(row["split"] == before["refined"].get(id, row)["split"] for id, row in after["refined"].items())
    build(source, settings)
    assert read_build(out) == after
    (tmp_path / "fixes.json").write_text("{}")
    build(source, settings, corrections=tmp_path / "fixes.json")
    assert read_build(out) == before


def test_a_model_that_cannot_be_had_stops_the_run_before_the_first_row(build, messy, out):
    with pytest.raises(PhoasrError, match="--recipe light"):
        build(messy, {"align.enabled": True, "align.model": "no/such/model"})
    assert not out.exists()


def test_the_command_prints_the_table_and_names_the_report(messy, out, capsys):
    off = [f"--set={key}=false" for key in NO_MODELS]
    main(["build", messy, "--dry-run", "--out", str(out)])
    printed = capsys.readouterr().out
    assert "PhoWhisper" in printed and "Disk" in printed and not out.exists()
    main(["build", messy, "--out", str(out), "--license", "cc0-1.0", *off])
    printed = capsys.readouterr().out
    assert "1 broken audio" in printed and printed.rstrip().endswith(str(out / "report.html"))
    assert (out / "report.html").is_file()


def test_a_row_kept_only_for_test_is_not_trained_on(build, tmp_path, out, monkeypatch):
    def check(self, rows):
        for row in rows:
            if row["split"] == "test":
                reject_or_waive(row, "verify", "wrong", keep_test=True)

    monkeypatch.setattr(Expand, "writes", Expand.writes | {"waived": Align.writes["waived"]})
    monkeypatch.setattr(Expand, "process", check)
    source = write_corpus(tmp_path / "a", [*speakers(5), {"split": "test"}, {"split": "test", "text_origin": "model"}])
    build(source)
    rows = read_build(out)
    assert rows["refined"]["a-15"]["split"] == "test" and "a-16" not in rows["refined"] | rows["extended"]
    assert "fit only for test" in rows["rejects"]["a-16"]["rejected"]
    (tmp_path / "fixes.json").write_text(json.dumps({"clips": [{"id": "a-16", "decision": "keep"}]}))
    build(source, corrections=tmp_path / "fixes.json")
    assert "a-16" in read_config(out, "refined")
