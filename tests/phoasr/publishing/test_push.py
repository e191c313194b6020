import io
import json
import shutil

import pyarrow.parquet as pq
import pytest
from datasets import Audio, get_dataset_config_names, load_dataset

import phoasr
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.build_record import BuildRecord
from phoasr.core.errors import PhoasrError
from phoasr.core.loading import open_dataset
from support.source_builds import SILENT, build_sources

REPO = "org/phoasr"
SOURCES = {
    "open": [*({"split": "train"} for _ in range(4)), {"split": "test"}, SILENT, {"audio": "gone.wav"}],
    "noderivs": [{}, SILENT],
    "vague": [{}, SILENT],
    "mixed": [{"license": "cc-by-4.0"}, {"license": "cc-by-4.0"} | SILENT, {}, SILENT],
    "homeonly": [{}, SILENT],
    "borrowed": [{"audio": "../vague/0.wav"}],
}
SETTINGS = {
    "sources.open.license": "cc0-1.0",
    "sources.noderivs.license": "cc-by-nc-nd-4.0",
    "sources.homeonly.license": "cc0-1.0",
    "sources.homeonly.local_only": True,
    "sources.borrowed.license": "cc0-1.0",
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return build_sources(tmp_path_factory.mktemp("sources"), SOURCES, SETTINGS)


def push(build, *sources, tag="v1", **options):
    """Push these sources alone."""
    return phoasr.push(build, REPO, tag=tag, leave_out=SOURCES.keys() - set(sources), **options)


def ids(hub, revision="v1"):
    """The rows in any uploaded file."""
    files = [content for path, content in hub.files(REPO, revision).items() if path.endswith(".parquet")]
    return {id for content in files for id in pq.read_table(io.BytesIO(content))["id"].to_pylist()}


def card(hub):
    return hub.files(REPO)["README.md"].decode()


def test_a_pushed_build_loads_and_streams_with_the_stock_client(hub, build, capsys):
    main(["push", str(build), REPO, "--tag", "v1", "--leave-out", "noderivs,vague,mixed,borrowed"])
    printed = capsys.readouterr()
    commit = hub.repo(REPO).tags["v1"]
    assert printed.out == f"{REPO}@v1 {commit}\n"
    size = sum(len(content) for path, content in hub.files(REPO).items() if path.endswith(".parquet"))
    assert f"private: {len(hub.files(REPO)) - 3} data files, {size / 1000:.0f}kB" in printed.err
    assert hub.repo(REPO).private
    configs = get_dataset_config_names(REPO, revision="v1")
    assert configs == ["refined", "extended", "timestamped", "cleaned", "raw", "rejects"]
    for streaming in (False, True):
        rows = load_dataset(REPO, revision="v1", streaming=streaming)["test"]
        assert rows.features["audio"] == Audio(16_000)
        row = next(iter(rows.cast_column("audio", Audio(decode=False))))
        assert (row["id"], len(audio.load(row["audio"]))) == ("open-4", 8000)
        opened = open_dataset(f"{REPO}@v1", streaming=streaming)
        assert (opened.commit, next(iter(opened.splits["test"]))["audio"]) == (commit, row["audio"])


def test_caches_the_report_local_paths_and_local_only_sources_stay_home(hub, build):
    phoasr.push(build, REPO, tag="v1", allow_outside=True)
    files = hub.files(REPO)
    assert {path for path in files if not path.endswith(".parquet")} == {".gitattributes", "README.md", "build.json"}
    for path, content in files.items():
        if path.endswith(".parquet"):
            content = repr(pq.read_table(io.BytesIO(content)).to_pylist()).encode()
        assert b"homeonly" not in path.encode() + content
        assert str(build.parent).encode() not in content
    assert {id.partition("-")[0] for id in ids(hub)} == SOURCES.keys() - {"homeonly"}


def test_configs_limit_the_files_and_the_card_and_older_files_leave_main(hub, build):
    push(build, "open", "vague")
    hub.seed(REPO, hub.files(REPO) | {"NOTES.md": b"Added on the Hub."}, private=True)
    push(build, "open", tag="v2", configs=["rejects"])
    assert ids(hub, "main") == {"open-5", "open-6"}
    assert "vague-0" in ids(hub, "v1")
    assert "NOTES.md" in hub.files(REPO)
    assert "refined" not in card(hub)
    assert "vague" not in card(hub)
    assert len(load_dataset(REPO, revision="v2")["train"]) == 2


def test_a_public_push_names_what_may_not_be_shared_and_the_ways_out(hub, build):
    with pytest.raises(PhoasrError) as refusal:
        push(build, "open", "noderivs", "vague", "mixed", public=True)
    message = str(refusal.value)
    assert "noderivs (2 rows): cc-by-nc-nd-4.0 does not allow" in message
    assert "vague (2 rows): the licence is unknown. If you know it, state it with --license vague=ID" in message
    assert "some rows of mixed" in message
    assert "--leave-out-restricted" in message
    assert "open" not in message
    assert not hub.log


def test_restricted_rows_leave_every_config_and_the_figures(hub, build):
    before = sorted(build.rglob("*"))
    commit = push(build, "open", "noderivs", "vague", "mixed", public=True, leave_out_restricted=True)
    assert not hub.repo(REPO).private
    assert {id for id in ids(hub) if not id.startswith("open")} == {"mixed-0", "mixed-1"}
    assert "license: cc-by-4.0" in card(hub)
    assert not any(word in card(hub) for word in ("noderivs", "vague", ", unknown"))
    record = BuildRecord.model_validate_json(hub.files(REPO)["build.json"])
    mixed = record.sources[1]
    lost = sum(tally.rows for step in mixed.steps for tally in step.rejected.values())
    assert (mixed.read.rows, mixed.steps[-1].kept.rows, lost) == (2, 1, 1)
    for file in record.files:
        content = hub.files(REPO)[file.path]
        assert (len(content), pq.read_metadata(io.BytesIO(content)).num_rows) == (file.bytes, file.rows)
    assert len(load_dataset(REPO, "raw")["train"]) == 8
    assert push(build, "open", "noderivs", "vague", "mixed", public=True, leave_out_restricted=True) == commit
    assert sorted(build.rglob("*")) == before


def test_a_stated_licence_fills_in_only_an_unknown_one(hub, build):
    for source, license, message in [
        ("noderivs", "cc-by-4.0", "is under cc-by-nc-nd-4.0"),
        ("vague", "cc-by-nd-4.0", "may not be public"),
        ("vague", "ccby", "not one that phoasr knows"),
    ]:
        with pytest.raises(PhoasrError, match=message):
            push(build, source, public=True, licenses={source: license})
    push(build, "open", "vague", public=True, licenses={"vague": "CC BY-SA 4.0"})
    assert "license: cc-by-sa-4.0" in card(hub)
    assert "| vague | cc-by-sa-4.0 |" in card(hub)


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["borrowed"], {}, "borrowed .* outside .* --allow-outside"),
        (["homeonly"], {}, "No rows are left"),
        (["open"], {"configs": ["best"]}, "no config best .* refined"),
        (["open"], {"licenses": {"opne": "mit"}}, "no source opne"),
    ],
)
def test_refusals_come_before_any_request(hub, build, sources, options, message):
    with pytest.raises(PhoasrError, match=message):
        push(build, *sources, **options)
    assert not hub.log


def test_a_dry_run_only_shows(hub, build, capsys):
    assert push(build, "open", dry_run=True) is None
    assert "from open (cc0-1.0)" in capsys.readouterr().err
    assert not hub.log


def test_a_damaged_build_or_one_that_names_other_files_is_refused(hub, build, tmp_path):
    copy = shutil.copytree(build, tmp_path / "copy")
    record = json.loads((copy / "build.json").read_text())
    (copy / record["files"][0]["path"]).rename(tmp_path / "elsewhere.parquet")
    for path in (record["files"][0]["path"], "../elsewhere.parquet"):
        record["files"][0]["path"] = path
        (copy / "build.json").write_text(json.dumps(record))
        with pytest.raises(PhoasrError, match="missing, changed or outside"):
            push(copy, "open")


def test_a_rebuilt_folder_loads_its_new_rows_and_an_edited_card_goes_up(hub, tmp_path):
    for text in ("Một.", "Bốn."):
        folder = build_sources(tmp_path, {"mine": [{"text": text, "split": "train"}]})
        assert load_dataset(str(folder), "refined")["train"]["text"][0] == text
    with (folder / "README.md").open("a") as file:
        file.write("\nRecorded in a kitchen.\n")
    phoasr.push(folder, REPO, tag="v1")
    assert card(hub).endswith("Recorded in a kitchen.\n")
