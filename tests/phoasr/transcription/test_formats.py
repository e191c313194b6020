import json
from itertools import pairwise

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.transcription.formats import render
from phoasr.transcription.subtitles import make_cues


def timed(text, start=0.0, step=0.3):
    return [
        {"word": word, "start": round(start + at * step, 2), "end": round(start + (at + 1) * step, 2)}
        for at, word in enumerate(text.split())
    ]


def transcription(*turns, start=0.0):
    segments = [{"text": text, "turn": turn} for turn, text in enumerate(turns)]
    return {"duration": start + 60, "segments": segments, "words": timed(" ".join(turns), start)}


@st.composite
def speech(draw):
    word = st.tuples(st.text("aế", min_size=1, max_size=14), st.sampled_from(["", "", "", ",", "."]))
    pause = st.sampled_from([0, 0, 0, 10, 200])
    words, step = [], 0
    for letters, gap, length in draw(st.lists(st.tuples(word, pause, st.integers(1, 60)), min_size=1, max_size=60)):
        words.append({"word": "".join(letters), "start": (step + gap) / 50, "end": (step + gap + length) / 50})
        step += gap + length
    return words


@given(speech())
def test_cues_hold_every_word_within_the_limits_and_do_not_overlap(words):
    cues = make_cues([words], words[-1]["end"])
    assert " ".join(line for cue in cues for line in cue.lines).split() == [word["word"] for word in words]
    assert all(len(cue.lines) <= 2 and max(map(len, cue.lines)) <= 42 for cue in cues)
    assert all(0 < cue.end - cue.start <= 7 + 1e-9 for cue in cues)
    assert all(first.end <= second.start for first, second in pairwise(cues))
    assert cues[-1].end <= words[-1]["end"]


def test_cues_end_with_sentences_and_a_short_one_stays_up_a_second():
    first = "Hôm nay trời rất đẹp, nên chúng tôi cùng nhau đi dạo quanh hồ."
    second = "Ngày mai có lẽ trời sẽ mưa to."
    cues = make_cues([timed(f"{first} {second}") + timed("Vâng.", start=20)], 30)
    assert [" ".join(cue.lines) for cue in cues] == [first, second, "Vâng."]
    assert cues[0].lines[0].endswith("đẹp,")
    assert (cues[-1].start, cues[-1].end) == (20, 21)


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_subtitles_parse_and_show_turns(format):
    events = pysubs2.SSAFile.from_string(render(transcription("Xin chào.", "Chào anh.", start=3725.0), format), format)
    assert [(event.start, event.text) for event in events] == [(3_725_000, "- Xin chào."), (3_725_600, "- Chào anh.")]


def test_text_marks_turns_only_where_there_are_several():
    assert render(transcription("Xin chào."), "txt") == "Xin chào.\n"
    assert render(transcription("Xin chào.", "Chào anh."), "txt") == "- Xin chào.\n- Chào anh.\n"


def test_text_that_looks_like_markup_stays_text():
    text = r"<i>a</i> & {\an8} --> b"
    assert "&lt;i&gt;a&lt;/i&gt; &amp; {\\an8} --&gt; b" in render(transcription(text), "vtt")
    srt = render(transcription(text), "srt")
    assert srt.count("-->") == 1
    assert not any(markup in srt for markup in ("<i>", "</i>", "{\\"))
    assert text in srt.replace("\u2060", "")


def test_nothing_said_gives_valid_empty_files():
    nothing = transcription()
    assert [render(nothing, format) for format in ("txt", "srt", "vtt")] == ["", "", "WEBVTT\n\n"]
    assert json.loads(render(nothing, "json"))["words"] == []
