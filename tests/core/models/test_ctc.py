import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from phoasr.core.errors import PhoasrError
from phoasr.core.models import ctc, quantize
from phoasr.core.models.aligners.ctc import CtcAligner
from phoasr.core.models.ctc import CtcModel, load_ctc
from phoasr.core.models.ctc_vocabulary import Vocabulary

# The blank is last, as in many Vietnamese models.
PIECES = [*"|achinoxàđờư", "<sc>", "[UNK]", "[PAD]"]
IDS = {piece: id for id, piece in enumerate(PIECES)}
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
CLIPS = [np.random.default_rng(size).normal(0.01, 0.1, size).astype(np.float32) for size in (8000, 7000, 40_000)]


@pytest.fixture
def full_precision(monkeypatch):
    for module in (ctc, quantize):
        monkeypatch.setattr(module, "fastest_dtype", lambda _: torch.float32)


def save(folder, kind="Wav2Vec2", extractor="Wav2Vec2", **settings):
    torch.manual_seed(0)
    if extractor == "Wav2Vec2":
        settings |= {"conv_dim": [16] * 7, "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
    config = getattr(transformers, f"{kind}Config")(vocab_size=len(IDS), pad_token_id=IDS["[PAD]"], **SIZES, **settings)
    model = transformers.AutoModelForCTC.from_config(config).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    (folder / "vocab.json").write_text(json.dumps(IDS))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", unk_token="[UNK]", pad_token="[PAD]")
    processor = getattr(transformers, "Wav2Vec2BertProcessor" if kind == "Wav2Vec2Bert" else "Wav2Vec2Processor")(
        getattr(transformers, f"{extractor}FeatureExtractor")(), tokenizer
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return CtcModel.wrap(model, processor)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True},
        {"kind": "Hubert"},
        {"kind": "Wav2Vec2Bert", "extractor": "SeamlessM4T", "add_adapter": True, "output_hidden_size": 32},
    ],
    ids=["group norm", "XLS-R", "HuBERT", "w2v-BERT"],
)
def test_a_batch_gives_what_transformers_gives_for_each_clip_alone(tmp_path, full_precision, settings):
    stock = save(tmp_path, **settings)
    model = load_ctc(str(tmp_path))
    for clip, frames in zip(CLIPS, model.log_probs(CLIPS), strict=True):
        np.testing.assert_allclose(frames, stock.log_probs([clip])[0], atol=2e-3)
    assert model.blank == IDS["[PAD]"]
    assert model.frame_seconds == (0.04 if settings.get("add_adapter") else 0.02)


def test_parakeet_aligns_by_subwords():
    subwords = Tokenizer(models.BPE(unk_token="<unk>"))
    subwords.pre_tokenizer, subwords.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    subwords.train_from_iterator(["xin chào Chào đường"], trainers.BpeTrainer(special_tokens=["<unk>"]))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=subwords, pad_token="<pad>")
    config = transformers.ParakeetCTCConfig(
        vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, encoder_config=SIZES | {"num_mel_bins": 160}
    )
    network = transformers.AutoModelForCTC.from_config(config).eval()
    # Parakeet's own feature extractor needs librosa. This one has a frame every 20 ms, not 10.
    parts = {"tokenizer": tokenizer, "feature_extractor": transformers.SeamlessM4TFeatureExtractor()}
    model = CtcModel.wrap(network, type("Processor", (), parts))
    tokens = model.tokens("Xin chào!", "vi")
    assert tokenizer.convert_ids_to_tokens(tokens) == ["▁xin", "▁chào"]
    assert model.vocabulary.text([tokens[0], tokens[0], model.blank, tokens[1]]) == "xin chào"
    assert model.frame_seconds == 0.16

    frames = np.full((15, len(tokenizer)), -20, np.float32)
    heard = np.full(15, model.blank)
    heard[[3, 9]] = tokens[0], tokenizer.convert_tokens_to_ids("▁Chào")
    frames[range(15), heard] = 0
    alignment = CtcAligner(model).align_emissions(CLIPS[2], frames, [("xin",), ("chào",)], "vi")
    assert alignment.score > 0.9
    assert alignment.spans[1].start == pytest.approx(9 * 0.16, abs=0.25)


@pytest.mark.parametrize("kind", ["Wav2Vec2", "Hubert"])
@pytest.mark.parametrize("fault", ["lm_head", "feature_transform"])
def test_a_model_without_its_head_or_with_a_layer_of_its_own_is_refused(tmp_path, kind, fault):
    save(tmp_path, kind)
    weights = {name: tensor for name, tensor in load_file(tmp_path / "model.safetensors").items() if fault not in name}
    if fault != "lm_head":
        weights["feature_transform.linear1.weight"] = torch.zeros(2, 2)
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(PhoasrError, match=f"cannot be used as a CTC model.*{fault}"):
        load_ctc(str(tmp_path))


def test_an_old_checkpoint_loads(tmp_path, full_precision):
    stock = save(tmp_path)
    weights = {
        name.replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        ): tensor
        for name, tensor in load_file(tmp_path / "model.safetensors").items()
    }
    torch.save(weights, tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    np.testing.assert_allclose(load_ctc(str(tmp_path)).log_probs(CLIPS)[0], stock.log_probs(CLIPS)[0], atol=2e-3)


def test_letters_fall_back_to_the_nearest_that_the_model_has():
    vocabulary = Vocabulary(IDS, IDS["[PAD]"])
    assert vocabulary.spell("Chào, đá 北京", "vi") == ["chào", "đa"]
    assert vocabulary.tokens("à à", "vi") == [IDS["à"], IDS["|"], IDS["à"]]
    assert vocabulary.coverage("chào đá", "vi") == pytest.approx(5 / 6)


def test_an_english_model_gets_vietnamese_as_it_sounds():
    english = Vocabulary({letter: id for id, letter in enumerate("_|ABCDEFGHIJKLMNOPQRSTUVWXYZ")}, 0)
    assert english.spell("Phở xích đường café", "vi") == ["fe", "sik", "dueng", "cafe"]
    assert english.spell("the xi déjà", "fr") == ["the", "xi", "deja"]


def test_decoding_keeps_double_letters_and_speaker_changes():
    frames = ["x", "x", "o", "[PAD]", "o", "n", "<sc>", "[UNK]", "à", "|"]
    assert Vocabulary(IDS, IDS["[PAD]"]).text(IDS[piece] for piece in frames) == "xoon <sc> à"
