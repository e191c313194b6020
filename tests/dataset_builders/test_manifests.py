import csv
import io
import json
import os
import subprocess
import sys
import unicodedata

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders import open_source, source_name
from phoasr.dataset_builders.cells import split_lines
from phoasr.dataset_builders.ledger import Ledger
from support.corpora import columns, tone, write

CLIPS = {"wavs/một.wav": tone(), "wavs/hai.wav": tone()}
TEXTS = ['Anh nói "đi", rồi về.', "giá 25.000 đồng; hết"]
CSV = 'audio,text\nwavs/một.wav,"Anh nói ""đi"", rồi về."\nwavs/hai.wav,giá 25.000 đồng; hết\n'
SEMICOLONS = (
    "Danh sách ghi âm;;\r\n;;\r\nSTT;Tên file;Nội dung\r\n"
    '1;wavs\\một.wav;"Anh nói ""đi"", rồi về."\r\n;;\r\n2;HAI.WAV;"giá 25.000 đồng; hết"\r\nTổng;;\r\n'
)


def read(path, **options):
    return list(open_source(path, **options).rows())


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAVED = {
    "bom.csv": CSV.encode("utf-8-sig"),
    "semicolons.csv": SEMICOLONS.encode("utf-16"),
    "decomposed.csv": unicodedata.normalize("NFD", CSV).replace("audio,text", " File_Name , TRANSCRIPT"),
    "moved.csv": CSV.replace("wavs/", "C:\\Users\\An\\corpus\\wavs\\"),
    "flattened.csv": "Danh sách a.wav\n" + CSV.replace("wavs/", "D:\\rec\\"),
    "bare.csv": f"một.wav,{TEXTS[0]}\nhai.wav,{TEXTS[1]}\n",
    "loose_name.csv": CSV.replace("audio,text", "clip,label"),
    "unquoted.csv": f"path,sentence\nwavs/một.wav,{TEXTS[0]}\nwavs/hai.wav,{TEXTS[1]}\n",
    "no_header.tsv": f"{TEXTS[0]}\tmột.wav\n{TEXTS[1]}\thai.wav\n",
    "ljspeech.csv": f"một|{TEXTS[0]}|{TEXTS[0]}\nhai|{TEXTS[1]}|giá hai lăm nghìn đồng; hết\n",
    "prompts.txt": f"một {TEXTS[0]}\nhai {TEXTS[1]}\n",
    "book.xlsx": workbook([["Ghi âm"], [], ["Đường dẫn", "Văn bản"], *zip(CLIPS, TEXTS, strict=True)]),
    "array.json": json.dumps([{"wav": name, "text": text} for name, text in zip(CLIPS, TEXTS, strict=True)], indent=1),
    "array.jsonl": json.dumps([{"audio": name, "text": text} for name, text in zip(CLIPS, TEXTS, strict=True)]),
    "nemo.json": [{"audio_filepath": name, "text": text} for name, text in zip(CLIPS, TEXTS, strict=True)],
    "audiofolder.jsonl": [{"file_name": name, "sentence": text} for name, text in zip(CLIPS, TEXTS, strict=True)],
}


@pytest.mark.parametrize("name", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, name):
    write(tmp_path, CLIPS | {name: SAVED[name]})
    for spec in (tmp_path, tmp_path / name):
        rows = read(spec, name="x")
        assert columns(rows, "id", "rejected", "outside") == [("x/wavs/một", None, None), ("x/wavs/hai", None, None)]
        assert [unicodedata.normalize("NFC", row["text"]) for row in rows] == TEXTS
        assert [row["audio"]["path"] for row in rows] == [str(tmp_path / clip) for clip in CLIPS]


@given(st.lists(st.text('ab ,;\t"\n', min_size=1).map(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_quotes_comes_back(texts, delimiter):
    records = [[f"{number}.wav", text] for number, text in enumerate(texts)]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, lineterminator="\n").writerows(records)
    assert [cells for _, cells in split_lines(saved.getvalue().splitlines(), delimiter)] == records


def test_a_stray_quote_swallows_no_row():
    lines = ['a.wav\t"Xin chào', "b.wav\tcác bạn", 'c.wav\ttạm biệt"']
    assert [cells for _, cells in split_lines(lines, "\t")] == [line.split("\t") for line in lines]


def test_a_row_may_give_any_column(tmp_path):
    words = [{"word": "Hi.", "start": 0.0, "end": 0.1, "score": None, "speaker": None}]
    own = {"id": "007", "text": "Hi.", "source": "mine", "recording": "r", "offset": 3.0, "words": words}
    spelled = {"language": "en-US", "license": "CC BY 4.0", "split": "Dev", "gender": "Nữ", "age": 34, "speaker": 5}
    record = {"audio": "wavs/hai.wav", "province": "TP. HCM", "text_origin": "model"} | own | spelled
    (row,) = read(write(tmp_path, CLIPS | {"m.jsonl": [record]}) / "m.jsonl", license="mit")
    assert {name: row[name] for name in own} == own
    assert columns([row], *spelled) == [("en", "cc-by-4.0", "validation", "female", "thirties", "5")]
    assert columns([row], "province", "region", "text_origin", "span") == [("Hồ Chí Minh", "south", "model", None)]


def test_a_bad_row_costs_only_itself(tmp_path):
    lines = [
        b'{"audio": "wavs/hai.wav", "id": "a", "text": "xin \\ud800"}',
        b'{"audio": "/home/someone/gone.wav", "id": "a"}',
        b'{"audio": "elsewhere/hai.wav"}',
        b'{"audio": "http://127.0.0.1:9/a.wav"}',
        b'{"audio": "wavs"}',
        b'{"text": "no audio"}',
        b'{"audio": "wavs/hai.wav", "text": ["a"]}',
        b'{"audio": "wavs/hai.wav", "text": "\xf0i"}',
        b'{"audio": "wavs/hai.wav", "text": "xin <unk> ch"}',
        b'{"audio": "wavs/h',
    ]
    rows = read(write(tmp_path, CLIPS | {"m.jsonl": b"\n".join(lines)}) / "m.jsonl")
    assert [row["rejected"] and row["rejected"].split(" (")[0].removeprefix("source: ") for row in rows] == [
        None,
        "missing audio file",
        "missing audio file",
        "audio is an address, not a file",
        "missing audio file",
        "no audio file is named",
        "bad value for text",
        "unknown text encoding",
        "words are missing from the transcript",
        "not a JSON object",
    ]
    assert columns(rows[:2], "id") == ["a", "a~2"]
    assert len({row["id"] for row in rows}) == len(rows)
    assert "someone" not in str(rows)


@given(st.lists(st.sampled_from(["a", "a~2", "a~3", "a~2~2", "b"])))
def test_ids_become_unique_and_the_first_keeps_its_own(ids):
    ledger = Ledger()
    unique = [ledger.unique(id) for id in ids]
    assert len(set(unique)) == len(ids)
    assert unique[:1] == ids[:1]


def test_files_outside_the_folder_are_read_but_marked(tmp_path):
    folder = write(tmp_path, {"private.wav": tone(), "data/own.wav": tone()}) / "data"
    (folder / "link.wav").symlink_to(tmp_path / "private.wav")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.wav")
    paths = [str(tmp_path / "private.wav"), "../private.wav", "link.wav", "up/private.wav"]
    inside = [str(folder / "own.wav"), "../data/own.wav"]
    manifest = write(folder, {"m.jsonl": [{"audio": path} for path in [*paths, *inside, "pipe.wav"]]}) / "m.jsonl"
    *rows, pipe = read(manifest)
    assert columns(rows, "outside", "rejected") == [(True, None)] * 4 + [(None, None)] * 2
    assert tmp_path.name not in str(columns(rows, "id", "recording"))
    assert pipe["audio"] is None
    assert not any(columns(read(manifest, allow_outside=True), "outside"))


@pytest.mark.parametrize(
    ("header", "choice", "text"),
    [
        ("audio,sentence,transcript", "transcript", "hai ba"),
        ("audio,a,b", "B", "hai ba"),
        ("audio,text,text", "2", "không một"),
    ],
)
def test_ambiguous_columns_name_the_option_that_settles_them(tmp_path, header, choice, text):
    manifest = write(tmp_path, CLIPS | {"m.csv": f"{header}\nwavs/hai.wav,không một,hai ba\n"}) / "m.csv"
    with pytest.raises(PhoasrError, match=r"--set sources\.m\.columns\.text=COLUMN"):
        read(manifest)
    with pytest.raises(PhoasrError, match="has no column 'typo'"):
        read(manifest, columns={"text": "typo"})
    assert columns(read(manifest, columns={"text": choice}), "text") == [text]
    assert columns(read(manifest, columns={"text": None}), "text") == [None]


def test_a_repeated_transcript_without_a_header_is_still_the_text(tmp_path):
    step_output = [{"id": "một", "text": "Dạ vâng.", "rejected": None}]
    write(tmp_path, CLIPS | {"list.txt": "một|an|dạ vâng\nhai|an|dạ vâng\n", "checked.jsonl": step_output})
    assert columns(read(tmp_path, columns={"speaker": 2}), "text", "speaker") == [("dạ vâng", "an")] * 2


@pytest.mark.parametrize("missing", [1, 60])
def test_clips_missing_from_the_top_of_a_list_are_not_its_header(tmp_path, missing):
    rows = read(write(tmp_path, CLIPS | {"metadata.csv": "gone|mất\n" * missing + "hai|xin chào\n"}))
    assert columns(rows, "text") == ["mất"] * missing + ["xin chào"]
    assert [bool(row["rejected"]) for row in rows] == [True] * missing + [False]


def test_a_code_page_must_be_named(tmp_path):
    write(tmp_path, CLIPS | {"m.csv": "audio,text\nwavs/hai.wav,đi đâu\n".encode("cp1258")})
    with pytest.raises(PhoasrError, match="encoding=cp1258"):
        read(tmp_path)
    assert columns(read(tmp_path, encoding="cp1258"), "text") == ["đi đâu"]


def test_an_empty_manifest_is_not_taken_for_audio_without_text(tmp_path):
    with pytest.raises(PhoasrError, match=r"metadata\.csv names none of the audio files"):
        read(write(tmp_path, CLIPS | {"metadata.csv": ""}))


def test_slices_become_spans_unless_the_clip_is_already_cut(tmp_path):
    nemo = [{"audio_filepath": "long.wav", "offset": 0.5, "duration": 1.0}]
    sheet = 'audio,start,end\nlong.wav,0:00:01,"1,5"\nlong.wav,10,12\nlong.wav,2,1\n'
    write(tmp_path, {"long.wav": tone(2), "n.json": nemo, "s.csv": sheet})
    assert columns(read(tmp_path / "n.json"), "span") == [{"start": 0.5, "end": 1.5, "audio_channel": None}]
    part, whole, backwards = read(tmp_path / "s.csv")
    assert (part["span"]["start"], part["span"]["end"], part["recording"]) == (1, 1.5, "long")
    assert (whole.get("span"), whole["offset"]) == (None, 10)
    assert "ends before it starts" in backwards["rejected"]


def test_tables_of_one_folder_give_their_splits_and_each_clip_once(tmp_path, capsys):
    tables = {"all.csv": CSV, "test.csv": "audio,text\nwavs/hai.wav,khác hẳn\n", "train.csv": CSV.rsplit("wavs", 1)[0]}
    rows = read(write(tmp_path, CLIPS | tables | {"wavs/extra.wav": tone()}))
    conflict = "source: already listed with another text or split (test.csv)"
    assert columns(rows, "split", "rejected") == [("train", None), ("test", None), (None, conflict)]
    assert "no row names 1 of the audio files" in capsys.readouterr().err
    assert columns(read(tmp_path, split="test"), "text") == ["khác hẳn"]


def test_the_fingerprint_follows_the_text_the_audio_and_the_options(tmp_path):
    def fingerprint(**options):
        return open_source(tmp_path, **options).fingerprint()

    write(tmp_path, CLIPS | {"metadata.csv": CSV})
    seen = [fingerprint(), fingerprint(limit=1)]
    write(tmp_path, {"out/.phoasr/state": "", "out/a.wav": tone(), "notes.md": "x"})
    assert fingerprint() == seen[0]
    for change in ({"wavs/hai.wav": tone(0.2)}, {"metadata.csv": CSV.replace("25", "26")}):
        write(tmp_path, change)
        seen.append(fingerprint())
    assert len(set(seen)) == 4


def test_names_are_slugs_and_mistakes_are_explained(tmp_path):
    folder = write(tmp_path / "Dữ liệu [2].v1", CLIPS | {"metadata.csv": CSV})
    assert source_name(folder) == source_name(folder / "metadata.csv") == "du-lieu-2-v1"
    assert open_source(f"other={folder}").name == "other"
    assert (source_name("VietSpeech"), source_name("org/My.Set@v1")) == ("vsv-1100", "my-set")
    for spec, message in [("vivso", "Did you mean vivos"), ("data/m.jsonl", "not a file"), ("ljspeech", "=PATH")]:
        with pytest.raises(PhoasrError, match=message):
            open_source(spec)


def test_the_builder_gives_the_same_rows_with_encoded_audio(tmp_path):
    source = open_source(write(tmp_path / "data", CLIPS | {"metadata.csv": CSV + "gone.wav,mất\n"}), license="mit")
    dataset = source.as_dataset(str(tmp_path / "cache"))
    assert [row | {"span": None, "cues": None, "outside": None} for row in source.rows()] == list(dataset)
    assert (dataset.info.license, dataset.config_name) == ("mit", "manifest")


def test_local_files_need_no_heavy_library(tmp_path):
    code = "import sys, phoasr; list(phoasr.open_source(sys.argv[1]).rows()); print(*sys.modules)"
    folder = write(tmp_path, CLIPS | {"metadata.csv": CSV})
    modules = subprocess.run([sys.executable, "-c", code, folder], capture_output=True, text=True, check=True).stdout
    assert not {"datasets", "pandas", "torch", "huggingface_hub"} & set(modules.split())
