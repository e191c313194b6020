"""CTC models: log-probabilities for clips, tokens for words, and greedy transcripts."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.models.checkpoints import model_folder

if TYPE_CHECKING:
    from phoasr.core.models.recognisers import Hypothesis


class CtcModel:
    def __init__(self, model: Any, processor: Any) -> None:
        self.model, self.processor = model.eval(), processor
        self.vocabulary = processor.tokenizer.get_vocab()
        self.blank = model.config.pad_token_id
        self.separator = self.vocabulary.get("|")
        self.frame_seconds = 0.02

    @torch.inference_mode()
    def log_probs(self, clips: Sequence[Samples]) -> list[NDArray[np.float32]]:
        inputs = (
            self.processor.feature_extractor(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt") for clip in clips
        )
        with torch.autocast("cpu", torch.bfloat16):
            return [self.model(**one).logits[0].float().log_softmax(-1).numpy() for one in inputs]

    def tokens(self, spoken: str, language: str = "vi") -> list[int]:
        letters = unicodedata.normalize("NFD", "|".join(spoken.upper().replace("Đ", "D").split()))
        return [self.vocabulary[letter] for letter in letters if letter in self.vocabulary]

    def transcribe(self, clips: Sequence[Samples], language: str) -> list["Hypothesis"]:
        from phoasr.core.models.recognisers import Hypothesis

        return [
            Hypothesis(self.processor.decode(scores.argmax(-1)).lower(), float(np.exp(scores.max(-1).mean())))
            for scores in self.log_probs(clips)
        ]


@cache
def load_ctc(model: str) -> CtcModel:
    from transformers import AutoModelForCTC, AutoProcessor

    folder = model_folder(model)
    return CtcModel(AutoModelForCTC.from_pretrained(folder), AutoProcessor.from_pretrained(folder))
