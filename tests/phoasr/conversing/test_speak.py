import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr import build, converse
from phoasr.conversing.speaking import in_parts
from phoasr.core.errors import PhoasrError
from phoasr.core.models.voices.piper import Piper
from support.builds import read_config, stamps
from support.chat_server import chat_server
from support.conversations import contents, rows_in
from support.speech import TINY

VOICES = [
    {"name": "en_US-ljspeech-medium", "gender": "female", "license": "cc0-1.0"},
    {"name": "en_US-john-medium", "gender": "male", "license": "cc-by-4.0"},
]
SMALL = {"speak.voices": VOICES, "verify.model": TINY}
UNCHECKED = SMALL | {"verify.enabled": False, "align.enabled": False}
LINES = [
    "Did you bring the 3 boxes from the kitchen?",
    "Yes, they are all in the back of the car.",
    "Then we can leave before the rain starts.",
    "Good, I will lock the front door now.",
]


def write_scripts(file, count=1):
    speakers = [{"name": "A", "gender": "male", "age": 40}, {"name": "B", "gender": "female", "age": 30}]
    turns = [{"speaker": "AB"[number % 2], "text": text} for number, text in enumerate(LINES)]
    script = {"language": "en", "writer": "a-model", "speakers": speakers, "turns": turns}
    file.write_text("".join(json.dumps(script | {"id": f"../Talk {number}"}) + "\n" for number in range(count)))
    return file


def test_piper_speaks_the_normalised_text_and_a_garbled_turn_never_reaches_training(tmp_path, monkeypatch):
    speak, spoken = Piper.speak, []

    def garbling(self, voice, texts, *rest):
        spoken.extend(texts)
        return speak(self, voice, [text.replace("the rain starts", "my uncle sings") for text in texts], *rest)

    monkeypatch.setattr(Piper, "speak", garbling)
    out = tmp_path / "out"
    made = converse(out, "speak", write_scripts(tmp_path / "mine.jsonl"), recipe="light", settings=SMALL)
    assert made["speak"] == {"scripts": 1, "turns": 4, "kept": 3} and "three boxes" in spoken[0]
    (reject,) = rows_in(out, "rejects/speak.jsonl")
    assert reject["text"] == LINES[2] and reject["rejected"].startswith("verify")

    converse(out, "mix", recipe="light")
    build(out, tmp_path / "data", settings={"split.validation": 0.3, "split.test": 0.3})
    rows = read_config(tmp_path / "data", "refined").values()
    words = [word for row in rows for word in row["words"]]
    assert " ".join(word["word"] for word in words) == " ".join([*LINES[:2], LINES[3]])
    assert (words[0]["speaker"], words[-1]["speaker"]) == ("en_US-john-medium", "en_US-ljspeech-medium")
    assert {(row["split"], row["text_origin"], row["channel"]) for row in rows} == {("train", "synthetic", "a-model")}
    assert next(row["license"] for row in rows) == "cc-by-4.0"


def test_a_seed_repeats_whether_or_not_the_run_was_resumed(tmp_path):
    def speak(name, count, seed=0):
        scripts = write_scripts(tmp_path / "mine.jsonl", count)
        converse(tmp_path / name, "speak", scripts, recipe="light", seed=seed, settings=UNCHECKED)
        return contents(tmp_path / name)

    speak("resumed", 1)
    early = stamps(tmp_path / "resumed", "turns/*.flac")
    whole = speak("whole", 2)
    assert speak("resumed", 2) == whole and early < stamps(tmp_path / "resumed", "turns/*.flac")
    assert speak("resumed", 1, seed=1)["turns/talk-0-0001.flac"] != whole["turns/talk-0-0001.flac"]
    assert len(stamps(tmp_path / "resumed", "turns/*.flac")) == 4
    with pytest.raises(PhoasrError, match="no script that can be spoken"):
        speak("whole", 0)
    assert len(stamps(tmp_path / "whole", "turns/*.flac")) == 8


def test_one_call_runs_all_three_stages(tmp_path):
    with chat_server() as server:
        settings = UNCHECKED | {"write.url": server.url, "write.conversations": 1, "source.local_only": True}
        made = converse(tmp_path, recipe="light", settings=settings, limit=1)
    assert made["mix"].local_only
    assert made["speak"]["kept"] == 4 and made["mix"].splits["train"].conversations == 1
    assert sum(row["text"].count("I think") for row in rows_in(tmp_path)) == 4
    assert b"127.0.0.1" not in b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("language", "settings", "message"),
    [
        ("vi", {"speak.engine": "xtts"}, "XTTS-v2 does not speak Vietnamese.*vieneu"),
        ("en", {"speak.engine": "xtts"}, "speak.bank=DATASET"),
        ("de", {"speak.engine": "vieneu"}, "VieNeu speaks Vietnamese and English"),
        ("vi", {}, "Piper needs two voices"),
        ("vi", SMALL, "speaks en, not vi"),
        ("en", {"speak.bank": "data"}, "clones none"),
        ("en", {"speak.voices": ["one", "two"]}, "neither a Piper voice's name"),
        ("en", {"speak.engin": "piper"}, "Did you mean speak.engine"),
    ],
)
def test_voices_that_cannot_work_are_refused_before_anything_is_written(tmp_path, language, settings, message):
    with pytest.raises(PhoasrError, match=message):
        converse(tmp_path / "out", recipe="light", language=language, settings=settings)
    assert not (tmp_path / "out").exists()


@given(
    st.lists(st.sampled_from(["a", "well,", "extraordinarily", "so.", "why?", "1.5", "-"]), min_size=1, max_size=300)
)
def test_a_long_turn_is_said_in_parts_that_lose_no_word(words):
    parts = in_parts(" ".join(words))
    assert " ".join(parts).split() == words and max(map(len, parts)) <= 250
