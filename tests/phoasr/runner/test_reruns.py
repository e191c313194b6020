import shutil

import pytest

import phoasr
from phoasr.core.errors import PhoasrError
from support.builds import NO_MODELS, read_build, speakers, stamps, write_corpus


@pytest.fixture
def build(tmp_path):
    def run(source, settings=None, **options):
        settings = NO_MODELS | {"build.shard_rows": 4} | (settings or {})
        return phoasr.build(source, tmp_path / "out", settings=settings, **options).sources[0]

    return run


@pytest.fixture
def source(tmp_path):
    return write_corpus(tmp_path / "a", speakers(3))


def test_local_only_lasts_until_it_is_set_to_false(build, source):
    said = [{"source.local_only": True}, {}, {"sources.a.local_only": False}, {}]
    assert [build(source, settings).local_only for settings in said] == [True, True, False, False]


@pytest.mark.parametrize("folder", ["../drive", "{}/drive"])
def test_audio_that_is_all_gone_stops_the_build_and_one_file_does_not(folder, build, tmp_path):
    write_corpus(tmp_path / "drive", speakers(3))
    rows = [{"audio": f"{folder.format(tmp_path)}/{index}.wav"} for index in range(9)]
    build(source := write_corpus(tmp_path / "a", rows))
    before = read_build(tmp_path / "out")
    (tmp_path / "drive").rename(tmp_path / "away")
    with pytest.raises(PhoasrError, match="Mount its drive"):
        build(source, {"source.allow_outside": True})
    assert read_build(tmp_path / "out") == before
    (tmp_path / "away").rename(tmp_path / "drive")
    (tmp_path / "drive/8.wav").unlink()
    assert build(source, {"source.allow_outside": True}).steps[-1].kept.rows == 8


def test_a_limit_may_grow_but_not_cut_a_build_short(build, source, tmp_path):
    assert [build(source, limit=limit).read.rows for limit in (5, None, 9)] == [5, 9, 9]
    with pytest.raises(PhoasrError, match="would delete the rest"):
        build(source, limit=5)
    shutil.rmtree(tmp_path / "out/.phoasr/sources/a")
    assert build(source, limit=5).read.rows == 5 == len(read_build(tmp_path / "out")["raw"])


def test_a_source_may_move_but_a_namesake_does_not_replace_it(build, source, tmp_path):
    build(source)
    before = stamps(tmp_path / "out")
    with pytest.raises(PhoasrError, match="another name"):
        build(write_corpus(tmp_path / "other/a", speakers(3), seed=1))
    (tmp_path / "a").rename(tmp_path / "moved")
    build(f"a={tmp_path}/moved/manifest.jsonl")
    assert stamps(tmp_path / "out") == before
