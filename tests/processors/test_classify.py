import csv
import json

import numpy as np
import pytest
import soundfile
from datasets import Dataset

from phoasr.core import audio
from phoasr.core.models.estimators import pitches
from phoasr.core.rows import new_row
from phoasr.exporting import export
from phoasr.processors import Classify, Corpus
from phoasr.runner import build
from support.builds import NO_MODELS, read_config
from support.side_models import voice


def classified(*rows):
    rows = [new_row(id=str(number), language="vi", **row) for number, row in enumerate(rows)]
    return [(row["gender"], row["estimated"]) for row in Classify().fit(Corpus.of(rows)).run(rows)]


@pytest.mark.parametrize("pitch", [65, 110, 175, 260, 400])
def test_pitch(pitch):
    assert np.median(pitches(audio.load(voice(pitch)))) == pytest.approx(pitch, rel=0.02)


def test_only_what_is_missing_and_clear_is_filled_and_marked():
    silence = {"bytes": audio.encode_flac(np.zeros(8_000, np.float32))}
    noise = {"bytes": audio.encode_flac(np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32))}
    assert classified(
        {"audio": voice(110)},
        {"audio": voice(230)},
        {"audio": voice(230), "gender": "male"},
        {"audio": voice(300), "age": "child"},
        *({"audio": sound} for sound in (voice(175), voice(110, seconds=0.1), silence, noise)),
    ) == [("male", ["gender"]), ("female", ["gender"]), ("male", None), *[(None, None)] * 5]


def test_a_speaker_gets_one_estimate():
    shouting = [{"audio": voice(pitch), "speaker": "a"} for pitch in (110, 120, 230)]
    stated = [{"audio": voice(110), "speaker": "b", "gender": gender} for gender in ("female", None)]
    assert classified(*shouting, *stated) == [*[("male", ["gender"])] * 3, ("female", None), ("female", ["gender"])]


def test_it_maps_a_dataset_without_a_fit_and_sets_broken_audio_aside():
    rows = Dataset.from_list([{"audio": voice(230)}, {"audio": {"bytes": b"broken", "path": None}}])
    good, broken = rows.map(Classify(), batched=True)
    assert (good["gender"], good["estimated"]) == ("female", ["gender"])
    assert broken["rejected"].startswith("classify: broken audio")


def test_real_voices(speech):
    folder = speech / "commonvoice-vi"
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        speakers = {row["client_id"]: row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}
    known = [(row["path"], row["gender"].partition("_")[0]) for row in speakers.values() if row["gender"]]
    found = classified(*({"audio": {"path": str(folder / "clips" / path)}} for path, _ in known))
    right = [gender == stated for (gender, _), (_, stated) in zip(found, known, strict=True) if gender]
    assert len(right) > 0.8 * len(known)
    assert np.mean(right) > 0.9


def test_the_tts_recipe_through_to_ljspeech(speech, tmp_path):
    clips = sorted((speech / "ljspeech" / "wavs").iterdir())[:2]
    with (tmp_path / "manifest.jsonl").open("w") as manifest:
        for clip in clips:
            soundfile.write(tmp_path / clip.name, np.pad(audio.load(clip), 16_000), 16_000)
            print(json.dumps({"audio": clip.name, "text": "Có 2 cái laptop.", "speaker": "a"}), file=manifest)
    build(tmp_path / "manifest.jsonl", tmp_path / "data", recipe="tts", settings=NO_MODELS)
    rows = list(read_config(tmp_path / "data", "refined").values())
    assert [(row["gender"], row["estimated"]) for row in rows] == [("female", ["gender"])] * 2
    assert [row["offset"] for row in rows] == pytest.approx([0.9, 0.9], abs=0.1)
    folder = export(tmp_path / "data", tmp_path / "out", "ljspeech")
    name, written, spoken = (folder / "metadata.csv").read_text("utf-8").splitlines()[0].split("|")
    assert written == "Có 2 cái laptop."
    assert spoken.startswith("Có hai cái ") and "laptop" not in spoken
    assert soundfile.info(folder / "wavs" / f"{name}.wav").samplerate == 22_050
