import json

import numpy as np
import pytest
import soundfile
import torch
from transformers import SpeechT5FeatureExtractor, SpeechT5Tokenizer

from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.training.synthesis_parts import griffin_lim
from phoasr.training.synthesis_task import SynthesisTask
from phoasr.training.train_speecht5 import SynthesisSettings, train_speecht5
from support.side_models import tiny_speaker_model, tiny_speecht5, tiny_vocoder, voice
from support.training import noise_row, write_dataset


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthesis")
    makers = {"model": tiny_speecht5, "speaker_model": tiny_speaker_model, "vocoder": tiny_vocoder}
    return {name: str(make(folder / name)) for name, make in makers.items()}


def spectrogram(samples):
    return SpeechT5FeatureExtractor()(audio_target=samples, sampling_rate=16_000, return_tensors="pt").input_values[0]


def test_every_vietnamese_letter_is_one_token_and_starts_as_its_plain_letter(models, tmp_path):
    task = SynthesisTask(SynthesisSettings(dataset="", out="unused", **models), [{"text": "Xin chào"}])
    task.processor.save_pretrained(tmp_path)
    before, after = map(SpeechT5Tokenizer.from_pretrained, (models["model"], tmp_path))
    text = "đường ở huế ẵm ỹ"
    assert after.tokenize(text) == list("▁" + text.replace(" ", "▁"))
    assert after.decode(after.encode(text), skip_special_tokens=True) == text
    assert before.get_vocab().items() <= after.get_vocab().items()
    table = task.model.get_input_embeddings().weight
    assert len(table) == len(after)
    assert torch.equal(*table[after.convert_tokens_to_ids(["ế", "e"])])


@pytest.mark.parametrize("lora_rank", [0, 2])
def test_a_run_writes_samples_and_a_card_whose_snippet_speaks(models, lora_rank, tmp_path, monkeypatch):
    rows = [noise_row(number, "Có 2 bé.", seconds=0.5) for number in range(4)]
    unusable = [noise_row(4, "Chào. <sc> Chào."), noise_row(5, "a " * 60)]
    dataset, out = write_dataset(tmp_path / "data", train=rows[:3] + unusable, validation=rows[3:]), tmp_path / "out"
    train_speecht5(dataset=str(dataset), out=out, max_steps=2, lora_rank=lora_rank, precision="fp32", **models)
    set_aside = (out / "run" / "set_aside.jsonl").read_text()
    assert "more than one speaker" in set_aside and "too many tokens" in set_aside
    card = (out / "README.md").read_text()
    assert "[có hai bé.](sample-1.wav)" in card.replace("\\", "")
    assert soundfile.info(out / "sample-1.wav").frames
    monkeypatch.chdir(tmp_path)
    tiny_vocoder(tmp_path / "vocoder")
    exec(card.split("```python\n")[1].split("```")[0])
    assert soundfile.read("speech.wav")[0].any()


def test_models_of_another_kind_are_refused(models, wav2vec2):
    for name, message in (("model", "it is a wav2vec2 model"), ("speaker_model", "no x-vector layers")):
        with pytest.raises(PhoasrError, match=message):
            SynthesisTask(SynthesisSettings(dataset="", out="unused", **models | {name: str(wav2vec2)}), [])


def test_griffin_lim_gives_the_spectrogram_back():
    torch.manual_seed(0)
    wanted = spectrogram(audio.load(voice(150)))
    found = spectrogram(griffin_lim(wanted, SpeechT5FeatureExtractor()).numpy())
    assert (found - wanted).abs().mean() < 0.15


@pytest.mark.slow
def test_a_small_model_overfits_real_clips_and_says_them(models, speech, tmp_path):
    from phoasr.dataset_builders import open_source
    from phoasr.processors import Clean

    cleaned = Clean(trim=0.1).run(list(open_source(speech / "vivos").rows()))
    rows = sorted((row for row in cleaned if not row["rejected"]), key=lambda row: row["duration"])[:3]
    dataset, out = write_dataset(tmp_path / "data", train=rows, validation=rows), tmp_path / "out"
    small = models | {"model": str(tiny_speecht5(tmp_path / "small", width=96)), "vocoder": "griffin-lim"}
    steps = {"max_steps": 400, "validate_every": 200, "learning_rate": 4e-3, "precision": "fp32", "workers": 1}
    result = train_speecht5(dataset=str(dataset), out=out, **steps, **small)
    assert result["best"]["mel_error"] < 0.6
    real = [spectrogram(audio.load(row["audio"])) for row in rows]
    for index, sample in enumerate(json.loads((out / "voices.json").read_text())):
        said = spectrogram(audio.load(out / sample["file"]))
        distances = [(said[: len(clip)] - clip[: len(said)]).abs().mean().item() for clip in real]
        print(sample["text"], result["best"], len(said), len(real[index]), distances)
        assert np.argmin(distances) == index
        assert len(said) == pytest.approx(len(real[index]), rel=0.2)
