"""Whisper as a recogniser, with batching and a memory of recent encoder passes."""

import hashlib
import math
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import PhoasrError
from phoasr.core.models import whisper_network as network
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.device import run_in_batches
from phoasr.core.models.quantize import for_inference, project
from phoasr.core.models.recognisers import Hypothesis, is_whisper

Result = TypeVar("Result")
Tokens = list[int]

# Far above any real speech, in any script.
_MOST_TOKENS_A_SECOND = 25


class Decoded(NamedTuple):
    """The tokens after the prompt and before the end, and whether the model ended them itself."""

    tokens: Tokens
    log_probs: list[float]
    ended: bool

    @property
    def log_prob(self) -> float:
        return fmean(self.log_probs or [0.0])


class Whisper:
    """Wraps a transformers Whisper without changing it. Clips are 16 kHz and at most 30 s long.

    `short_window` encodes only a sample of the padding that fills a clip's 30 s. `remembered_bytes` of encoder states
    are kept, so that steps which hear the same clips share one pass.
    """

    def __init__(self, model: Any, processor: Any, remembered_bytes: int = 0) -> None:
        self.model = model
        self.tokenizer = processor.tokenizer
        self.generation = model.generation_config
        self.end: int = self.tokenizer.eos_token_id
        self._encoder, self._decoder = model.get_encoder(), model.get_decoder()
        self._device = self._decoder.embed_tokens.weight.device
        self._mel_filters = torch.tensor(processor.feature_extractor.mel_filters.T).float().to(self._device)
        self._remembered: LRUCache = LRUCache(remembered_bytes, getsizeof=lambda encoded: encoded.states.nbytes)
        self._tokenize = lru_cache(2**16)(partial(self.tokenizer.encode, add_special_tokens=False))
        # Only CUDA has memory to spare for large batches.
        self._small_batches = self._device.type != "cuda"

    @property
    def max_tokens(self) -> int:
        """The most tokens that a transcript can have beside its prompt and end."""
        return int(self.model.config.max_target_positions) - 5

    def tokens(self, text: str) -> Tokens:
        """A text's tokens. What looks like a control token stays text."""
        return [token for piece in re.split(r"(?<=<)(?=\|)", text) for token in self._tokenize(piece)]

    def knows(self, language: str) -> bool:
        """An English-only model is never told the language, so it takes any."""
        return all(self._control_token(name) for name in self._language_names(language))

    def prompt(self, language: str, timestamps: bool = False) -> Tokens:
        """The tokens that ask for a transcript in a language."""
        if not self.knows(language):
            raise PhoasrError(f"Whisper does not know the language {language!r}. Give a code such as vi or en.")
        names = ["startoftranscript", *self._language_names(language), *([] if timestamps else ["notimestamps"])]
        return [self._control_token(name) for name in names]

    def transcribe(self, clips: Sequence[Samples], language: str, short_window: bool = False) -> list[Hypothesis]:
        """Greedy transcripts. One that was stopped in a loop has no confidence at all."""
        return [
            Hypothesis(
                self.text(decoded.tokens), math.exp(decoded.log_prob) * decoded.ended, self._word_probabilities(decoded)
            )
            for decoded in self.generate(clips, self.prompt(language), short_window)
        ]

    @cached_property
    def token_texts(self) -> list[str]:
        """What each token before the end token spells. Part of a character is U+FFFD."""
        return list(self.tokenizer.backend_tokenizer.decode_batch([[token] for token in range(self.end)]))

    def text(self, tokens: Tokens) -> str:
        """The text of tokens, without control and time tokens."""
        plain = [token for token in tokens if token < self.end]
        return str(self.tokenizer.decode(plain, clean_up_tokenization_spaces=False)).strip()

    def generate(self, clips: Sequence[Samples], prompt: Tokens, short_window: bool = False) -> list[Decoded]:
        """Greedy decoding after a prompt. Time tokens are allowed if the prompt does not forbid them."""

        def work(decoder: network.Decoder, rows: list[int]) -> list[Decoded]:
            limits = [int(12 + len(clips[row]) / SAMPLE_RATE * _MOST_TOKENS_A_SECOND) for row in rows]
            return self._greedy(decoder, prompt, [min(limit, self.max_tokens) for limit in limits])

        return self.listen(clips, work, short_window)

    def cross_attention(
        self, clips: Sequence[Samples], texts: Sequence[Tokens], language: str, short_window: bool = False
    ) -> list[np.ndarray]:
        """Where the alignment heads look to predict each token and the end: (heads, tokens + 1, 20 ms frames)."""
        config, prompt = self.model.config, self.prompt(language)
        heads = getattr(self.generation, "alignment_heads", None) or [
            [layer, head]
            for layer in range(config.decoder_layers // 2, config.decoder_layers)
            for head in range(config.decoder_attention_heads)
        ]

        def work(decoder: network.Decoder, rows: list[int]) -> list[np.ndarray]:
            tokens = pad_sequence([torch.tensor(prompt + texts[row]) for row in rows], batch_first=True)
            watched = decoder.read(tokens.to(self._device), heads)[1]
            weights = torch.stack(watched, 1)[:, :, len(prompt) - 1 :].float().cpu().numpy()
            return [
                weights[index, :, : len(texts[row]) + 1, : math.ceil(len(clips[row]) / network.FRAME_SAMPLES)].copy()
                for index, row in enumerate(rows)
            ]

        return self.listen(clips, work, short_window)

    def detect_language(self, clips: Sequence[Samples], short_window: bool = False) -> str:
        """The code of the language that is most likely over all the clips."""
        languages = getattr(self.generation, "lang_to_id", None) or {"<|en|>": self.end}

        def work(decoder: network.Decoder, rows: list[int]) -> Sequence[Tensor]:
            start = torch.full((len(rows), 1), self.generation.decoder_start_token_id, device=self._device)
            return self.logits(decoder.read(start)[0][:, -1])[:, list(languages.values())].softmax(-1).unbind()

        return str(list(languages)[int(torch.stack(self.listen(clips, work, short_window)).sum(0).argmax())][2:-2])

    @torch.inference_mode()
    def listen(
        self,
        clips: Sequence[Samples],
        work: Callable[[network.Decoder, list[int]], Sequence[Result]],
        short_window: bool = False,
        cpu_frames: int = 16_000,
    ) -> list[Result]:
        """One result a clip from `work`, which gets a decoder on each batch and the indices of the batch's clips."""

        def on_batch(rows: list[int]) -> Sequence[Result]:
            return work(network.Decoder(self._decoder, self._encode([clips[row] for row in rows], short_window)), rows)

        window = len(self._encoder.embed_positions.weight)
        sizes = [500 * math.ceil((network.close_frames(len(clip), window, short_window) + 1) / 500) for clip in clips]
        order = sorted(range(len(clips)), key=lambda row: len(clips[row]))
        # Each frame has a key and a value in every layer, which is what fills the memory.
        frame_values = self.model.config.decoder_layers * self.model.config.d_model
        budget = min(2**28 // frame_values, cpu_frames) if self._small_batches else min(2**32 // frame_values, 128_000)
        results = dict(zip(order, run_in_batches(on_batch, order, [sizes[row] for row in order], budget), strict=True))
        return [results[row] for row in range(len(clips))]

    def logits(self, states: Tensor) -> Tensor:
        """Every token's logit for each of the decoder's states."""
        return next(project(states, [self.model.get_output_embeddings()], torch.float32))

    def _language_names(self, language: str) -> list[str]:
        is_multilingual = getattr(self.generation, "is_multilingual", self.model.config.vocab_size > 51_864)
        return [whisper_code(language), "transcribe"] if is_multilingual else []

    def _control_token(self, name: str) -> int:
        """0 if the model has none of that name."""
        token = self.tokenizer.convert_tokens_to_ids(f"<|{name}|>") or 0
        return int(token) if token > self.end else 0

    def _word_probabilities(self, decoded: Decoded) -> tuple[float, ...]:
        """Doubt about a mark is no doubt about its word."""
        words: list[float] = []
        starts_word = True
        for token, log_prob in zip(decoded.tokens, decoded.log_probs, strict=True):
            text = self.token_texts[token] if token < self.end else ""
            starts_word |= text[:1].isspace()
            if text.strip():
                words += [0.0] * starts_word
                words[-1] += log_prob * any(character.isalnum() or character == "\ufffd" for character in text)
                starts_word = False
        return tuple(map(math.exp, words))

    def _encode(self, clips: list[Samples], short_window: bool) -> list[network.Encoded]:
        window = len(self._encoder.embed_positions.weight)
        close = [network.close_frames(len(clip), window, short_window) for clip in clips]
        keys = [(frames, hashlib.sha1(clip.tobytes()).digest()) for frames, clip in zip(close, clips, strict=True)]
        encoded = [self._remembered.get(key) for key in keys]
        missing = [row for row, states in enumerate(encoded) if states is None]
        fresh = run_in_batches(
            lambda rows: network.encode(self._encoder, self._mel_filters, [clips[row] for row in rows], close[rows[0]]),
            missing,
            [close[row] for row in missing],
            600 if self._small_batches else 64_000,
        )
        for row, states in zip(missing, fresh, strict=True):
            encoded[row] = states
            if states.states.nbytes <= self._remembered.maxsize:
                self._remembered[keys[row]] = states
        return encoded  # type: ignore[return-value]

    def _greedy(self, decoder: network.Decoder, prompt: Tokens, limits: list[int]) -> list[Decoded]:
        no_times = self._control_token("notimestamps")
        last_banned = self.model.config.vocab_size - 1 if no_times in prompt else no_times
        banned = torch.zeros(self.model.config.vocab_size, device=self._device)
        banned[[*(self.generation.suppress_tokens or []), *range(self.end + 1, last_banned + 1)]] = -math.inf
        written: list[Tokens] = [[] for _ in limits]
        log_probs: list[list[float]] = [[] for _ in limits]
        results: dict[int, Decoded] = {}
        rows = list(range(len(limits)))
        tokens = torch.tensor([prompt] * len(rows), device=self._device)
        while len(results) < len(limits):
            logits = self.logits(decoder.read(tokens)[0][:, -1]) + banned
            if tokens.shape[1] > 1:
                logits[:, self.generation.begin_suppress_tokens or []] = -math.inf
            best, tokens = logits.log_softmax(-1).max(-1, keepdim=True)
            for row, token, log_prob in zip(rows, tokens[:, 0].tolist(), best[:, 0].tolist(), strict=True):
                if row in results:
                    continue
                said = written[row]
                said.append(token)
                log_probs[row].append(log_prob)
                surplus = 1 if token == self.end else _looped(said)
                if surplus or len(said) >= limits[row]:
                    length = len(said) - surplus
                    results[row] = Decoded(said[:length], log_probs[row][:length], token == self.end)
            # Dropping rows copies the others' keys and values, so it waits until it pays.
            going = [index for index, row in enumerate(rows) if row not in results]
            if 0 < len(going) <= len(rows) * 0.7:
                kept = torch.tensor(going, device=self._device)
                decoder.keep(kept)
                rows, tokens = [rows[index] for index in going], tokens[kept]
        return [results[row] for row in range(len(limits))]


@cache
def load_whisper(model: str, int8: bool = True) -> Whisper:
    """A Whisper from the Hub or a folder, on the best device in its fastest precision."""
    if not is_whisper(model):
        raise PhoasrError(f"{model} is not a Whisper model in transformers' format, and this step needs one.")
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.utils import logging

    logging.disable_progress_bar()
    folder = model_folder(model)
    weights = for_inference(WhisperForConditionalGeneration.from_pretrained(folder), int8)
    return Whisper(weights, WhisperProcessor.from_pretrained(folder), remembered_bytes=2**28)


def whisper_code(language: str) -> str:
    """Whisper knows `zh` and not `zh-CN`, and has its own codes for a few languages."""
    code = language.replace("_", "-").partition("-")[0].lower()
    return {"nb": "no", "fil": "tl", "jv": "jw"}.get(code, code)


def _looped(tokens: Tokens) -> int:
    """How many tokens at the end repeat a phrase, once it has come more often than people repeat themselves."""
    for length in range(1, len(tokens) // 4 + 1):
        times = max(4, math.ceil(24 / length))
        if tokens[-1] == tokens[-1 - length] and tokens[-length * times :] == tokens[-length:] * times:
            return length * (times - 1)
    return 0
