"""The cloning engines against their real packages, which are large extras and so are skipped where they are absent."""

import string
from unittest.mock import create_autospec

import numpy as np
import pytest
import soundfile
import torch

from phoasr.core.models.voices import Voice
from phoasr.core.models.voices.vieneu import VieNeu
from phoasr.core.models.voices.xtts import LANGUAGES, Xtts


@pytest.fixture
def person(tmp_path):
    soundfile.write(tmp_path / "clip.wav", np.random.default_rng(0).normal(0, 0.1, 64_000), 16_000)
    return Voice("person", origin=str(tmp_path / "clip.wav"), cloned=True)


def test_xtts_with_small_random_weights_clones_a_voice_and_repeats_from_a_seed(tmp_path, person):
    pytest.importorskip("TTS.api")
    from tokenizers import Tokenizer, models
    from TTS.tts.configs.xtts_config import XttsArgs, XttsConfig
    from TTS.tts.models.xtts import Xtts as Network

    marks = ["[STOP]", "[UNK]", "[SPACE]", "[START]", "[en]"]
    tokenizer = Tokenizer(models.BPE({token: id for id, token in enumerate([*marks, *string.printable])}, []))
    tokenizer.add_special_tokens(marks)
    tokenizer.save(str(tmp_path / "vocab.json"))
    sizes = {"gpt_layers": 1, "gpt_n_model_channels": 64, "gpt_n_heads": 2, "decoder_input_dim": 64}
    tokens = {"gpt_number_text_tokens": 105, "gpt_start_text_token": 3, "gpt_stop_text_token": 0}
    arguments = XttsArgs(**sizes, **tokens, gpt_max_audio_tokens=20, gpt_use_perceiver_resampler=True)
    config = XttsConfig(model_args=arguments)
    config.save_json(tmp_path / "config.json")
    torch.save({"model": Network(config).state_dict()}, tmp_path / "model.pth")

    engine = Xtts(str(tmp_path))
    first, again, other = (engine.speak(person, ["Hello there."], "en", seed)[0] for seed in (0, 0, 1))
    assert first.dtype == np.float32 and first.ndim == 1 and len(first) > 1600
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert set(LANGUAGES) == {code.partition("-")[0] for code in config.languages}


def test_vieneu_runs_its_own_code_down_to_its_network_and_no_remote_code(monkeypatch, tmp_path, person):
    runtime = pytest.importorskip("vieneu._v3_turbo_engine.onnx_runtime_lite")
    # Its network loads only from its published weights, so a stand-in with the real signatures takes its place.
    network = create_autospec(runtime.OnnxV3LiteEngine)
    network.return_value.prepare_reference.return_value = np.ones(192, np.float32), None
    network.return_value.infer.side_effect = lambda **_: np.random.normal(0, 0.1, 48_000).astype(np.float32)
    monkeypatch.setattr(runtime, "OnnxV3LiteEngine", network)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("HOME", str(tmp_path))

    engine = VieNeu(str(tmp_path), "vi", remote_code=False)
    assert len(engine.voices()) >= 10 and {voice.gender for voice in engine.voices()} == {"female", "male"}
    for voice in (engine.voices()[0], person):
        first, again = (engine.speak(voice, ["Xin chào các bạn."], "vi", 0)[0] for _ in range(2))
        assert len(first) == pytest.approx(16_000, abs=4_000) and np.array_equal(first, again)
    network.return_value.prepare_reference.assert_called_once()
