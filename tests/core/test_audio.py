import io

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core import audio
from phoasr.core.errors import BadRow


def tone(seconds, rate, hertz=440):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def write(path, codec, samples, rate=48_000):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([samples, samples]), "fltp", "stereo")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * audio.SAMPLE_RATE / len(samples)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("wav", "pcm_s16le"),
        ("flac", "flac"),
        ("mp3", "libmp3lame"),
        ("opus", "libopus"),
        ("m4a", "aac"),
        ("webm", "libopus"),
    ],
)
def test_each_format_becomes_16_khz_mono_from_a_path_or_bytes(tmp_path, suffix, codec):
    path = write(tmp_path / f"tone.{suffix}", codec, tone(1, 48_000))
    samples = audio.load(path)
    assert len(samples) == pytest.approx(16_000, abs=800)
    assert pitch(samples) == pytest.approx(440, abs=2)
    assert np.array_equal(samples, audio.load({"bytes": path.read_bytes(), "path": "elsewhere"}))


def test_vorbis_and_a_misleading_suffix(tmp_path):
    soundfile.write(tmp_path / "tone.wav", tone(1, 22_050), 22_050, format="OGG")
    assert pitch(audio.load(tmp_path / "tone.wav")) == pytest.approx(440, abs=2)


@pytest.mark.parametrize(("suffix", "codec"), [("flac", "flac"), ("mp3", "libmp3lame"), ("m4a", "aac")])
def test_a_slice_is_that_part_of_the_whole(tmp_path, suffix, codec):
    path = write(tmp_path / f"sweep.{suffix}", codec, tone(4, 48_000) * np.linspace(0, 1, 192_000, dtype=np.float32))
    whole, rate = audio.decode(path)
    part, _ = audio.decode(path, 2.5, 3.0)
    assert np.abs(part - whole[int(2.5 * rate) : 3 * rate]).max() < 0.01


@pytest.mark.parametrize("content", [b"", b"RIFF and no more", b"#EXTM3U\n#EXTINF:1,\nother.wav\n"])
def test_what_is_not_audio_is_a_bad_row(content):
    with pytest.raises(BadRow, match="broken audio"):
        audio.load(content)


def test_a_missing_file_is_named_without_its_folder(tmp_path):
    with pytest.raises(BadRow, match=r"^missing audio file \(gone.wav\)$"):
        audio.load(tmp_path / "gone.wav")


def test_an_inverted_side_does_not_cancel_the_other():
    side = tone(0.1, 16_000)
    assert np.allclose(np.abs(audio.to_mono(np.stack([side, -side], 1))), np.abs(side))


def test_pauses_do_not_lower_the_speech_level():
    speech = tone(1, 16_000)
    assert audio.speech_level(np.pad(speech, 80_000)) == pytest.approx(audio.speech_level(speech), abs=0.2)


@given(st.integers(0, 100), st.floats(-40, 80))
def test_gain_never_clips(seed, decibels):
    samples = np.random.default_rng(seed).laplace(0, 0.1, 800).astype(np.float32)
    louder = audio.apply_gain(samples, decibels)
    decoded, _ = soundfile.read(io.BytesIO(audio.encode_flac(louder)))
    assert np.abs(decoded).max() < 0.9
    assert np.abs(decoded - louder).max() < 2e-5


def test_a_long_mp3_may_change_its_rate_half_way(tmp_path):
    parts = [
        write(tmp_path / f"{rate}.mp3", "libmp3lame", tone(2, rate), rate).read_bytes() for rate in (48_000, 22_050)
    ]
    samples, rate = audio.decode(b"".join(parts), start=0.5)
    assert len(samples) / rate == pytest.approx(3.5, abs=0.3)
