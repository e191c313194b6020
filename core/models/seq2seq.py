"""Sequence-to-sequence models that rewrite text, such as the paper's for numbers and punctuation."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.device import best_device, fastest_dtype, run_in_batches
from phoasr.core.models.pretrained import loading_as

_MAX_TOKENS = 1024
# Input tokens times beams, a batch.
_BATCH_TOKENS = 8192
# A number of one token can take this many to say.
_GROWTH = 8


class Seq2Seq:
    """Wraps a model, unchanged. `limit` is the most tokens that it takes."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self.limit: int = min(_MAX_TOKENS, getattr(model.config, "max_position_embeddings", _MAX_TOKENS))

    def rewrite(self, texts: Sequence[str], beams: int = 5) -> list[str]:
        """The model's output for each text. One that is too long for the model comes back as it is, never cut."""
        if not texts:
            return []
        tokens = self._tokenizer(list(texts), verbose=False)["input_ids"]
        fitting = {index: ids for index, ids in enumerate(tokens) if 0 < len(ids) <= self.limit}
        sizes = [len(ids) * beams for ids in fitting.values()]
        outputs = run_in_batches(lambda batch: self._generate(batch, beams), [*fitting.values()], sizes, _BATCH_TOKENS)
        rewritten = dict(zip(fitting, outputs, strict=True))
        return [rewritten.get(index, text) for index, text in enumerate(texts)]

    @torch.inference_mode()
    def _generate(self, batch: list[list[int]], beams: int) -> list[str]:
        inputs = torch.tensor(batch, device=self._model.device)
        outputs = self._model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            num_beams=beams,
            do_sample=False,
            max_length=min(self.limit, _GROWTH * inputs.shape[1]),
        )
        return [text.strip() for text in self._tokenizer.batch_decode(outputs, skip_special_tokens=True)]


@cache
def load_seq2seq(model: str) -> Seq2Seq:
    folder, device = model_folder(model), best_device()
    with loading_as(model, "a text-to-text model such as BART or T5"):
        tokenizer = AutoTokenizer.from_pretrained(folder)
        network = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=fastest_dtype(device))
    return Seq2Seq(network.to(device).eval(), tokenizer)
