import gzip
import json

import pytest

from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders import open_source, spellings
from support.corpora import as_bytes, columns, parquet_bytes, tone, write

SRT = "1\n00:00:00,000 --> 00:00:01,000\nxin chào\n"


def read(folder, files, **options):
    return list(open_source(write(folder, files), **options).rows())


def test_recordings_find_their_own_text(tmp_path):
    texts = {
        "a.TXT": "một".encode("utf-16"),
        "b.lab": "hai",
        "txt/x/c.txt": "ba",
        "y/c.txt": "nobody's",
        "e.txt": b"\xf0",
    }
    others = {"f.vi.srt": SRT, "g.json": [{"text": "bảy", "speaker": "s"}], "._a.wav": b"", "test/h.wav": tone()}
    clips = dict.fromkeys(["a.wav", "b.WAV", "wav/x/c.wav", "d.wav", "e.wav", "f.wav", "g.wav"], tone())
    rows = {row["id"].removeprefix("x/"): row for row in read(tmp_path, clips | texts | others, name="x")}
    expected = {
        "a": "một",
        "b": "hai",
        "d": None,
        "e": None,
        "f": "xin chào",
        "g": "bảy",
        "test/h": None,
        "wav/x/c": "ba",
    }
    assert {id: row["text"] for id, row in rows.items()} == expected
    assert "unknown text encoding" in rows["e"]["rejected"]
    assert (rows["f"]["text_origin"], len(rows["f"]["cues"]), rows["test/h"]["split"]) == ("captions", 1, "test")
    assert columns(open_source(tmp_path / "b.WAV").rows(), "text") == ["hai"]


def test_a_manifest_without_text_takes_it_from_beside_the_audio(tmp_path):
    files = {"a.wav": tone(), "a.txt": "một", "metadata.csv": "file,speaker\na.wav,an\n"}
    assert columns(read(tmp_path, files), "text", "speaker") == [("một", "an")]


def test_a_transcript_linked_from_outside_is_marked(tmp_path):
    write(tmp_path, {"diary.txt": "private", "data/a.wav": tone()})
    (tmp_path / "data/a.txt").symlink_to(tmp_path / "diary.txt")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert columns(open_source(tmp_path / "data").rows(), "outside") == [True]


def test_librispeech(tmp_path):
    chapter = "LibriSpeech/dev-clean/84/121123/84-121123"
    files = {f"{chapter}-0000.flac": tone(format="FLAC"), f"{chapter}.trans.txt": "84-121123-0000 GO DO YOU HEAR\n"}
    assert columns(read(tmp_path, files), "id", "text", "speaker", "split", "language", "license") == [
        ("84-121123-0000", "go do you hear", "84", "validation", "en", "cc-by-4.0")
    ]


def test_a_corpus_mixed_with_other_audio_has_no_licence(tmp_path):
    files = {"VIVOSSPK01_R001.wav": tone(), "mine.wav": tone()}
    assert columns(read(tmp_path / "vivos", files), "license") == [None, None]
    assert open_source(f"vivos={tmp_path}").license == "cc-by-nc-sa-4.0"


def test_kaldi_segments_and_commands(tmp_path):
    commands = f"r2 sph2pipe -f wav -c 2 audio/r.wav |\nr3 touch {tmp_path}/ran; cat audio/r.wav |\n"
    files = {
        "audio/r.wav": tone(3),
        "data/dev/wav.scp": "r1 audio/r.wav\nr4 sox audio/r.wav -t wav - speed 1.1 |\n" + commands,
        "data/dev/segments": "u1 r1 0.5 1.5\nu2 r2 1 -1\nu3 r3 0 1\nu4 r4 0 1\nu5 r1 soon\n",
        "data/dev/text": "u1 XIN CHÀO [noise] CÁC BẠN\nu2 hai\nu6 sáu\n",
        "data/dev/utt2spk": "u1 an\nu2 u2\n",
        "data/dev/spk2gender": "an f\n",
    }
    rows = read(tmp_path, files)
    assert columns(rows[:2], "id", "text", "speaker", "gender", "recording", "split", "span") == [
        (
            "u1",
            "xin chào các bạn",
            "an",
            "female",
            "r1",
            "validation",
            {"start": 0.5, "end": 1.5, "audio_channel": None},
        ),
        ("u2", "hai", None, None, "r2", "validation", {"start": 1.0, "end": None, "audio_channel": 1}),
    ]
    assert [reason.split()[1] for reason in columns(rows[2:], "rejected")] == ["wav.scp", "wav.scp", "bad", "no"]
    assert not (tmp_path / "ran").exists()
    assert columns(open_source(tmp_path / "data/dev", limit=1).rows(), "outside", "split") == [(True, "validation")]


def test_lhotse_cuts_and_supervisions(tmp_path):
    source = {"type": "file", "channels": [0, 1], "source": "call.wav"}
    recording = {"id": "call", "sources": [source], "sampling_rate": 16_000, "duration": 3.0}
    said = {
        "id": "s",
        "recording_id": "call",
        "start": 0.5,
        "duration": 1.0,
        "channel": 1,
        "text": "a lô",
        "gender": "M",
    }
    cut = {"id": "c", "start": 1.0, "duration": 2.0, "supervisions": [said], "recording": recording}
    piped = cut | {"recording": recording | {"sources": [source | {"type": "command"}]}}
    files = {
        "call.wav": tone(3, channels=2),
        "recordings_test.jsonl": [recording],
        "supervisions_test.jsonl": [said, said | {"recording_id": "gone"}],
        "cuts.jsonl.gz": gzip.compress(as_bytes([cut, piped, {"id": "m", "tracks": []}])),
    }
    good, orphan = read(tmp_path, files)
    assert columns([good], "text", "gender", "split", "recording") == [("a lô", "male", "test", "call")]
    assert good["span"] == {"start": 0.5, "end": 1.5, "audio_channel": 1}
    assert orphan["rejected"] == "source: missing recording (gone)"
    assert next(open_source(tmp_path / "supervisions_test.jsonl").rows())["span"] == good["span"]
    in_cut, *others = open_source(tmp_path / "cuts.jsonl.gz").rows()
    assert in_cut["span"]["start"] == 1.5
    assert [bool(row["rejected"]) for row in others] == [True, True]


def test_the_original_lsvsc(tmp_path):
    records = [
        {"wav": "1.wav", "text": "\ufeffcô-vít \\19\n", "class": "x0F3NM"},
        {"wav": "2.wav", "text": "b", "class": None},
    ]
    files = {"data/1.wav": tone(), "data/2.wav": tone(), "helck_finale.json": json.dumps(records)}
    files |= {"LSVSC_valid.json": '{"0": {"wav": "1.wav"}}', "LSVSC_train.json": '{"0": {"wav": "2.wav"}}'}
    assert columns(read(tmp_path, files), "text", "split", "gender", "region", "age", "license") == [
        ("cô vít 19", "validation", "female", "south", "middle-aged", "cc-by-4.0"),
        ("b", "train", None, None, None, "cc-by-4.0"),
    ]


def test_the_original_vietnam_celeb(tmp_path):
    files = {"data/id00001/00001.wav": tone(), "data/id00002/00001.wav": tone()}
    files["vietnam-celeb-t.txt"] = "id00001\t00001.wav\nid00001\t00002.wav\n"
    files["speaker-metadata.tsv"] = "speaker_id\tdialect\tgender\tsource\nid00001\tNorth\tMale\tYouTube\n"
    assert columns(read(tmp_path, files), "speaker", "split", "gender", "region", "text") == [
        ("id00001", "train", "male", "north", None),
        ("id00002", "test", None, None, None),
    ]


def test_the_original_vietmed(tmp_path):
    listed = "[{'file': 'a/1.ogg', 'text': 'đau đầu', 'speaker_name': 'VietMed_006_a', 'duration': 1}]"
    files = {"cv_audio/a/1.ogg": tone(), "labeled_medical_data/labeled_medical_data_cv_transcript.txt": listed}
    assert columns(read(tmp_path, files), "text", "speaker", "split", "rejected") == [
        ("đau đầu", "VietMed_006_a", "train", None)
    ]


def test_local_parquet(tmp_path):
    samples = {"audio": {"array": [0.0, 0.5], "sampling_rate": 8_000}, "sentence": "hai"}
    files = {"test-0.parquet": parquet_bytes([samples]), "train-0.parquet": parquet_bytes([{"text": "một"}] * 2)}
    rows = read(tmp_path, files)
    assert columns(rows, "text", "split") == [("một", "train"), ("một", "train"), ("hai", "test")]
    assert rows[0]["audio"]["bytes"] == tone()
    assert rows[2]["audio"]["bytes"].startswith(b"RIFF")
    assert open_source(tmp_path / "train-0.parquet").estimate() == (2, pytest.approx(0.2 / 3600), 0)
    with pytest.raises(PhoasrError, match=r"columns\.text=COLUMN"):
        read(tmp_path, {"train-0.parquet": parquet_bytes([{"vi": "một hai"}])})
    with pytest.raises(PhoasrError, match="cannot be read as Parquet"):
        read(tmp_path, {"train-0.parquet": b"cut short"})


@pytest.mark.parametrize(
    ("column", "values", "spelling"),
    [
        ("gender", ["M", "Nam", "male_masculine", "ｍａｌｅ"], "male"),
        ("gender", ["0", "do_not_wish_to_say"], None),
        ("age", ["fourties", "45", "40s"], "forties"),
        ("region", ["northern dialect", "Miền Bắc", "Bắc Bộ", "North"], "north"),
        ("region", ["highland central dialect", "Central Highland", "giọng miền Trung"], "central"),
        ("region", ["Nam", "South West"], "south"),
        ("province", ["BaRiaVungTau", "tỉnh Bà Rịa Vũng Tàu"], "Bà Rịa - Vũng Tàu"),
        ("split", ["dev", "VALID", "dev-clean"], "validation"),
        ("language", ["vi_VN", "Vietnamese", "vie"], "vi"),
    ],
)
def test_one_spelling(column, values, spelling):
    assert {spellings.SPELLINGS[column](value) for value in values} == {spelling}


def test_every_province_has_a_region():
    assert len(spellings.REGION_OF) == 63
