"""Tiny random models and small datasets, for tests of training that need no accuracy."""

from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import torch
import yaml
from safetensors.torch import load_file

from phoasr.core import audio
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.rows import COLUMNS, new_row, on_grid, to_table

SENTENCES = ("Xin chào các bạn.", "Hôm nay trời đẹp quá!", "Giá 25 đồng, được không?", "Cái xoong ở đâu?")


def tiny_whisper(folder):
    """Random weights with dropout, beside whisper-tiny's real tokenizer and generation config."""
    from transformers import GenerationConfig, WhisperConfig, WhisperForConditionalGeneration, WhisperProcessor

    real = model_folder("openai/whisper-tiny")
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 16}
    shape = {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    model = WhisperForConditionalGeneration(WhisperConfig.from_pretrained(real, d_model=8, dropout=0.1, **shape))
    model.generation_config = GenerationConfig.from_pretrained(real, alignment_heads=[[0, 0]], max_length=12)
    model.save_pretrained(folder)
    WhisperProcessor.from_pretrained(real).save_pretrained(folder)
    return folder


def tiny_wav2vec2(folder, *, letters=False):
    """Random weights: only pre-trained, as XLS-R is, or with the English letters of wav2vec2-base-960h."""
    from transformers import AutoProcessor, Wav2Vec2Config, Wav2Vec2ForCTC, Wav2Vec2ForPreTraining

    processor = AutoProcessor.from_pretrained(model_folder("facebook/wav2vec2-base-960h"))
    config = Wav2Vec2Config(
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        conv_dim=[8] * 7,
        num_conv_pos_embeddings=8,
        num_conv_pos_embedding_groups=2,
        layerdrop=0.3,
    )
    torch.manual_seed(0)
    (Wav2Vec2ForCTC if letters else Wav2Vec2ForPreTraining)(config).save_pretrained(folder)
    (processor if letters else processor.feature_extractor).save_pretrained(folder)
    return folder


def tiny_parakeet(folder):
    """Random weights, beside Parakeet's own feature extractor and a few English parts of words."""
    from transformers import ParakeetCTCConfig, ParakeetFeatureExtractor, ParakeetForCTC, ParakeetProcessor

    from phoasr.training.ctc_letters import subword_tokenizer

    tokenizer = subword_tokenizer(Counter(["the", "the", "other", "words"]))
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    encoder = sizes | {"subsampling_conv_channels": 8, "layerdrop": 0.0}
    torch.manual_seed(0)
    config = ParakeetCTCConfig(vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, encoder_config=encoder)
    ParakeetForCTC(config).save_pretrained(folder)
    ParakeetProcessor(ParakeetFeatureExtractor(), tokenizer).save_pretrained(folder)
    return folder


def noise_row(number, text=None, seconds=None, **columns):
    """A row whose clip is noise, with its words spread evenly over it."""
    text = SENTENCES[number % len(SENTENCES)] if text is None else text
    seconds = seconds or 1 + number % 3 / 2
    samples = np.random.default_rng(number).normal(0, 0.05, round(seconds * audio.SAMPLE_RATE)).astype(np.float32)
    said = [word for word in text.split() if word != "<sc>"]
    edges = [on_grid(time) for time in np.linspace(0.1, seconds - 0.1, len(said) + 1)]
    words = [{"word": word, "start": edges[index], "end": edges[index + 1]} for index, word in enumerate(said)]
    sound = {"bytes": audio.encode_flac(samples), "path": None}
    row = new_row(id=f"row-{number}", language="vi", text=text, audio=sound, duration=seconds, words=words)
    return row | {"speaker": f"speaker-{number // 2}"} | columns


def write_dataset(folder, license="cc-by-nc-4.0", **splits):
    """A folder that loads as a build does, with two files in each split."""
    folder.mkdir(parents=True, exist_ok=True)
    for split, rows in splits.items():
        for shard, part in enumerate(filter(None, (rows[::2], rows[1::2]))):
            pq.write_table(to_table(part, COLUMNS), folder / f"{split}-{shard}.parquet")
    files = [{"split": split, "path": f"{split}-*.parquet"} for split in splits]
    card = {"license": license, "configs": [{"config_name": "refined", "data_files": files}]}
    (folder / "README.md").write_text(f"---\n{yaml.safe_dump(card)}---\n")
    return folder


def weights(folder):
    return load_file(folder / "model.safetensors")


def same_weights(first, second):
    first, second = weights(first), weights(second)
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)
