import csv
import re

import jiwer
import pytest
import soundfile
from huggingface_hub import ModelCard

from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.training.train_wav2vec2 import train_wav2vec2
from phoasr.training.train_whisper import train_whisper
from support.training import noise_row, write_dataset


@pytest.fixture(scope="module")
def real_tiny():
    model_folder("openai/whisper-tiny")
    return "openai/whisper-tiny"


def run_snippet(card, samples, folder, monkeypatch):
    soundfile.write(folder / "speech.wav", samples, 16_000)
    monkeypatch.chdir(folder)
    names = {}
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], names)
    return names


def test_a_pushed_whisper_runs_its_cards_snippet_and_has_its_cards_score(real_tiny, hub, speech, tmp_path, monkeypatch):
    with (speech / "commonvoice-vi" / "validated.tsv").open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file, delimiter="\t"))[:5]
    clips = [audio.load(speech / "commonvoice-vi" / "clips" / line["path"]) for line in lines]
    rows = [
        noise_row(number, line["sentence"], len(clip) / 16_000, audio={"bytes": audio.encode_flac(clip)}, words=None)
        for number, (line, clip) in enumerate(zip(lines, clips, strict=True))
    ]
    data = write_dataset(tmp_path / "data", test=rows[:1], validation=rows[1:2], train=rows[2:])
    commit = hub.seed("org/data", data, tag="v1")
    hub.seed("org/data", write_dataset(tmp_path / "later", train=rows))

    train_whisper(model=real_tiny, dataset="org/data@v1", out=tmp_path / "out", max_steps=1, push="org/tuned")
    card = ModelCard(hub.files("org/tuned", "v1", "model")["README.md"].decode())
    names = run_snippet(card, clips[0], tmp_path, monkeypatch)
    assert len(names["result"]["chunks"]) == len(names["result"]["text"].split()) > 3
    heard = names["recognise"](audio.load(rows[0]["audio"]), generate_kwargs={"num_beams": 1})["text"]
    (o_wer,) = [result for result in card.data.eval_results if result.metric_name == "O-WER"]
    assert o_wer.metric_value == round(100 * jiwer.wer(rows[0]["text"], heard), 2)
    assert (o_wer.dataset_type, o_wer.dataset_revision, o_wer.dataset_split) == ("org/data", commit, "test")
    assert card.data.base_model == real_tiny and "not scored" not in card.text


def test_a_push_is_complete_private_and_tells_nothing_local(wav2vec2, hub, quick, tmp_path, monkeypatch):
    english = write_dataset(tmp_path / "english", "cc-by-nd-4.0", test=[noise_row(0, "Good day", language="en")])
    values = quick | {"model": str(wav2vec2), "test_rows": 5, "mix": {str(english): 0}}
    train_wav2vec2(**values)
    (quick["out"] / "my notes.txt").write_text("private")
    for _ in range(2):
        train_wav2vec2(**values, push="org/ctc")

    files = hub.files("org/ctc", "v1", "model")
    assert {"model.safetensors", "vocab.json", "preprocessor_config.json", "loss.svg"} <= files.keys()
    assert "my notes.txt" not in files and not any(name.startswith("run") for name in files)
    assert not any(str(tmp_path.parent).encode() in content for content in files.values())
    assert hub.repo("org/ctc", "model").private
    card = ModelCard(files["README.md"].decode())
    assert {result.dataset_name for result in card.data.eval_results} == {"noise", "english"}
    assert "cc-by-nc-4.0" in card.text and "cc-by-nd" not in card.text
    run_snippet(card, audio.load(noise_row(0)["audio"]), tmp_path, monkeypatch)


def test_a_taken_tag_stops_the_run_before_it_trains(wav2vec2, hub, quick):
    hub.seed("org/ctc", {"README.md": b""}, repo_type="model", tag="v1", private=True)
    with pytest.raises(PhoasrError, match="already has the tag v1"):
        train_wav2vec2(model=str(wav2vec2), push="org/ctc", **quick)
    assert not quick["out"].exists()


def test_a_stream_from_the_hub(wav2vec2, hub, quick, dataset):
    commit = hub.seed("org/data", dataset, tag="v1")
    train_wav2vec2(**quick | {"model": str(wav2vec2), "dataset": "org/data@v1", "streaming": True})
    assert commit in (quick["out"] / "README.md").read_text()
    assert not list(hub.folder.glob("home/**/*.parquet"))
