"""What SpeechT5 needs around it: more letters, speaker embeddings, and a vocoder."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]
from transformers import AutoFeatureExtractor, AutoModelForAudioXVector, SpeechT5HifiGan, SpeechT5Tokenizer

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.classifiers import excerpt
from phoasr.core.models.pretrained import loading_as
from phoasr.core.text import strip_accents

GRIFFIN_LIM = "griffin-lim"
_VOICE_SAMPLES = 3 * SAMPLE_RATE
_PHASE_ROUNDS = 32


def with_letters(tokenizer: Any, letters: Iterable[str]) -> Any:
    """A tokenizer with more letters, and the same ids as before.

    They go into the SentencePiece model: `add_tokens` would start a new word after each of them.
    """
    proto = ModelProto.FromString(tokenizer.sp_model.serialized_model_proto())
    for id in range(len(proto.pieces), len(tokenizer)):
        proto.pieces.add(piece=tokenizer.convert_ids_to_tokens(id), type=ModelProto.SentencePiece.CONTROL)
    for letter in letters:
        proto.pieces.add(piece=letter, score=proto.pieces[-1].score)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "letters.model")).write_bytes(proto.SerializeToString())
        return SpeechT5Tokenizer(str(file), model_max_length=tokenizer.model_max_length)


@torch.no_grad()
def embed_letters(model: Any, tokenizer: Any, letters: Sequence[str]) -> None:
    """Start each new letter as the one that it is without its accents."""
    table = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight
    for letter in letters:
        new, plain = tokenizer.convert_tokens_to_ids([letter, strip_accents(letter)])
        if plain not in (new, tokenizer.unk_token_id):
            table[new] = table[plain]


class Voices:
    """Speaker embeddings from the clips themselves, so that rows need no `speaker`. It is not trained or saved."""

    def __init__(self, model: str) -> None:
        folder = model_folder(model)
        with loading_as(model, "a speaker model such as microsoft/wavlm-base-plus-sv"):
            self._extractor = AutoFeatureExtractor.from_pretrained(folder)
            self._model, loading = AutoModelForAudioXVector.from_pretrained(folder, output_loading_info=True)
            if any(name.startswith("tdnn") for name in loading["missing_keys"]):
                raise ValueError("it has no x-vector layers")
        self.size: int = self._model.config.xvector_output_dim

    def features(self, clips: list[Samples], place: float = 0.5) -> torch.Tensor:
        excerpts = [excerpt(clip, _VOICE_SAMPLES, place) for clip in clips]
        return self._extractor(excerpts, sampling_rate=SAMPLE_RATE, return_tensors="pt")[self._model.main_input_name]

    @torch.no_grad()
    def embed(self, features: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(self._model.to(features.device)(features).embeddings.float())


def load_vocoder(name: str, extractor: Any) -> Callable[[torch.Tensor], torch.Tensor]:
    """From a log-mel spectrogram on the CPU, shaped (frames, bands), to samples."""
    if name == GRIFFIN_LIM:
        return partial(griffin_lim, extractor=extractor)
    with loading_as(name, "a SpeechT5 HiFi-GAN"):
        return SpeechT5HifiGan.from_pretrained(model_folder(name)).forward


def griffin_lim(spectrogram: torch.Tensor, extractor: Any) -> torch.Tensor:
    filters = torch.tensor(extractor.mel_filters, dtype=torch.float32)
    magnitudes = (10**spectrogram @ torch.linalg.pinv(filters)).clamp(min=0).T
    framing = {
        "n_fft": extractor.n_fft,
        "hop_length": extractor.sample_stride,
        "window": torch.tensor(extractor.window, dtype=torch.float32),
    }
    phases = 2 * torch.pi * torch.rand_like(magnitudes)
    for _ in range(_PHASE_ROUNDS):
        samples = torch.istft(torch.polar(magnitudes, phases), **framing)
        phases = torch.stft(samples, pad_mode="constant", return_complex=True, **framing).angle()
    return samples
