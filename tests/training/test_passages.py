import json
import unicodedata

import pytest

from phoasr.core.errors import PhoasrError
from phoasr.training.passages import is_whole, open_prose, passages
from phoasr.training.train_punctuation import PunctuationSettings

PROSE = "Hôm nay trời đẹp, giá 3,5 triệu. Bạn có đi không?"


def texts(path):
    return list(open_prose(PunctuationSettings(dataset=str(path), out="unused")).splits["train"]["text"])


def test_passages_keep_every_sentence_and_leave_headings_alone():
    sentences = [f"Đây là câu số {number}." for number in range(60)]
    found = list(passages(["Mục lục", " ".join(sentences[:30]), *sentences[30:]], "vi"))
    assert [text for text in found if not is_whole(text)] == ["Mục lục"]
    assert " ".join(found[1:]) == " ".join(sentences)
    assert len({text.count(".") for text in found[1:]}) > 2


@pytest.mark.parametrize("text", ["hôm nay trời đẹp.", "HÔM NAY TRỜI ĐẸP.", "Hôm nay trời đẹp", "...", ""])
def test_text_that_teaches_nothing_is_not_whole(text):
    assert not is_whole(text)


@pytest.mark.parametrize(
    "content",
    [
        PROSE.encode("utf-16"),
        unicodedata.normalize("NFD", PROSE).encode("utf-8-sig"),
        "\r\nHôm nay trời\r\nđẹp , giá 3,5 triệu (đồng) .\r\n\r\nBạn có đi không ?\r\n".encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "prose.TXT").write_bytes(content)
    assert " ".join(texts(tmp_path / "prose.TXT")) == PROSE


def test_a_folder_says_which_file_has_no_text(tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": PROSE}))
    (tmp_path / "b.jsonl").write_text(json.dumps({"body": PROSE}))
    assert " ".join(texts(tmp_path)) == PROSE
    assert "b.jsonl has no text" in capsys.readouterr().err
    with pytest.raises(PhoasrError, match="no text"):
        texts(tmp_path / "b.jsonl")


def test_stated_splits_are_kept_and_a_bad_line_is_reported(tmp_path, capsys):
    lines = [json.dumps({"text": "Một hai.", "split": "test"}), "{broken", json.dumps({"text": "Ba bốn."})]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert texts(tmp_path) == ["Ba bốn."]
    assert "from line 2" in capsys.readouterr().err
