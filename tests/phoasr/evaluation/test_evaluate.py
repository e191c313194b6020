import json
import shutil

import numpy as np
import pytest
import soundfile

import phoasr
from phoasr import PhoasrError
from phoasr.cli import main
from phoasr.core import audio
from phoasr.core.models.whisper import load_whisper
from support.builds import NO_MODELS

WHISPER, CTC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
SAID = "in being comparatively modern."
# From the corpus's TextGrid.
TIMES = [(0.0, 0.14), (0.14, 0.4), (0.4, 1.27), (1.27, 1.84)]


@pytest.fixture
def manifest(speech, tmp_path):
    """Writes rows, each with one short English clip unless it says otherwise."""
    shutil.copy(next((speech / "ljspeech" / "wavs").glob("LJ001-0002.*")), tmp_path / "clip.wav")

    def write(*rows):
        lines = [json.dumps({"audio": "clip.wav", "text": SAID, "language": "en"} | row) for row in rows]
        (tmp_path / "rows.jsonl").write_text("\n".join(lines))
        return str(tmp_path / "rows.jsonl")

    return write


def test_the_test_split_is_scored_and_bad_rows_are_reported(manifest, tmp_path, capsys):
    (tmp_path / "broken.wav").write_text("no audio here")
    rows = manifest(
        {"id": "good", "split": "test", "gender": "female"},
        {"id": "broken", "split": "test", "audio": "broken.wav"},
        {"id": "absent", "split": "test", "audio": "absent.wav"},
        {"id": "untold", "split": "test", "text": None},
        {"id": "seen", "split": "train", "text": "something else"},
    )
    main(["evaluate", "--model", WHISPER, "--dataset", rows, "--json", "--out", str(tmp_path / "heard.jsonl")])
    out, err = capsys.readouterr()
    result = json.loads(out)
    assert (result["n_wer"], result["rows"], result["split"], result["f1"]) == (0, 1, "test", None)
    assert result["by_gender"]["female"]["rows"] == 1
    assert {row["id"] for row in result["set_aside"]} == {"broken", "absent", "untold"}
    assert "Set aside 1 row (broken): broken audio" in err
    assert phoasr.score([{"id": "good", "text": SAID}], tmp_path / "heard.jsonl")["o_wer"] == result["o_wer"]


def test_two_kinds_of_model_are_compared_on_words_and_times(manifest):
    words = [{"word": word, "start": start, "end": end} for word, (start, end) in zip(SAID.split(), TIMES, strict=True)]
    result = phoasr.evaluate(CTC, manifest({"words": words}), compare=WHISPER)
    other = result["comparison"]
    assert (result["split"], result["n_wer"], result["f1"], other["name"]) == (None, 0, 1, WHISPER)
    assert min(result["miou"], other["miou"]) > 0.5
    assert other["differences"]["miou"]["difference"] == pytest.approx(result["miou"] - other["miou"])


def test_the_language_is_passed_and_the_clip_is_heard_whole(manifest, tmp_path):
    phoasr.evaluate(WHISPER, manifest({"language": "vi"}), out=tmp_path / "heard.jsonl")
    (told,) = load_whisper(WHISPER).transcribe([audio.load(tmp_path / "clip.wav")], "vi")
    heard = json.loads((tmp_path / "heard.jsonl").read_bytes())
    assert (heard["language"], heard["text"]) == ("vi", told.text)


def test_a_row_longer_than_the_window_comes_out_whole(manifest, tmp_path):
    samples = audio.load(tmp_path / "clip.wav")
    soundfile.write(tmp_path / "long.wav", np.concatenate([samples, np.zeros(40 * 16_000), samples]), 16_000)
    rows = manifest({"audio": "long.wav", "text": f"{SAID} {SAID}"}, {"audio": "long.wav", "start": 41, "end": 44})
    result = phoasr.evaluate(WHISPER, rows)
    assert (result["rows"], result["n_wer"]) == (2, 0)


def test_a_hub_dataset_is_scored_on_its_test_split(manifest, tmp_path, hub):
    clip = (tmp_path / "clip.wav").read_bytes()
    files = {}
    for split, text in {"train": "something else", "test": SAID}.items():
        files[f"{split}/clip.wav"] = clip
        files[f"{split}/metadata.jsonl"] = json.dumps({"file_name": "clip.wav", "text": text}).encode()
    hub.seed("org/speech", files, repo_type="dataset")
    result = phoasr.evaluate(WHISPER, "org/speech", language="en")
    assert (result["rows"], result["n_wer"]) == (1, 0)


def test_a_build_is_scored_on_its_test_split(manifest, tmp_path):
    rows = manifest({"split": "test", "region": "north"})
    phoasr.build([rows], tmp_path / "build", language="en", settings=NO_MODELS)
    result = phoasr.evaluate(WHISPER, tmp_path / "build")
    assert (result["split"], result["by_region"]["north"]["n_wer"]) == ("test", 0)


def test_nothing_to_score_and_an_existing_out_file_name_the_cause(manifest):
    rows = manifest({"text": None})
    with pytest.raises(PhoasrError, match="1 set aside for no text"):
        phoasr.evaluate(WHISPER, rows)
    with pytest.raises(PhoasrError, match="exists"):
        phoasr.evaluate(WHISPER, rows, out=rows)
