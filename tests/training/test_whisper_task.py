import json

import numpy as np
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.training.cpu_speed import attend
from phoasr.training.settings import WhisperSettings
from phoasr.training.train_whisper import train_whisper
from phoasr.training.whisper_task import WhisperTask
from support.training import noise_row, weights, write_dataset


def task_for(model, **settings):
    return WhisperTask(WhisperSettings(model=str(model), dataset="", out="", **settings), []).eval()


def test_the_loss_is_that_of_transformers_with_one_start_and_one_end(whisper):
    task = task_for(whisper, timestamp_share=0, segment_share=0, attention_weight=0, pack=False)
    rows = [noise_row(0), noise_row(2)]
    (batch,) = task.batches(rows, np.random.default_rng(0))

    task.processor.tokenizer.set_prefix_tokens("vi", "transcribe")
    stock = task.processor(
        [audio.load(row["audio"]) for row in rows], sampling_rate=16_000, return_tensors="pt"
    ).input_features
    labels = task.processor.tokenizer([" " + row["text"] for row in rows], padding=True, return_tensors="pt")
    targets = labels.input_ids.masked_fill(labels.attention_mask == 0, -100)[:, 1:]
    assert torch.equal(batch.inputs["targets"], targets)
    assert (targets == task.labeller.end).sum(1).tolist() == [1, 1]
    assert torch.allclose(task.features(batch.inputs["samples"]), stock, atol=1e-4)
    assert task(**batch.inputs).item() / batch.targets == pytest.approx(task.model(stock, labels=targets).loss.item())


def test_the_attention_loss_reads_the_weights_that_transformers_reports(whisper):
    guided, plain = (task_for(whisper, attention_weight=weight, timestamp_share=1) for weight in (1, 0))
    (batch,) = guided.batches([noise_row(0)], np.random.default_rng(0))
    inputs = batch.inputs
    plain.model.set_attn_implementation("eager")
    output = plain.model(plain.features(inputs["samples"]), decoder_input_ids=inputs["tokens"], output_attentions=True)
    spans = zip(output.cross_attentions[0][0, 0], inputs["spans"][0].tolist(), strict=True)
    expected = sum(-(row[start:end] * (end - start)).log().mean() for row, (start, end) in spans if end)
    assert (guided(**inputs) - plain(**inputs)).item() == pytest.approx(expected.item(), rel=1e-3)


def test_attention_by_head_has_the_fused_kernels_result_and_gradients():
    torch.manual_seed(0)
    parts = [torch.randn(2, 2, length, 8, requires_grad=True) for length in (40, 600, 600)]
    module = torch.nn.Module()
    module.is_causal = False
    ours = attend(module, *(part.bfloat16() for part in parts), None, dropout=0.0, scaling=0.5)[0].float()
    fused = scaled_dot_product_attention(*parts, scale=0.5).transpose(1, 2)
    pull = torch.randn_like(fused)
    for mine, theirs in zip(*([out, *torch.autograd.grad(out, parts, pull)] for out in (ours, fused)), strict=True):
        assert (mine - theirs).norm() < 0.03 * theirs.norm()


def test_augmentation_changes_what_is_heard_and_not_the_labels(whisper):
    rows, fixed = [noise_row(0)], {"timestamp_share": 1}
    (plain,) = task_for(whisper, **fixed).batches(rows, np.random.default_rng(0))
    task = task_for(whisper, noise=1, telephone=1, spec_augment=True, **fixed)
    (changed,) = task.batches(rows, np.random.default_rng(0))
    assert torch.equal(plain.inputs["targets"], changed.inputs["targets"])
    assert not torch.allclose(plain.inputs["samples"], changed.inputs["samples"], atol=0.01)
    assert 0 < changed.inputs["masked"].float().mean() < 0.4
    heard = []
    task.model.model.encoder.conv1.register_forward_pre_hook(lambda _, inputs: heard.extend(inputs))
    task(**changed.inputs)
    assert torch.equal(heard[0] == 0, changed.inputs["masked"])


def test_a_lora_run_saves_a_complete_plain_checkpoint(whisper, quick):
    train_whisper(model=str(whisper), lora_rank=2, gradient_checkpointing=True, **quick)
    out = quick["out"]
    before, after = weights(whisper), weights(out)
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert before.keys() == after.keys()
    assert "model.encoder.layers.0.self_attn.q_proj.weight" in changed
    assert not any("embed" in name or "conv" in name for name in changed)
    assert json.loads((out / "preprocessor_config.json").read_text())["feature_size"] == 80
    assert (out / "tokenizer.json").is_file()
    generation = json.loads((out / "generation_config.json").read_text())
    assert (generation["language"], generation["task"], generation["alignment_heads"]) == ("vi", "transcribe", [[0, 0]])


def test_another_kind_of_model_is_refused(wav2vec2, quick):
    with pytest.raises(PhoasrError, match="not a Whisper model"):
        train_whisper(model=str(wav2vec2), **quick)


def test_a_model_that_learns_changes_of_speaker_is_allowed_to_write_them(whisper, quick, tmp_path):
    rows = [noise_row(number, "Ai đó? <sc> Tôi đây.") for number in range(4)]
    train_whisper(model=str(whisper), **quick | {"dataset": str(write_dataset(tmp_path / "talks", train=rows))})
    before, after = (
        set(json.loads((folder / "generation_config.json").read_text())["suppress_tokens"])
        for folder in (whisper, quick["out"])
    )
    assert task_for(whisper).processor.tokenizer.decode(sorted(before - after)) == "> <"
