import csv
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.core.models.ctc import CtcModel, load_ctc
from phoasr.core.rows import new_row
from phoasr.processors import Align, Corpus

TEXT = "in being comparatively modern."
# By the Montreal Forced Aligner.
TIMES = np.array([(0.0, 0.14), (0.14, 0.4), (0.4, 1.27), (1.27, 1.84)])
PEER_PYTHON = Path(os.environ.get("PHOASR_PEERS", Path(__file__).parents[2] / ".venv-peers")) / "bin" / "python"


def row(samples, text, language="en", **columns):
    return new_row(audio={"bytes": audio.encode_flac(samples), "path": None}, text=text, language=language, **columns)


def aligned(samples, text, step=None, **columns):
    return (step or Align()).run([row(samples, text, **columns)])[0]


def times(row):
    return np.array([(word["start"], word["end"]) for word in row["words"]])


@pytest.fixture(scope="module")
def modern(speech):
    return audio.load(speech / "ljspeech/wavs/LJ001-0002.wav")


@pytest.fixture(scope="module")
def year(speech):
    """`in the year fourteen sixty-two`"""
    return audio.load(speech / "ljspeech/wavs/LJ001-0024.wav")[-36_000:]


@pytest.fixture(scope="module")
def vietnamese(speech):
    folder = speech / "commonvoice-vi"
    with (folder / "test.tsv").open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[:400:25]
    return [row(audio.load(folder / "clips" / line["path"]), line["sentence"], "vi", id=line["path"]) for line in lines]


def copies(rows):
    return [dict(row) for row in rows]


@pytest.mark.parametrize(
    ("step", "error"),
    [(Align(), 0.04), (Align(aligner="whisper", model="openai/whisper-tiny"), 0.1)],
    ids=["ctc", "whisper"],
)
def test_words_get_their_extents_and_silence_belongs_to_none(modern, step, error):
    silence = np.zeros(16_000, np.float32)
    result = aligned(np.concatenate([silence, modern, silence, modern, silence]), f"{TEXT} <sc> {TEXT}", step)
    assert result["rejected"] is None
    assert [word["word"] for word in result["words"]] == TEXT.split() * 2
    errors = np.abs(times(result) - np.concatenate([TIMES + 1, TIMES + 3.9]))
    assert errors.mean() < error
    assert errors[[0, 3, 4, 7], [0, 1, 0, 1]].max() < 0.12


@pytest.mark.parametrize(
    "step", [Align(), Align(aligner="whisper", model="openai/whisper-tiny")], ids=["ctc", "whisper"]
)
def test_a_number_spans_the_reading_that_the_audio_chose(year, step):
    readings = [["in"], ["the"], ["year"], ["one thousand nine hundred and eight", "fourteen sixty-two"]]
    result = aligned(year, "in the year 1462", step, readings=readings)
    assert result["spoken_text"] == "in the year fourteen sixty-two"
    start, end = times(result)[3]
    assert end - start > 1.1 and result["words"][3]["score"] > 0.3


def test_words_that_the_source_spelled_out_stay(year):
    readings = [["in"], ["the"], ["yacht", "year"], ["nine hundred", "fourteen sixty-two"]]
    spoken = "in the yacht nine hundred"
    result = aligned(year, "in the yacht 900", readings=readings, raw_text=spoken, spoken_text=spoken)
    assert result["spoken_text"] == spoken
    assert result["words"][2]["score"] > 0.8


@pytest.mark.parametrize("text", ["giá 25.000 đồng", "15.09.2021", "EM3985771", "- hai – ba …"])
def test_every_written_word_gets_the_same_keys(vietnamese, text):
    (result,) = Align(min_score=0).run([vietnamese[1] | {"text": text, "speaker": "Lan"}])
    assert [word["word"] for word in result["words"]] == text.split()
    assert all(list(word) == ["word", "start", "end", "score", "speaker"] for word in result["words"])
    assert all(word["start"] < word["end"] and word["speaker"] == "Lan" for word in result["words"])
    assert not any(map(str.isdigit, result["spoken_text"]))


def test_a_guessed_time_has_no_score(modern):
    result = aligned(modern, "in being - 比较 modern.")
    assert [word["score"] is None for word in result["words"]] == [False, False, True, True, False]
    assert times(result)[4] == pytest.approx(TIMES[3], abs=0.12)


def test_words_keep_their_speakers(modern):
    earlier = [
        {"word": "", "start": start, "end": end, "speaker": who}
        for (start, end), who in zip(TIMES, "AABB", strict=True)
    ]
    for words in (earlier, earlier[1:]):
        assert [word["speaker"] for word in aligned(modern, TEXT, words=words)["words"]] == list("AABB")


def test_rows_that_cannot_be_aligned_are_set_aside_and_the_others_go_on(modern):
    rows = [
        row(modern[:4800], "forty characters do not fit in this clip"),
        row(modern, None),
        row(modern, "Это не английский"),
        row(modern[:800], "in"),
        row(np.zeros(31 * 16_000, np.float32), TEXT),
        row(modern, TEXT) | {"audio": {"bytes": b"junk", "path": None}},
        row(modern, TEXT),
    ]
    reasons = [result["rejected"] and result["rejected"].split(" (")[0] for result in Align().run(rows)]
    kinds = ["too much text for the audio", "no text", "letters that the model does not have", "too short", "too long"]
    assert reasons == [*(f"align: {kind}" for kind in [*kinds, "broken audio"]), None]


def test_a_wrong_text_is_set_aside_with_its_scores_unless_it_is_a_test_row(modern):
    wrong = "the weather was cold on Tuesday"
    result = aligned(modern, wrong)
    assert result["rejected"].startswith("align: aligns badly")
    assert result["align_score"] < 0.1 and len(result["words"]) == 6
    assert aligned(modern, wrong, split="test")["rejected"] is None
    assert aligned(modern, wrong, Align(keep_test=False), split="test")["rejected"]


def test_the_english_model_keeps_good_vietnamese_and_finds_most_wrong_texts(vietnamese):
    step = Align().fit(Corpus.of(vietnamese))
    assert step.fitted["extra_delay"] == 0
    assert "of the text's letters" in step.notes()[-1]
    assert not any(result["rejected"] for result in step.run(copies(vietnamese)))
    swapped = [own | {"text": vietnamese[index - 1]["text"]} for index, own in enumerate(vietnamese)]
    assert np.mean([bool(result["rejected"]) for result in step.run(swapped)]) > 0.6


def test_the_english_model_does_not_change_vietnamese_readings_at_random(vietnamese):
    for own in vietnamese:
        words = own["text"].split()
        readings = [[words[0], "ngàn", "lẻ", ""], *([word] for word in words[1:])]
        (result,) = Align().run([own | {"text": " ".join(["1", *words[1:]]), "readings": readings}])
        assert result["spoken_text"] == " ".join(words)


def test_the_delay_of_another_model_is_measured_and_removed(vietnamese, monkeypatch):
    usual = np.concatenate([times(result) for result in Align().run(copies(vietnamese))])
    on_time = CtcModel.log_probs
    monkeypatch.setattr(CtcModel, "log_probs", lambda *given: [np.roll(frames, 6, 0) for frames in on_time(*given)])
    step = Align().fit(Corpus.of(vietnamese))
    assert step.fitted["extra_delay"] == pytest.approx(0.12, abs=0.04)
    assert np.median(np.abs(np.concatenate([times(result) for result in step.run(copies(vietnamese))]) - usual)) < 0.03


def test_a_batch_changes_nothing(vietnamese):
    model = load_ctc(Align().model)
    # Of unequal lengths that share a batch.
    clips = [audio.load(own["audio"])[: 20_000 + 3000 * index] for index, own in enumerate(vietnamese[:3])]
    together = model.log_probs(clips)
    model._remembered.clear()
    for clip, frames in zip(clips, together, strict=True):
        np.testing.assert_allclose(model.log_probs([clip])[0], frames, atol=1e-3)


def test_the_model_transcribes(modern):
    (heard,) = load_ctc(Align().model).transcribe([modern], "en")
    assert heard.text == TEXT.rstrip(".") and heard.confidence > 0.9


def test_it_maps_a_dataset(modern):
    from datasets import Dataset

    given = row(modern, TEXT)
    dataset = Dataset.from_list([{name: given[name] for name in ("audio", "text", "language")}])
    timed = dataset.map(Align().fit(Corpus.of(dataset)), batched=True)
    assert np.abs(times(timed[0]) - TIMES).mean() < 0.04


def test_a_source_without_rows_fits():
    assert Align().fit(Corpus.of([])).notes() == []


@pytest.mark.skipif(not PEER_PYTHON.exists(), reason="no environment with WhisperX; set PHOASR_PEERS")
@pytest.mark.slow
def test_whisperx_runs_in_its_own_environment(year):
    result = aligned(year, "in the year 1462", Align(aligner="whisperx", python=str(PEER_PYTHON)))
    assert np.abs(times(result) - times(aligned(year, "in the year 1462"))).max() < 0.3


def test_whisperx_says_what_it_lacks(modern, tmp_path):
    with pytest.raises(ValidationError, match="needs `python`"):
        Align(aligner="whisperx")
    with pytest.raises(PhoasrError, match="Could not run"):
        aligned(modern, TEXT, Align(aligner="whisperx", python=str(tmp_path / "python")))
    with pytest.raises(PhoasrError, match=r"No module named 'whisperx'.*align\.python"):
        aligned(modern, TEXT, Align(aligner="whisperx", python=sys.executable))
