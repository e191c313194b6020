import gzip
import io
import tarfile

import pytest

from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders import archives, open_source
from support.corpora import columns, tar_bytes, tone, write, zip_bytes

VIVOS = {
    "vivos/train/waves/VIVOSSPK01/VIVOSSPK01_R002.wav": tone(pitch=200),
    "vivos/train/waves/VIVOSSPK01/VIVOSSPK01_R001.wav": tone(pitch=100),
    "vivos/train/prompts.txt": "VIVOSSPK01_R001 KHÁCH SẠN\nVIVOSSPK01_R002 CHỈ\nVIVOSSPK01_R003 MẤT\n",
    "vivos/train/genders.txt": "VIVOSSPK01 f\n",
    "__MACOSX/vivos/._a.wav": b"",
}
PACKED = {"v.zip": zip_bytes(VIVOS), "v.tar.gz": tar_bytes(VIVOS), "v.tar.xz": tar_bytes(VIVOS, "w:xz")}


@pytest.mark.parametrize("name", PACKED)
def test_an_archive_gives_its_folders_rows_without_being_unpacked(tmp_path, name):
    rows = open_source(write(tmp_path, {name: PACKED[name]}) / name).rows()
    *rows, missing = sorted(rows, key=lambda row: bool(row["rejected"]))
    assert {row["text"]: row["audio"]["bytes"] for row in rows} == {
        "khách sạn": tone(pitch=100),
        "chỉ": tone(pitch=200),
    }
    assert set(columns(rows, "split", "gender", "license")) == {("train", "female", "cc-by-nc-sa-4.0")}
    assert missing["rejected"] == "source: missing audio file (VIVOSSPK01_R003)"
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_vlsp_is_a_tar_called_rar_with_missing_words(tmp_path):
    files = {"a.wav": tone(), "a.txt": "một <unk> ba", "b.wav": tone(), "b.txt": "hai", "c.txt": "no audio"}
    packed = tar_bytes({f"vlsp2020_train_set_02/{name}": content for name, content in files.items()}, "w")
    source = open_source(write(tmp_path, {"download.rar": packed}) / "download.rar")
    assert source.corpus.name == "vlsp2020"
    assert columns(source.rows(), "rejected") == ["source: words are missing from the transcript (<unk>)", None]


def test_a_manifest_beside_its_archives(tmp_path):
    files = {"one.zip": zip_bytes({"a.wav": tone()}), "two.tar.gz": tar_bytes({"wavs/b.wav": tone()})}
    source = open_source(write(tmp_path, files | {"metadata.csv": "file_name,text\na.wav,một\nwavs/b.wav,hai\n"}))
    assert [(row["text"], row["audio"]["bytes"]) for row in source.rows()] == [("một", tone()), ("hai", tone())]


def test_nothing_in_an_archive_leads_outside_it(tmp_path):
    private = write(tmp_path, {"private.wav": tone()}) / "private.wav"
    listed = [{"audio": path} for path in (str(private), "../private.wav", "link.wav", "hard.wav")]
    buffer = io.BytesIO(tar_bytes({"m.jsonl": listed, "own.wav": b"own"}, "w"))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        for name, kind, target in [("link.wav", tarfile.SYMTYPE, private), ("hard.wav", tarfile.LNKTYPE, "own.wav")]:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, str(target)
            archive.addfile(member)
    rows = open_source(write(tmp_path, {"in/a.tar": buffer.getvalue()}) / "in/a.tar").rows()
    assert [row["audio"] and row["audio"]["bytes"] for row in rows] == [None, None, None, b"own"]


def test_an_archive_that_expands_too_far_is_refused_by_its_headers(tmp_path, monkeypatch):
    member = tarfile.TarInfo("a.wav")
    member.size = 1 << 40
    monkeypatch.setattr(archives, "_ALWAYS_ALLOWED_BYTES", 0)
    write(tmp_path, {"a.tar.gz": gzip.compress(member.tobuf()), "a.zip": zip_bytes({"a.wav": bytes(1 << 20)})})
    for name in ("a.tar.gz", "a.zip"):
        with pytest.raises(PhoasrError, match="over 100 times its size"):
            open_source(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", PACKED["v.zip"][:-100], "damaged"),
        ("a.tar.gz", PACKED["v.tar.gz"][:-200], "damaged"),
        ("a.rar", b"Rar!\x1a\x07", "Unpack it"),
    ],
    ids=["zip", "tar", "rar"],
)
def test_an_unreadable_archive_says_what_to_do(tmp_path, name, content, message):
    with pytest.raises(PhoasrError, match=message):
        open_source(write(tmp_path, {name: content}) / name)


def test_a_huge_file_is_one_rejected_row(tmp_path):
    with (tmp_path / "a.wav").open("wb") as file:
        file.truncate(17 << 30)
    assert "over 16 GiB" in next(open_source(tmp_path).rows())["rejected"]
