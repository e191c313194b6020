import json

import numpy as np
import pytest
import torch
from transformers import pipeline

from phoasr.core import audio
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.models.ctc import load_ctc
from phoasr.processors.align import Align
from phoasr.training.ctc_task import CtcTask
from phoasr.training.settings import CtcSettings
from phoasr.training.train_wav2vec2 import train_wav2vec2
from support.training import noise_row, tiny_parakeet, tiny_wav2vec2, weights, write_dataset


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return tiny_wav2vec2(tmp_path_factory.mktemp("english"), letters=True)


def task_for(model, rows, **settings):
    return CtcTask(CtcSettings(model=str(model), dataset="", out="", **settings), rows)


def test_the_result_has_the_datas_letters_and_serves_as_aligner_and_labeller(wav2vec2, quick):
    result = train_wav2vec2("wav2vec2-469h", model=str(wav2vec2), dataset_config=None, mask_feature_length=4, **quick)
    out = quick["out"]
    letters = json.loads((out / "vocab.json").read_text())
    assert set("chàođẹpươă") <= set(letters) and not set("25.?X") & set(letters)
    assert json.loads((out / "config.json").read_text())["mask_time_prob"] == 0.75
    assert 0 <= result["best"]["blank_share"] <= 1

    (row,) = Align(model=str(out)).run([noise_row(2, words=None)])
    assert [word["word"] for word in row["words"]] == row["text"].split()
    samples = audio.load(row["audio"])
    assert load_ctc(str(out)).transcribe([samples], "vi")[0].text
    assert pipeline("automatic-speech-recognition", model=str(out))(samples)["text"]


def test_labels_that_cannot_be_learnt_are_refused(english):
    task = task_for(english, [], vocabulary="model")
    task.check(noise_row(0, "ab" * 11, 0.5, language="en"), training=True)
    for text, reason in [("ab" * 20, "too few frames"), ("a" * 14, "too few frames"), ("café", r"unknown letters \(é")]:
        with pytest.raises(BadRow, match=reason):
            task.check(noise_row(0, text, 0.5, language="en"), training=True)


def test_a_vocabulary_of_capitals_is_kept_for_lower_case_labels(english):
    rows = [noise_row(0, "It's 2 good.", language="en")]
    task = task_for(english, rows)
    (batch,) = task.batches(rows, np.random.default_rng(0))
    assert not task.new_modules
    assert task.processor.decode(batch.inputs["labels"], group_tokens=False) == "IT'S TWO GOOD"


def test_new_letters_start_from_their_unaccented_ones(english):
    task = task_for(english, [noise_row(0, "đá")])
    old, new = json.loads((english / "vocab.json").read_text()), task.processor.get_vocab()
    for letter, source in [("đ", "D"), ("á", "A"), ("|", "|"), ("<pad>", "<pad>")]:
        assert torch.equal(task.model.lm_head.weight[new[letter]], weights(english)["lm_head.weight"][old[source]])


def test_scores_are_against_the_original_text(wav2vec2):
    row = noise_row(0, "xoong")
    assert task_for(wav2vec2, [row]).scored([row], ["xong"]).counts["n_wer"].tolist() == [[1, 1]]


def test_a_pass_holds_clips_of_like_length_within_its_seconds(wav2vec2):
    rows = [noise_row(number, "a", seconds) for number, seconds in enumerate([1, 4, 1, 3.5, 1.5, 9])]
    batches = task_for(wav2vec2, rows, micro_batch_seconds=8).batches(rows, np.random.default_rng(0))
    assert [tuple(batch.inputs["input_values"].shape) for batch in batches] == [(1, 144_000), (2, 64_000), (3, 24_000)]


def test_lora_trains_the_new_head_too(wav2vec2, quick):
    train_wav2vec2(model=str(wav2vec2), lora_rank=2, gradient_checkpointing=True, **quick)
    once = weights(quick["out"])
    train_wav2vec2(model=str(wav2vec2), lora_rank=2, **quick | {"max_steps": 1, "out": quick["out"].with_name("b")})
    assert not torch.equal(once["lm_head.weight"], weights(quick["out"].with_name("b"))["lm_head.weight"])
    assert not any("lora" in name for name in once)


def test_parakeet_gets_parts_of_words_and_learns_to_mark_a_change_of_speaker(tmp_path):
    model, text = tiny_parakeet(tmp_path / "parakeet"), "chào <sc> vâng"
    # A tone for each token, with silence between them.
    times = np.arange(4_000) / 16_000
    tones = np.concatenate([np.pad(np.sin(2 * np.pi * pitch * times), 2_000) for pitch in (300, 1_200, 4_000)]) / 2
    sound = {"bytes": audio.encode_flac(tones.astype(np.float32)), "path": None}
    rows = [noise_row(0, text, 1.5, id=str(number), audio=sound) for number in range(2)]
    data, out = write_dataset(tmp_path / "data", train=rows, validation=rows[:1]), tmp_path / "out"
    settings = {"max_steps": 250, "learning_rate": 0.005, "precision": "fp32", "test_rows": 0}
    train_wav2vec2(
        "parakeet-conversations", model=str(model), dataset=str(data), out=out, validate_every=999, **settings
    )

    assert not any(value.any() for name, value in weights(out).items() if name.endswith("running_mean"))
    samples = audio.load(rows[0]["audio"])
    assert load_ctc(str(out)).transcribe([samples], "vi")[0].text == text
    assert "<sc>" in pipeline("automatic-speech-recognition", model=str(out))(samples)["text"]
    (row,) = Align(model=str(out)).run([rows[0] | {"words": None}])
    assert [word["word"] for word in row["words"]] == text.replace("<sc> ", "").split()


def test_a_model_with_its_own_letters_gains_a_token_for_changes_of_speaker(english, tmp_path):
    row = noise_row(0, "Hi. <sc> No.", language="en")
    task = task_for(english, [row])
    (batch,) = task.batches([row], np.random.default_rng(0))
    assert task.processor.convert_ids_to_tokens(batch.inputs["labels"].tolist()) == [*"HI", "<sc>", *"NO"]
    assert task.scores_as_base() and torch.equal(task.model.lm_head.weight[:-1], weights(english)["lm_head.weight"])
    task.model.lm_head.bias.data[-1], task.languages = 100, ["en"]
    task.save(task.model, tmp_path)
    assert load_ctc(str(tmp_path)).transcribe([audio.load(row["audio"])], "en")[0].text == "<sc>"


def test_a_change_of_speaker_is_one_token_of_a_new_vocabulary(wav2vec2):
    row = noise_row(0, "Có 2? <sc> Ừ.")
    task = task_for(wav2vec2, [row])
    (batch,) = task.batches([row], np.random.default_rng(0))
    assert task.processor.convert_ids_to_tokens(batch.inputs["labels"].tolist()) == [*"có|hai", "<sc>", "ừ"]


def test_another_kind_of_model_is_refused(whisper, quick):
    with pytest.raises(PhoasrError, match="does not load as a CTC model"):
        train_wav2vec2(model=str(whisper), **quick)
