"""CTC models: log-probabilities for clips, tokens for words, and greedy transcripts."""

import hashlib
import json
import math
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from cachetools import LRUCache
from numpy.typing import NDArray
from safetensors.torch import load_file

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import PhoasrError
from phoasr.core.models import ctc_wav2vec2
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.ctc_vocabulary import Vocabulary
from phoasr.core.models.device import best_device, fastest_dtype, run_in_batches
from phoasr.core.models.recognisers import Hypothesis

# Clips in, and for each its logits, shaped (frames, tokens).
Network = Callable[[Sequence[Samples]], Sequence[torch.Tensor]]

_REMEMBERED_BYTES = 2**26
# Checkpoints may have or lack these: only training uses them.
_TRAINING_ONLY = ("masked_spec_embed", "quantizer.", "project_q.", "project_hid.")


class CtcModel:
    """A model that gives each frame of a clip a probability for each token. No result depends on its batch.

    `remembered_bytes` of results are kept, so that a clip that was heard to calibrate or to label is not heard again.
    """

    def __init__(self, network: Network, vocabulary: Vocabulary, remembered_bytes: int = 0) -> None:
        self._remembered: LRUCache = LRUCache(remembered_bytes, getsizeof=lambda frames: frames.nbytes)
        self._network, self.vocabulary = network, vocabulary
        self.blank, self.separator = vocabulary.blank, vocabulary.separator

    @classmethod
    def wrap(cls, model: Any, processor: Any, remembered_bytes: int = 0) -> Self:
        """Any `AutoModelForCTC` with its processor, left as it is: on its device, in its precision and mode."""
        tokenizer = processor.tokenizer
        ids = {piece: id for piece, id in tokenizer.get_vocab().items() if id < model.config.vocab_size}
        vocabulary = Vocabulary(ids, model.config.pad_token_id, getattr(tokenizer, "backend_tokenizer", None))
        return cls(partial(_one_by_one, model, processor.feature_extractor), vocabulary, remembered_bytes)

    @cached_property
    def frame_seconds(self) -> float:
        """Measured, since no setting states it for every kind of model."""
        extra = 0.96
        short, long = self.log_probs([np.zeros(round(SAMPLE_RATE * s), np.float32) for s in (0.32, 0.32 + extra)])
        return round(extra / (len(long) - len(short)), 3)

    def log_probs(self, clips: Sequence[Samples]) -> list[NDArray[np.float32]]:
        """For each clip of 16 kHz samples, an array shaped (frames, tokens)."""
        keys = [hashlib.sha1(clip.tobytes()).digest() for clip in clips]
        known = {key: self._remembered[key] for key in keys if key in self._remembered}
        new = {key: clip for key, clip in zip(keys, clips, strict=True) if key not in known}
        for key, frames in zip(new, self._hear(list(new.values())), strict=True):
            known[key] = frames
            if frames.nbytes <= self._remembered.maxsize:
                self._remembered[key] = frames
        return [known[key].copy() for key in keys]

    @torch.inference_mode()
    def _hear(self, clips: Sequence[Samples]) -> list[NDArray[np.float32]]:
        seconds = [math.ceil(len(clip) / SAMPLE_RATE) for clip in clips]
        logits = run_in_batches(self._network, clips, seconds, budget=16 if best_device().type == "cpu" else 600)
        return [frames.float().log_softmax(-1).cpu().numpy() for frames in logits]

    def tokens(self, spoken: str, language: str = "vi") -> list[int]:
        """The tokens of one or more spoken words, in the nearest letters that the model has."""
        return self.vocabulary.tokens(spoken, language)

    def transcribe(self, clips: Sequence[Samples], language: str) -> list[Hypothesis]:
        return [self.decode(frames) for frames in self.log_probs(clips)]

    def decode(self, log_probs: NDArray[np.float32]) -> Hypothesis:
        """The likeliest token of each frame. Confidence is the geometric mean of those that are not blank."""
        best = log_probs.argmax(1)
        heard = log_probs[best != self.blank].max(1)
        return Hypothesis(self.vocabulary.text(best.tolist()), float(np.exp(heard.mean())) if len(heard) else 0.0)


@cache
def load_ctc(model: str) -> CtcModel:
    """A Hub model or a folder, on the best device. Refuses one that would run with made-up or ignored weights."""
    folder = model_folder(model)
    if not (folder / "config.json").is_file():
        raise PhoasrError(f"The model {model} has no config.json. Name a model saved by transformers.")
    config = json.loads((folder / "config.json").read_bytes())
    if (
        ctc_wav2vec2.supports(config)
        and (folder / "vocab.json").is_file()
        and not (folder / "tokenizer.json").is_file()
    ):
        return _load_wav2vec2(model, folder, config)
    return _load_any(model, folder)


def _load_wav2vec2(model: str, folder: Path, config: dict[str, Any]) -> CtcModel:
    parts = [load_file(file) for file in folder.glob("model*.safetensors")] or [
        torch.load(file, "cpu", weights_only=True) for file in folder.glob("pytorch_model*.bin")
    ]
    weights = ctc_wav2vec2.Weights({name: tensor for part in parts for name, tensor in part.items()})
    try:
        network = ctc_wav2vec2.Wav2Vec2(config, weights, _normalizes(folder))
    except KeyError as error:
        raise _unusable(model, f"it lacks {error.args[0]}") from error
    _check_weights(model, missing=[], unknown=weights.left)
    return CtcModel(network, Vocabulary.read(folder), _REMEMBERED_BYTES)


def _normalizes(folder: Path) -> bool:
    """Whether the model takes samples of unit variance. A processor saves this in one of two files."""
    for file in folder.glob("*processor_config.json"):
        settings = json.loads(file.read_bytes())
        if not settings.get("feature_extractor", settings).get("do_normalize", True):
            return False
    return True


def _load_any(model: str, folder: Path) -> CtcModel:
    from transformers import AutoModelForCTC, AutoProcessor

    device = best_device()
    try:
        network, report = AutoModelForCTC.from_pretrained(
            folder, dtype=fastest_dtype(device), output_loading_info=True, trust_remote_code=False
        )
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise _unusable(model, str(error).partition("\n")[0].rstrip(".")) from error
    _check_weights(model, report["missing_keys"], report["unexpected_keys"])
    return CtcModel.wrap(network.to(device).eval(), processor, _REMEMBERED_BYTES)


def _one_by_one(model: Any, extractor: Any, clips: Sequence[Samples]) -> list[torch.Tensor]:
    """A clip at a time, since many kinds of model hear padding even through a mask."""
    inputs = (extractor(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt") for clip in clips)
    return [model(**features.to(model.device, model.dtype)).logits[0] for features in inputs]


def _check_weights(model: str, missing: Collection[str], unknown: Collection[str]) -> None:
    for names, fault in ((missing, "it lacks {}"), (unknown, "it has {}, which its kind of model does not use")):
        for name in sorted(names):
            if not any(part in name for part in _TRAINING_ONLY):
                raise _unusable(model, fault.format(name))


def _unusable(model: str, cause: str) -> PhoasrError:
    return PhoasrError(
        f"The model {model} cannot be used as a CTC model: {cause}. "
        "Choose one that was fine-tuned for speech recognition and loads with AutoModelForCTC."
    )
