import json
import unicodedata
from itertools import pairwise

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.errors import BadRow
from phoasr.dataset_builders.captions import Sidecars, formats, read_cues

LINES = [(1.0, 2.5, "Xin chào các bạn."), (3.0, 5.0, "Hôm nay trời đẹp.")]


def subtitles(lines, kind="srt"):
    file = pysubs2.SSAFile()
    file.extend(pysubs2.SSAEvent(round(start * 1000), round(end * 1000), text=text) for start, end, text in lines)
    return file.to_string(kind).encode()


def srt(*texts):
    return "".join(
        f"{n}\n00:00:{2 * n:02},000 --> 00:00:{2 * n + 2:02},000\n{text}\n\n" for n, text in enumerate(texts, 1)
    )


def texts(content):
    return [cue["text"] for cue in read_cues(content.encode())]


JSON3 = {"events": [{"tStartMs": 0, "id": 1}, {"tStartMs": 900, "aAppend": 1, "segs": [{"utf8": "\n"}]}]}
JSON3["events"] += [
    {"tStartMs": start * 1000, "dDurationMs": (end - start) * 1000, "segs": [{"utf8": text[:3]}, {"utf8": text[3:]}]}
    for start, end, text in LINES
]
WHISPERX = {"segments": [{"start": start, "end": end, "text": f" {text}", "words": []} for start, end, text in LINES]}
FILES = [subtitles(LINES), subtitles(LINES, "vtt"), subtitles(LINES[::-1], "ass")]
FILES += [json.dumps(document).encode() for document in (JSON3, WHISPERX)]


@pytest.mark.parametrize("content", FILES, ids=["srt", "vtt", "ass", "json3", "whisperx"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_cues(content, encoding):
    saved = unicodedata.normalize("NFD", content.decode()).replace("\n", "\r\n").encode(encoding)
    assert [(cue["start"], cue["end"], cue["text"]) for cue in read_cues(saved)] == LINES


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ('{\\an8}<font color="#fff"><i>Xin\\hchào</i></font>&nbsp;\nbạn', ["Xin chào bạn"]),
        ("[Âm nhạc]", []),
        ("♪ la la la ♪", []),
        ("(Vỗ tay) Cảm ơn (cười), các bạn *ho*", ["Cảm ơn, các bạn"]),
        ("Tổ chức Y tế Thế giới (WHO) cho biết", ["Tổ chức Y tế Thế giới (WHO) cho biết"]),
        ("- Đi đâu?\n- Về nhà.", ["Đi đâu?", "Về nhà."]),
        (">> MC: Xin chào. >> Chào anh.", ["Xin chào.", "Chào anh."]),
        ("Phóng viên: Xin chào", ["Xin chào"]),
        ("Ông ấy nói: lúc 10:30 là -5 độ, 3 < 4", ["Ông ấy nói: lúc 10:30 là -5 độ, 3 < 4"]),
        ("Phụ đề được thực hiện bởi\ncộng đồng Amara.org", []),
        ("Translator: An Le\nReviewer: Binh Tran", []),
        ("Dịch bệnh gây ra bởi vi rút", ["Dịch bệnh gây ra bởi vi rút"]),
    ],
)
def test_only_what_is_said_remains(written, said):
    assert texts(srt(written)) == said


def test_vtt_identifiers_and_comments_are_not_text_and_voices_are_speakers():
    vtt = "WEBVTT\n\nfirst\n00:01.000 --> 00:02.000 align:start\n<v An>Chào</v>\n<v Bình>Ừ\n\nNOTE a comment\n\n"
    cues = read_cues(f"{vtt}second\n00:03.000 --> 00:04.000\nHết\n".encode())
    assert [(cue["speaker"], cue["text"]) for cue in cues] == [("An", "Chào"), ("Bình", "Ừ"), (None, "Hết")]


ROLLING = [
    ("00.000", "02.000", " \ncảm<00:00:00.500><c> ơn</c>"),
    ("02.000", "02.010", "cảm ơn\n "),
    ("02.010", "04.000", "cảm ơn\ncảm<00:00:02.500><c> ơn</c>"),
    ("04.000", "04.010", "cảm ơn\n "),
    ("04.010", "06.000", "cảm ơn\nnhé"),
]


def test_rolling_captions_keep_what_is_said_twice():
    vtt = "WEBVTT\n\n" + "".join(f"00:00:{start} --> 00:00:{end}\n{text}\n\n" for start, end, text in ROLLING)
    converted = pysubs2.SSAFile.from_string(vtt.replace("<00:00:00.500>", "").replace("<00:00:02.500>", ""))
    assert texts(vtt) == texts(converted.to_string("srt")) == ["cảm ơn", "cảm ơn", "nhé"]


def test_rolling_lines_are_told_from_repeated_cues():
    assert texts(srt("một hai", "một hai\nba bốn", "ba bốn\nnăm")) == ["một hai", "ba bốn", "năm"]
    assert texts(srt("cố lên", "cố lên", "cố lên", "cố lên nào")) == ["cố lên", "cố lên", "cố lên", "cố lên nào"]


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "ừ"]), min_size=1, max_size=3).map(" ".join), min_size=3, max_size=9)
)
def test_rolling_is_undone_whatever_is_said(lines):
    assert texts(srt(lines[0], *map("\n".join, pairwise(lines)))) == lines


@given(st.sampled_from(FILES), st.integers(0, 400), st.binary(max_size=8))
def test_damaged_files_give_cues_or_a_reason(content, place, noise):
    try:
        assert all(cue["text"] for cue in read_cues(content[:place] + noise + content[place + 4 :]))
    except BadRow as reason:
        assert "the file" in str(reason)


def test_oversized_captions_are_refused(monkeypatch):
    monkeypatch.setattr(formats, "MAX_CHARACTERS", 10)
    with pytest.raises(BadRow, match="too large"):
        read_cues(FILES[0])


def columns(names, recording="a/Talk.m4a", **contents):
    read = lambda name: contents.get(name.rpartition(".")[2], srt(name)).encode()  # noqa: E731
    return Sidecars([recording, "a/Talk.2.m4a", *names], read, "vi").columns(recording)


@pytest.mark.parametrize(
    "names",
    [
        ["a/Talk.vi.srt", "a/Talk.en.srt", "a/Talk.srt"],
        ["a/talk.vi-VN.SRT", "a/Talk.srt"],
        ["a/Talk.m4a.srt", "a/Talk.en.srt", "a/Talk.2.vi.srt", "b/Talk.vi.srt"],
        ["a/Talk.Vietnamese.sdh.srt"],
    ],
)
def test_the_first_of_these_files_is_chosen(names):
    assert columns(names[::-1])["raw_text"] == names[0]


def test_unusable_captions_reject_the_recording_and_other_json_is_ignored():
    assert columns(["a/Talk.en.srt"])["rejected"].startswith("source: captions in another language (Talk.en.srt")
    assert columns(["a/Talk.srt"], srt="just words")["rejected"].startswith("source: unreadable captions (Talk.srt")
    assert columns(["a/Talk.json"], json='{"title": "x"}') == columns([]) == {}


def test_a_videos_information_gives_its_channel_and_kind_of_track():
    row = columns(["a/Talk.vi.srt", "a/Talk.info.json"], json='{"channel": "Tin tức", "captions": "automatic"}')
    assert (row["channel"], row["text_origin"]) == ("Tin tức", "model")
