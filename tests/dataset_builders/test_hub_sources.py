"""Replicas of the corpora's repositories, with their real file and column names, on a Hub on loopback."""

import json
import random

import pytest

from phoasr.cli import main
from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders import open_source
from phoasr.dataset_builders.corpora import corpora
from support.corpora import as_bytes, columns, parquet_bytes, tar_bytes, tone

TRAIN = "data/train-00000-of-00001.parquet"
VIMD = {"region": "South", "province_name": "CaMau", "filename": "a.wav", "text": "Dạ.", "speakerID": "s", "gender": 0}
# Each corpus's file, one of its records, and what that must become.
REPLICAS = {
    "vsv-1100": (TRAIN, {"transcription": "một"}, {"text": "một", "split": "train", "license": "apache-2.0"}),
    "vivoice": (TRAIN, {"text": "Một.", "channel": "@a"}, {"channel": "@a", "text_origin": "model"}),
    "bud500": ("data/test-00000-of-00105-be1a2c.parquet", {"transcription": "một"}, {"split": "test"}),
    "vlsp2020": (TRAIN, {"transcription": "một"}, {"text": "một", "license": "other"}),
    "vietnam-celeb": (TRAIN, {"original_file_path": "id00896/00010.wav"}, {"speaker": "id00896", "text": None}),
    "vimd": (
        "data/valid-00000-of-00013.parquet",
        VIMD,
        {"split": "validation", "gender": "female", "region": "south", "province": "Cà Mau", "speaker": "s"},
    ),
    "lsvsc": (
        TRAIN,
        {"transcription": "một", "dialect": "minority ethnic group dialect", "age": "very old", "gender": "male"},
        {"region": None, "age": "old", "gender": "male"},
    ),
    "fosd": (TRAIN, {"transcription": "một -N hai\\r\\n"}, {"text": "một hai"}),
    "vietmed": (
        "data/cv-00000-of-00001.parquet",
        {"text": "một", "utterance_id": "u", "speaker_name": "VietMed_006_a", "accent": "South East"},
        {"id": "u", "split": "train", "speaker": "VietMed_006_a", "region": "south"},
    ),
    "common-voice": (
        "vi/validation/0/0000.parquet",
        {"client_id": "c", "path": "/cache/a.mp3", "sentence": "Một.", "age": "", "locale": "vi"},
        {"speaker": "c", "text": "Một.", "split": "validation", "age": None},
    ),
    "fleurs": (
        "parquet-data/vi_vn/test-00000-of-00001.parquet",
        {"id": 7, "raw_transcription": "Một.", "transcription": "một", "gender": 0, "language": "Vietnamese"},
        {"text": "Một.", "gender": "male", "split": "test", "language": "vi"},
    ),
}


def downloaded(hub, pattern):
    return sum(request.sent for request in hub.requests(f"GET .*/resolve/.*{pattern}"))


def test_named_corpora_in_parquet(hub):
    for name, (file, record, expected) in REPLICAS.items():
        others = {file.replace("vi", "en", 1): b"another language"} if "vi" in file[:16] else {}
        commit = hub.seed(corpora()[name].repo, others | {file: parquet_bytes([record])})
        source = open_source(name)
        (row,) = source.rows()
        assert {column: row[column] for column in expected} == expected, name
        assert (row["source"], row["audio"]["bytes"], source.commit) == (name, tone(), commit)


def test_vivos_is_downloaded_only_for_its_rows(hub):
    files = {"vivos/test/prompts.txt": "VIVOSDEV01_R002 DẠ", "vivos/test/waves/VIVOSDEV01/VIVOSDEV01_R002.wav": tone()}
    hub.seed("AILAB-VNUHCM/vivos", {"vivos.py": b"raise SystemExit", "data/vivos.tar.gz": (packed := tar_bytes(files))})
    source = open_source("vivos")
    assert source.fingerprint()
    assert source.estimate() == (None, 15.66, len(packed))
    assert not downloaded(hub, "tar")
    assert columns(source.rows(), "text", "speaker", "split") == [("dạ", "VIVOSDEV01", "test")]


def test_gigaspeech_streams_the_refined_clips(hub):
    tables = {"dev.tsv": "1-1\tMỘT\n", "train_refined.tsv": "0-2-1\tHAI\n", "train_raw.tsv": "0-2-2\tBA\n"}
    training = tar_bytes({"0/2/0-2-1.wav": tone(), "0/2/0-2-2.wav": tone()})
    files = tables | {"dev.tar.gz": tar_bytes({"dev/1-1.wav": tone()}), "train/0.tar.gz": training}
    hub.seed("speechcolab/gigaspeech2", {f"data/vi/{name}": as_bytes(content) for name, content in files.items()})
    assert columns(open_source("gigaspeech2", limit=1).rows(), "id") == ["1-1"]
    assert not downloaded(hub, "train")
    assert columns(open_source("gigaspeech2").rows(), "text", "split", "text_origin", "recording") == [
        ("một", "validation", "source", "1"),
        ("hai", "train", "model", "0-2"),
    ]


def test_a_limit_downloads_a_part_of_one_shard(hub):
    noise = random.Random(0)
    records = [{"audio": {"bytes": noise.randbytes(50_000), "path": None}, "text": "một"} for _ in range(400)]
    shard = parquet_bytes(records, row_group_size=20)
    hub.seed("org/big", {f"data/train-0000{number}-of-00002.parquet": shard for number in range(2)})
    assert len(list(open_source("org/big", limit=3).rows())) == 3
    assert downloaded(hub, "parquet") < len(shard) / 4
    assert open_source("org/big").estimate() == (800, None, 2 * len(shard))


def test_the_card_gives_the_licence_the_configs_and_the_splits(hub):
    def version(text):
        configs = [{"config_name": name, "data_files": [{"split": "dev", "path": f"{name}/*"}]} for name in ("a", "b")]
        card = f"---\n{json.dumps({'license': ['cc-by-4.0'], 'configs': configs})}\n---\n".encode()
        return {"README.md": card, "a/0.parquet": parquet_bytes([{"sentence": text}]), "b/0.parquet": b"unread"}

    hub.seed("org/set", version("cũ"), tag="v1")
    hub.seed("org/set", version("mới"))
    with pytest.raises(PhoasrError, match=r"has the configs a, b\. Choose one with --set sources\.set\.config"):
        open_source("org/set")
    old, new = (open_source(spec, config="a") for spec in ("org/set@v1", "org/set"))
    assert columns([*old.rows(), *new.rows()], "text", "split", "license") == [
        ("cũ", "validation", "cc-by-4.0"),
        ("mới", "validation", "cc-by-4.0"),
    ]
    assert old.fingerprint() != new.fingerprint()
    assert new.as_dataset()[0]["audio"]["bytes"] == tone()


def test_audiofolder_and_webdataset_repositories(hub):
    hub.seed("org/folder", {"test/metadata.csv": "file_name,text\na.wav,một\n".encode(), "test/a.wav": tone()})
    assert columns(open_source("org/folder").rows(), "text", "split", "audio") == [
        ("một", "test", {"bytes": tone(), "path": "a.wav"})
    ]
    shards = {f"train-{n}.tar": tar_bytes({f"{n}.wav": tone(), f"{n}.txt": "hai"}, "w") for n in range(2)}
    hub.seed("org/tars", shards)
    assert columns(open_source("org/tars", limit=1).rows(), "text", "split") == [("hai", "train")]
    assert not downloaded(hub, "train-1")


def test_what_cannot_be_read_says_where_to_go(hub):
    hub.seed("capleaf/viVoice", {TRAIN: b"closed"}, gated=True)
    hub.seed("org/script", {"script.py": b"raise SystemExit"})
    for spec, message in [
        ("vivoice", r"Ask for access at \S+/datasets/capleaf/viVoice"),
        ("org/script", "loading script"),
        ("org/none", "no repository org/none"),
        ("mozilla-foundation/common_voice_17_0", "commonvoice.mozilla.org"),
    ]:
        with pytest.raises(PhoasrError, match=message):
            open_source(spec)


def test_the_command_lists_hours_licence_and_access(capsys):
    main(["sources"])
    lines = {line.split()[0]: line.split() for line in capsys.readouterr().out.splitlines() if line}
    assert lines["vimd"][1:4] == ["103", "cc-by-nc-nd-4.0", "open"]
    assert set(corpora()) <= set(lines)
