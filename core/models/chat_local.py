"""A transformers language model on this machine, which can write nothing but what a request's schema allows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import llguidance
import llguidance.hf
import llguidance.numpy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from phoasr.core.errors import PhoasrError
from phoasr.core.models.chat import Reply, Request
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.device import best_device, fastest_dtype
from phoasr.core.models.pretrained import loading_as

# As `json.dumps` writes the examples in a prompt.
_LAYOUT: Any = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False}


class LocalChat:
    """A batch is sampled from its first request's seed, so the same requests in the same order get the same replies."""

    def __init__(self, model: str, batch_size: int) -> None:
        logging.disable_progress_bar()
        folder, device = model_folder(model), best_device()
        # The fused CPU kernel for attention does not use the bfloat16 instructions.
        options = {"dtype": fastest_dtype(device), "attn_implementation": "eager"} if device.type == "cpu" else {}
        with loading_as(model, "a language model"):
            self._tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left", trust_remote_code=False)
            self._model = AutoModelForCausalLM.from_pretrained(folder, trust_remote_code=False, **options).to(device)
        if not self._tokenizer.chat_template:
            raise PhoasrError(f"{model} has no chat template. Choose an instruction-tuned model in write.models.")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._batch_size = batch_size

    def replies(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        for first in range(0, len(requests), self._batch_size):
            yield from enumerate(self._generate(requests[first : first + self._batch_size]), first)

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        size = self._model.get_output_embeddings().weight.shape[0]
        return llguidance.hf.from_tokenizer(self._tokenizer, max(size, len(self._tokenizer)))

    def _generate(self, requests: Sequence[Request]) -> list[Reply]:
        tokenizer = self._tokenizer
        prompts = tokenizer.apply_chat_template(
            [request.messages for request in requests],
            add_generation_prompt=True,
            enable_thinking=False,
            padding=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device)
        torch.manual_seed(requests[0].seed)
        written = self._model.generate(
            **prompts,
            do_sample=True,
            temperature=requests[0].temperature,
            max_new_tokens=requests[0].max_tokens,
            logits_processor=[_Constraint(self._vocabulary, requests)],
            eos_token_id=tokenizer.eos_token_id,
            pad_token_id=tokenizer.eos_token_id,
        )[:, prompts["input_ids"].shape[1] :]
        texts = tokenizer.batch_decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        counts = prompts["attention_mask"].sum(1).tolist(), (written != tokenizer.eos_token_id).sum(1).tolist()
        return list(map(Reply, texts, *counts))


class _Constraint:
    """A logits processor that bans the tokens with which a reply could not meet its schema."""

    def __init__(self, vocabulary: llguidance.LLTokenizer, requests: Sequence[Request]) -> None:
        grammars = (llguidance.LLMatcher.grammar_from_json_schema(each.schema, _LAYOUT) for each in requests)
        self._matchers = [llguidance.LLMatcher(vocabulary, grammar) for grammar in grammars]
        self._allowed = llguidance.numpy.allocate_token_bitmask(len(requests), vocabulary.vocab_size)
        self._started = False

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        for row, (matcher, last) in enumerate(zip(self._matchers, tokens[:, -1].tolist(), strict=True)):
            if self._started and not matcher.is_stopped():
                matcher.consume_token(last)
            llguidance.numpy.fill_next_token_bitmask(matcher, self._allowed, row)
        self._started = True
        bits = torch.from_numpy(self._allowed).to(scores.device)[..., None] >> torch.arange(32, device=scores.device)
        return scores.masked_fill(bits.flatten(1)[:, : scores.shape[1]] & 1 == 0, -torch.inf)
