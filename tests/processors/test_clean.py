import io
import unicodedata

import numpy as np
import pytest
import soundfile
from datasets import Dataset

from phoasr.core import audio
from phoasr.core.rows import new_row
from phoasr.processors import Clean


def wav(seconds=1.0, level=0.05, rate=44_100, value=None):
    samples = np.random.default_rng(0).normal(0, level, (int(seconds * rate), 1)).repeat(2, 1)
    if value is not None:
        samples[:] = value
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "FLOAT", format="WAV")
    return {"bytes": buffer.getvalue(), "path": None}


def clean(sound, text="Xin chào.", **settings):
    return Clean(**settings).run([new_row(audio=sound, text=text, language="vi")])[0]


@pytest.mark.parametrize("level", [0.005, 0.3])
def test_audio_becomes_levelled_mono_flac(level):
    row = clean(wav(level=level))
    info = soundfile.info(io.BytesIO(row["audio"]["bytes"]))
    assert (info.format, info.samplerate, info.channels) == ("FLAC", 16_000, 1)
    assert (row["duration"], row["source_rate"], row["rejected"]) == (1.0, 44_100, None)
    assert audio.speech_level(audio.load(row["audio"])) == pytest.approx(-23, abs=0.2)


@pytest.mark.parametrize(
    ("sound", "reason"),
    [
        (wav(level=0), "silent"),
        (wav(value=0.4), "silent"),
        (wav(0.1), "too short"),
        (wav(31, rate=8_000), "too long"),
        (wav(value=np.nan), "broken audio"),
        ({"bytes": b"nothing", "path": None}, "broken audio"),
        (None, "no audio"),
    ],
    ids=["zeros", "constant", "short", "long", "nan", "garbage", "none"],
)
def test_unusable_audio_is_set_aside_with_its_reason(sound, reason):
    assert clean(sound)["rejected"].startswith(f"clean: {reason}")


def test_text_is_tidied_and_the_original_kept():
    written = unicodedata.normalize("NFD", "Ðây là “hoà bình”")
    row = clean(wav(), written)
    assert (row["text"], row["raw_text"], row["text_origin"]) == ('Đây là "hòa bình"', written, "source")
    assert clean(wav(), written, tone_style="hoà")["text"] == 'Đây là "hoà bình"'


def test_blank_text_is_left_for_transcribe_and_unspeakable_text_is_set_aside():
    assert [clean(wav(), " ")[column] for column in ("text", "rejected")] == [None, None]
    assert clean(wav(), "tôi <unk> đi")["rejected"].startswith("clean: ")


@pytest.mark.parametrize("batched", [False, True])
def test_it_is_a_function_for_map_and_filter(batched):
    dataset = Dataset.from_list([{"audio": sound, "text": "hoà", "extra": 7} for sound in (wav(), wav(level=0), wav())])
    mapped = dataset.map(Clean(), batched=batched)
    assert list(mapped["rejected"]) == [None, "clean: silent", None]
    assert (mapped[0]["text"], mapped[0]["extra"]) == ("hòa", 7)
    assert len(dataset.filter(Clean().keeps, batched=batched)) == 2
