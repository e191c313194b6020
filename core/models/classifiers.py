"""Audio classifiers from training/train_classifier.py."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForAudioClassification

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.device import best_device, fastest_dtype, run_in_batches
from phoasr.core.models.estimators import TRAIT_KEY, TRAITS
from phoasr.core.models.pretrained import loading_as, model_config

HEARD_SECONDS = 10
_BATCH_SAMPLES = 120 * SAMPLE_RATE


class Classifier:
    """An `Estimator` around a model, which it leaves unchanged."""

    def __init__(self, model: Any, extractor: Any) -> None:
        self._model, self._extractor = model, extractor
        self.trait: str = getattr(model.config, TRAIT_KEY)

    def observe(self, clips: Sequence[Samples]) -> list[np.ndarray]:
        """Each label's log-probability, from the whole seconds in a clip's middle, which batch without padding."""
        sizes = [min(max(len(clip) // SAMPLE_RATE, 1), HEARD_SECONDS) * SAMPLE_RATE for clip in clips]
        middles = [excerpt(clip, size) for clip, size in zip(clips, sizes, strict=True)]
        return run_in_batches(self._log_probs, middles, sizes, _BATCH_SAMPLES)

    def decide(self, observations: Sequence[np.ndarray]) -> str:
        return self._model.config.id2label[int(np.sum(observations, axis=0).argmax())]

    def features(self, clips: list[Samples]) -> dict[str, torch.Tensor]:
        """The model's inputs for clips of one length."""
        return dict(self._extractor(clips, sampling_rate=SAMPLE_RATE, return_attention_mask=False, return_tensors="pt"))

    @torch.inference_mode()
    def _log_probs(self, clips: list[Samples]) -> list[np.ndarray]:
        inputs = {name: value.to(self._model.device, self._model.dtype) for name, value in self.features(clips).items()}
        return list(self._model(**inputs).logits.float().log_softmax(-1).cpu().numpy())


def excerpt(clip: Samples, size: int, place: float = 0.5) -> Samples:
    """`size` samples, from the clip's start at `place` 0 to its end at 1. A shorter clip is repeated."""
    return np.resize(clip[round(place * max(0, len(clip) - size)) :], size)


@cache
def load_classifier(model: str) -> Classifier:
    if getattr(model_config(model), TRAIT_KEY, None) not in TRAITS:
        raise PhoasrError(
            f"{model} does not say what it predicts. Train one with training/train_classifier.py, "
            f'or add "{TRAIT_KEY}" to its config.json, as one of {", ".join(TRAITS)}.'
        )
    folder, device = model_folder(model), best_device()
    with loading_as(model, "an audio classifier"):
        network = AutoModelForAudioClassification.from_pretrained(folder, dtype=fastest_dtype(device))
        return Classifier(network.to(device).eval(), AutoFeatureExtractor.from_pretrained(folder))
