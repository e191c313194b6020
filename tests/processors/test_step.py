import pickle

import pytest
from datasets import Audio, Dataset
from datasets.fingerprint import Hasher

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_commit
from phoasr.processors import STEP_NAMES, Clean, Corpus, Verify, step_class
from support.speech import TINY


@pytest.mark.parametrize("name", STEP_NAMES)
def test_every_step_is_documented_and_named_after_its_module(name):
    assert step_class(name).name == name
    assert step_class(name).__doc__


def test_the_fingerprint_follows_settings_and_code_version(monkeypatch):
    before = Hasher.hash(Clean())
    assert Hasher.hash(Clean()) == before != Hasher.hash(Clean(loudness=-20))
    monkeypatch.setattr(Clean, "version", Clean.version + 1)
    assert Hasher.hash(Clean()) != before


def test_the_fingerprint_follows_a_models_files(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"old")
    before = Hasher.hash(Verify(model=str(tmp_path)))
    (tmp_path / "model.safetensors").write_bytes(b"newer")
    assert Hasher.hash(Verify(model=str(tmp_path))) != before


def test_a_step_pickles_as_its_settings_alone():
    step = Verify(model=TINY, fitted={"short_window": False})
    assert len(pickle.dumps(step)) < 1000
    assert pickle.loads(pickle.dumps(step)).model_dump() == step.model_dump()
    assert len(model_commit(TINY)) == 40


def test_a_first_batch_of_nulls_does_not_fix_a_columns_type():
    dataset = Dataset.from_list([{"audio": "gone.wav", "text": "a"}])
    assert dataset.map(Verify(model=TINY), batched=True).features["verify_score"].dtype == "float64"


def test_a_model_that_is_nowhere_is_named(hub):
    with pytest.raises(PhoasrError, match="org/missing is not a folder and could not be downloaded"):
        model_commit("org/missing")


def test_a_sample_does_not_depend_on_row_order():
    rows = [{"id": str(number), "text": "a" if number % 2 else None} for number in range(50)]
    forward, backward = (Corpus.of(order).sample(5, seed=1, with_text=True) for order in (rows, rows[::-1]))
    assert forward == backward
    assert [row["text"] for row in forward] == ["a"] * 5


@pytest.mark.parametrize("batched", [False, True])
def test_paths_with_a_late_bad_file_and_an_audio_feature_both_map(speech, batched):
    paths = [str(speech / "ljspeech" / "wavs" / "LJ001-0002.wav"), "gone.wav"]
    dataset = Dataset.from_dict({"audio": paths, "language": ["en", "en"]})
    for rows in (dataset, dataset.cast_column("audio", Audio())):
        mapped = rows.map(Clean(), batched=batched, batch_size=1, writer_batch_size=1)
        assert list(mapped["rejected"]) == [None, "clean: missing audio file (gone.wav)"]
        assert list(mapped["language"]) == ["en", "en"]
    assert len(Corpus.of(mapped).sample(5, seed=0)) == 1
    streamed = dataset.to_iterable_dataset().map(Clean(), batched=batched)
    assert [row["duration"] is None for row in streamed] == [False, True]


def test_a_transcript_under_another_name_is_not_passed_unseen():
    with pytest.raises(PhoasrError, match="needs a column called text"):
        Dataset.from_list([{"audio": "a.wav", "sentence": "a"}]).filter(Verify(model=TINY).keeps)
