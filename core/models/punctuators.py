"""Models that punctuate from the text alone: a token tagger, and the paper's sequence-to-sequence model."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, product
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.device import best_device, run_in_batches
from phoasr.core.models.pretrained import model_config
from phoasr.core.models.quantize import for_inference
from phoasr.core.models.seq2seq import load_seq2seq
from phoasr.core.punctuation import MARKS, Choice, allowed_choices, bare, choices_made, words_of, written
from phoasr.core.text import place_tones

_CASES = ("lower", "capital", "upper")
# The mark before a word with the word's case. The token that closes a text is tagged with its final mark.
TAGS = [mark + case for mark, case in product(MARKS, _CASES)]

# Together these keep a window within the 256 positions of the smallest encoders.
_WINDOW_WORDS = 60
_WORD_TOKENS = 4
_CONTEXT_WORDS = 12
_PADDED_TO = 8
_BATCH_TOKENS = 4096


class Punctuator(Protocol):
    def punctuate(self, texts: Sequence[str]) -> list[str | None]:
        """Each text with the capitals and marks that it lacks, or None where the model changed a word."""


class Window(NamedTuple):
    """Some of a text's tokens. It decides the text's `places`, each by the tag at one of `positions`."""

    tokens: list[int]
    places: range
    positions: list[int]


class Tagger:
    """Wraps a token classifier, unchanged."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._tokens = lru_cache(maxsize=100_000)(self._encode)

    def punctuate(self, texts: Sequence[str]) -> list[str | None]:
        windows = [list(self.windows(words_of(text))) for text in texts]
        flat = [window for own in windows for window in own]
        scored = iter(run_in_batches(self._probabilities, flat, list(map(_padded_size, flat)), _BATCH_TOKENS))
        punctuated: list[str | None] = []
        for text, own in zip(texts, windows, strict=True):
            tags = np.concatenate([next(scored) for _ in own])
            punctuated.append(written(text, list(map(_likeliest, allowed_choices(text), tags))))
        return punctuated

    def windows(self, words: list[str]) -> Iterator[Window]:
        """Overlapping windows that decide each place once, with words on both sides wherever the text has them."""
        tokens = [self._tokens((bare(word) or word).lower()) for word in words]
        decided = 0
        while decided <= len(words):
            start = max(0, min(decided - _CONTEXT_WORDS, len(words) - _WINDOW_WORDS))
            end = min(start + _WINDOW_WORDS, len(words))
            places = range(decided, end + 1 if end == len(words) else end - _CONTEXT_WORDS)
            firsts = list(accumulate(map(len, tokens[start:end]), initial=1))
            inner = [token for word in tokens[start:end] for token in word]
            whole = [self._tokenizer.cls_token_id, *inner, self._tokenizer.sep_token_id]
            yield Window(whole, places, [firsts[place - start] for place in places])
            decided = places.stop

    def inputs(self, windows: list[Window]) -> dict[str, torch.Tensor]:
        size = max(map(_padded_size, windows))
        ids = [window.tokens + [self._tokenizer.pad_token_id] * (size - len(window.tokens)) for window in windows]
        lengths = torch.tensor([len(window.tokens) for window in windows])
        return {"input_ids": torch.tensor(ids), "attention_mask": (torch.arange(size) < lengths[:, None]).long()}

    def _encode(self, word: str) -> list[int]:
        tokens = self._tokenizer.encode(" " + word, add_special_tokens=False, verbose=False)
        return tokens[:_WORD_TOKENS] or [self._tokenizer.unk_token_id]

    @torch.inference_mode()
    def _probabilities(self, windows: list[Window]) -> list[np.ndarray]:
        inputs = {name: value.to(self._model.device) for name, value in self.inputs(windows).items()}
        tags = self._model(**inputs).logits.float().softmax(-1).cpu().numpy()
        return [own[window.positions] for own, window in zip(tags, windows, strict=True)]


class Rewriter:
    """Takes the capitals and marks of a model that writes the text anew, if it writes the same words."""

    def __init__(self, rewrite: Callable[[Sequence[str]], list[str]]) -> None:
        self._rewrite = rewrite

    def punctuate(self, texts: Sequence[str]) -> list[str | None]:
        given = [" ".join(words_of(text)) for text in texts]
        outputs = self._rewrite([text.lower() if text.isupper() else text for text in given])
        return [_following(text, output) for text, output in zip(texts, outputs, strict=True)]


@cache
def load_punctuator(model: str) -> Punctuator:
    folder, config = model_folder(model), model_config(model)
    if config.is_encoder_decoder:
        return Rewriter(load_seq2seq(model).rewrite)
    if not is_tagger(config):
        raise PhoasrError(
            f"{model} cannot punctuate. Give punctuate.model a Whisper model, a sequence-to-sequence model, "
            "or a tagger from training/train_punctuation.py."
        )
    network = AutoModelForTokenClassification.from_pretrained(folder, attn_implementation=fastest_attention())
    return Tagger(for_inference(network), AutoTokenizer.from_pretrained(folder))


def is_tagger(config: Any) -> bool:
    return config.id2label == dict(enumerate(TAGS))


def fastest_attention() -> str | None:
    """PyTorch's fused CPU kernel does not use the bfloat16 instructions."""
    return "eager" if best_device().type == "cpu" else None


def tag_of(choice: Choice) -> int:
    word = bare(choice[1])
    case = "upper" if len(word) > 1 and word.isupper() else "capital" if word[:1].isupper() else "lower"
    return TAGS.index(choice[0] + case)


def _padded_size(window: Window) -> int:
    return -(-len(window.tokens) // _PADDED_TO) * _PADDED_TO


def _likeliest(choices: list[Choice], probabilities: np.ndarray) -> Choice:
    """A tag that the text does not allow counts for the nearest choice that it does."""
    return choices[int(np.bincount(_nearest(tuple(map(tag_of, choices))), probabilities).argmax())]


@cache
def _nearest(allowed: tuple[int, ...]) -> list[int]:
    """For each tag, the index of the allowed one with its mark, or else with no mark, and with the closest case."""
    tags = list(product(range(len(MARKS)), range(len(_CASES))))
    distances = [
        [(tags[own][0] != mark, tags[own][0], abs(tags[own][1] - case)) for own in allowed] for mark, case in tags
    ]
    return [own.index(min(own)) for own in distances]


def _following(text: str, output: str) -> str | None:
    made, places = choices_made(output), allowed_choices(text)
    # A lone dash or quote is no word, and the model may leave it out.
    said = [index for index, word in enumerate(words_of(text)) if bare(word)] + [len(places) - 1]
    if [_plain(word) for _, word in made] != [_plain(places[index][0][1]) for index in said]:
        return None
    chosen = [choices[0] for choices in places]
    for index, choice in zip(said, made, strict=True):
        chosen[index] = places[index][_nearest(tuple(map(tag_of, places[index])))[tag_of(choice)]]
    return written(text, chosen)


def _plain(word: str) -> str:
    return place_tones(bare(word)).lower()
