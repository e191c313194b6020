import json
import shutil
import tracemalloc

import av
import numpy as np
import pysubs2
import pytest
import soundfile

import phoasr
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.metrics import n_wer
from phoasr.core.models.checkpoints import model_folder
from phoasr.transcription.speech_model import saved_language

WHISPER, CTC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
RATE = audio.SAMPLE_RATE
SAID = "in being comparatively modern"


@pytest.fixture(scope="module")
def clip(speech):
    return next((speech / "ljspeech" / "wavs").glob("LJ001-0002.*"))


def silence(seconds):
    return np.zeros(seconds * RATE, np.float32)


@pytest.mark.parametrize("model", [WHISPER, CTC])
def test_words_far_into_a_recording_have_their_own_times(clip, tmp_path, model):
    samples = audio.load(clip)
    soundfile.write(tmp_path / "talk.flac", np.concatenate([silence(5), samples, silence(40), samples]), RATE)
    result = phoasr.transcribe(tmp_path / "talk.flac", model)
    assert n_wer([f"{SAID} {SAID}"], [result["text"]], "en") == 0
    assert [word["word"] for word in result["words"]] == result["text"].split()
    seconds = len(samples) / RATE
    edges = [(segment["start"], segment["end"]) for segment in result["segments"]]
    np.testing.assert_allclose(edges, [(5, 5 + seconds), (45 + seconds, 45 + 2 * seconds)], atol=0.3)
    assert result["language"] == ("en" if model == WHISPER else None)


def test_silence_and_noise_give_no_text(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 10 * RATE)
    hum = 0.3 * np.sin(2 * np.pi * 220 * np.arange(10 * RATE) / RATE)
    for name, samples in {"empty": silence(0), "silence": silence(10), "noise": noise, "hum": hum}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, RATE)
        result = phoasr.transcribe(tmp_path / f"{name}.wav", WHISPER, language="vi")
        assert (result["text"], result["words"]) == ("", [])


def test_memory_does_not_hold_the_recording(clip, tmp_path):
    def peak_bytes(seconds):
        soundfile.write(tmp_path / "long.flac", np.concatenate([silence(seconds), audio.load(clip)]), RATE)
        tracemalloc.start()
        result = phoasr.transcribe(tmp_path / "long.flac", WHISPER, language="en", word_times=False)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert result["segments"][0]["start"] > seconds - 1
        return peak

    # Loading the model is no part of the measure.
    phoasr.transcribe(clip, WHISPER, language="en", word_times=False)
    assert peak_bytes(800) - peak_bytes(200) < silence(600).nbytes / 10


def test_a_video_gets_subtitles_in_the_format_of_the_out_file(clip, tmp_path):
    with av.open(tmp_path / "film.mp4", "w") as film:
        picture, sound = film.add_stream("mpeg4", 1, width=16, height=16), film.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(audio.load(clip)[None], "fltp", "mono")
        frame.sample_rate = RATE
        film.mux([*picture.encode(av.VideoFrame(16, 16)), *picture.encode(), *sound.encode(frame), *sound.encode()])
    main(["transcribe", str(tmp_path / "film.mp4"), "--model", WHISPER, "--out", str(tmp_path / "film.vtt")])
    (cue,) = pysubs2.load(tmp_path / "film.vtt")
    assert n_wer([SAID], [cue.text], "en") == 0


def test_a_broken_file_is_reported_and_the_rest_go_on(clip, tmp_path, capsys):
    (tmp_path / "broken.mp3").write_text("no audio here")
    files = [tmp_path / "broken.mp3", clip, tmp_path / "absent.wav"]
    with pytest.raises(SystemExit, match="2 of 3 files could not be read"):
        main(["transcribe", *map(str, files), "--model", WHISPER, "--language", "English", "--format", "json"])
    out, err = capsys.readouterr()
    assert phoasr.score([{"id": clip.stem, "text": SAID}], [json.loads(out)], language="en")["n_wer"] == 0
    assert "broken.mp3: broken audio" in err
    assert "absent.wav: missing audio file" in err


def test_files_of_one_name_each_get_a_transcript(clip, tmp_path):
    for name in ("a/talk.wav", "b/talk.wav", "b/talk.flac", "b/other.wav"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "in" / name, silence(1), RATE)
    main(["transcribe", str(tmp_path / "in"), "--model", WHISPER, "--out", str(tmp_path / "out")])
    written = {file.relative_to(tmp_path / "out").as_posix() for file in (tmp_path / "out").rglob("*.txt")}
    assert written == {"a/talk.txt", "b/talk.wav.txt", "b/talk.flac.txt", "other.txt"}


def test_neither_an_input_nor_earlier_subtitles_are_replaced(clip, tmp_path):
    recording = shutil.copy(clip, tmp_path / "talk.wav")
    (tmp_path / "link.srt").symlink_to(recording)
    (tmp_path / "talk.srt").write_text("written by hand")
    command = ["transcribe", str(recording), "--model", WHISPER, "--format", "srt", "--out"]
    for out in (recording, tmp_path / "link.srt"):
        with pytest.raises(SystemExit, match="is one of the inputs"):
            main([*command, str(out), "--overwrite"])
    with pytest.raises(SystemExit, match=r"talk\.srt exists"):
        main([*command, str(tmp_path)])
    assert (recording.read_bytes(), (tmp_path / "talk.srt").read_text()) == (clip.read_bytes(), "written by hand")


@pytest.mark.parametrize("saved", ["vi", "<|vi|>", "Vietnamese"])
def test_a_tuned_models_language_is_read_in_any_spelling(tmp_path, saved):
    (tmp_path / "generation_config.json").write_text(json.dumps({"language": saved}))
    assert saved_language(str(tmp_path)) == "vi"


def test_the_saved_language_comes_before_detection(clip, tmp_path):
    for file in model_folder(WHISPER).iterdir():
        if file.name == "generation_config.json":
            (tmp_path / file.name).write_text(json.dumps(json.loads(file.read_bytes()) | {"language": "vi"}))
        else:
            (tmp_path / file.name).symlink_to(file)
    assert phoasr.transcribe(clip, tmp_path, word_times=False)["language"] == "vi"
