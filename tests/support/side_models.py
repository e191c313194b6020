"""Tiny random models for the trainers beside the recognisers', and voices of a known pitch."""

import io
import string

import numpy as np
import torch

from phoasr.core import audio
from phoasr.core.models.checkpoints import model_folder


def voice(pitch, seconds=1.0, seed=0):
    """A buzz with the harmonics of a voice, as a row's `audio`."""
    times = np.arange(round(seconds * audio.SAMPLE_RATE)) / audio.SAMPLE_RATE
    buzz = sum(np.sin(2 * np.pi * pitch * harmonic * times) / harmonic for harmonic in range(1, 9))
    samples = 0.1 * buzz + np.random.default_rng(seed).normal(0, 0.003, len(times))
    return {"bytes": audio.encode_flac(samples.astype(np.float32)), "path": None}


def tiny_encoder(folder):
    """BERT with a real tokenizer."""
    from transformers import AutoTokenizer, BertConfig, BertModel

    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-cased")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    return _saved(folder, BertModel, BertConfig(vocab_size=len(tokenizer), **sizes), tokenizer)


def tiny_bart(folder):
    """The architecture of BARTpho, with a real tokenizer that can spell anything."""
    from transformers import AutoTokenizer, MBartConfig, MBartForConditionalGeneration

    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    shape = _both_sides(layers=1, attention_heads=2, ffn_dim=32)
    config = MBartConfig(
        vocab_size=len(tokenizer), d_model=16, max_position_embeddings=40, dropout=0, decoder_start_token_id=2, **shape
    )
    return _saved(folder, MBartForConditionalGeneration, config, tokenizer)


def tiny_speecht5(folder, width=16):
    """Random weights, and a tokenizer of English letters that is laid out as the real one is."""
    import sentencepiece
    from transformers import SpeechT5Config, SpeechT5FeatureExtractor, SpeechT5ForTextToSpeech, SpeechT5Tokenizer

    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([f"{string.ascii_lowercase} , . ? ! é"]),
        model_writer=pieces,
        **{"model_type": "char", "character_coverage": 1, "minloglevel": 2},
        **{"bos_id": 0, "pad_id": 1, "eos_id": 2, "unk_id": 3},
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spm_char.model").write_bytes(pieces.getvalue())
    tokenizer = SpeechT5Tokenizer(str(folder / "spm_char.model"))
    tokenizer.add_special_tokens({"mask_token": "<mask>"})
    tokenizer.add_tokens(["<ctc_blank>"])
    config = SpeechT5Config(
        vocab_size=len(tokenizer),
        hidden_size=width,
        speaker_embedding_dim=8,
        max_text_positions=100,
        speech_decoder_prenet_units=width,
        speech_decoder_postnet_units=width,
        speech_decoder_postnet_layers=2,
        **_both_sides(layers=2, attention_heads=2, ffn_dim=2 * width, layerdrop=0),
        **{f"{part}_dropout": 0 for part in ("positional", "hidden", "attention", "activation")},
    )
    return _saved(folder, SpeechT5ForTextToSpeech, config, tokenizer, SpeechT5FeatureExtractor())


def tiny_speaker_model(folder):
    from transformers import AutoFeatureExtractor, WavLMConfig, WavLMForXVector

    config = WavLMConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        conv_dim=[4] * 7,
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=1,
        tdnn_dim=[8] * 5,
        xvector_output_dim=8,
        initializer_range=0.5,
    )
    extractor = AutoFeatureExtractor.from_pretrained(model_folder("facebook/wav2vec2-base-960h"))
    return _saved(folder, WavLMForXVector, config, extractor)


def tiny_vocoder(folder):
    from transformers import SpeechT5HifiGan, SpeechT5HifiGanConfig

    config = SpeechT5HifiGanConfig(
        upsample_initial_channel=16, resblock_kernel_sizes=[3], resblock_dilation_sizes=[[1]], initializer_range=0.1
    )
    return _saved(folder, SpeechT5HifiGan, config)


def _both_sides(**sizes):
    return {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in sizes.items()}


def _saved(folder, kind, config, *processors):
    torch.manual_seed(0)
    for part in (kind(config), *processors):
        part.save_pretrained(folder)
    return folder
