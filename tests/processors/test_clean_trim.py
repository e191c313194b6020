import numpy as np
import pytest

from phoasr.core import audio
from phoasr.core.rows import new_row
from phoasr.processors import Clean


def cleaned(samples, step, **columns):
    return step.run([new_row(audio={"bytes": audio.encode_flac(samples)}, language="en", **columns)])[0]


def test_noise_and_a_click_around_speech_go_and_the_times_follow(speech):
    said = audio.load(min((speech / "ljspeech" / "wavs").iterdir()))
    padded = np.pad(said, (32_000, 24_000)) + np.random.default_rng(0).normal(0, 0.002, len(said) + 56_000)
    padded[8_000:8_100] = 0.5
    words = [{"word": "a", "start": 0.0, "end": 2.5}]
    row = cleaned(padded, Clean(trim=0.1, sample_rate=22_050), offset=10.0, words=words)
    assert row["offset"] == pytest.approx(11.9, abs=0.1)
    assert row["duration"] == pytest.approx(len(said) / audio.SAMPLE_RATE + 0.2, abs=0.2)
    assert row["duration"] == len(audio.decode(row["audio"])[0]) / 22_050
    assert (row["words"][0]["start"], row["words"][0]["end"]) == (0, pytest.approx(12.5 - row["offset"]))
    assert cleaned(padded, Clean())["duration"] == len(padded) / audio.SAMPLE_RATE


def test_a_clip_without_speech_stays_whole():
    row = cleaned(np.random.default_rng(0).normal(0, 0.05, 16_000), Clean(trim=0.1))
    assert (row["duration"], row["offset"], row["rejected"]) == (1, None, None)
