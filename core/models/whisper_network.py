"""Whisper's forward pass over transformers' layers, with a short encoder window and a decoder that drops rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, pad, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from phoasr.core.audio import Samples
from phoasr.core.models.quantize import attend, attention_weights

FRAME_SAMPLES = 320
_FFT, _HOP = 400, 160
_BUCKET = 25
_MARGIN = 10
_PADDING_STRIDE = 16


@dataclass(frozen=True)
class Encoded:
    """A clip's encoder states, and the log of how many of the window's frames each one stands for."""

    states: Tensor
    log_counts: Tensor


def close_frames(samples: int, window: int, short: bool) -> int:
    """How many frames from the window's start are all encoded: the clip's bucket, or the whole window."""
    bucket = math.ceil((samples / FRAME_SAMPLES + _MARGIN) / _BUCKET) * _BUCKET
    return min(bucket, window) if short else window


def encode(encoder: Any, mel_filters: Tensor, clips: Sequence[Samples], close: int) -> list[Encoded]:
    """Encode the first `close` frames of each clip's window, and a sample of the padding after them.

    Whisper was trained to see 30 s, and errs when the padding is cut off. Frames of padding differ only in their
    position, so a few stand for all, each weighted in attention by the number that it replaces.
    """
    positions = encoder.embed_positions.weight
    window = len(positions)
    # Two spare frames give the convolutions their true neighbours, and the last but one is plain padding.
    mels = _log_mel(clips, min(close + 3, window), mel_filters).to(positions.dtype)
    frames = gelu(encoder.conv2(gelu(encoder.conv1(mels)))).mT
    kept, log_counts = (part.to(positions.device) for part in _kept_frames(close, window))
    states = frames[:, kept.clamp_max(close + 1)] + positions[kept]
    log_counts = log_counts.to(states.dtype)
    bias = log_counts[None, None, None] if close < window else None
    for layer in encoder.layers:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
        attended = attend(_queries(attention, normed), *_keys_and_values(attention, normed), bias)
        states = _feed_forward(layer, states + _joined(attention, attended))
    return [Encoded(clip_states.clone(), log_counts) for clip_states in encoder.layer_norm(states)]


class Decoder:
    """The decoder, listening to a batch of clips."""

    def __init__(self, decoder: Any, clips: Sequence[Encoded]) -> None:
        self._decoder = decoder
        states = pad_sequence([clip.states for clip in clips], batch_first=True)
        self._bias = pad_sequence([clip.log_counts for clip in clips], True, -math.inf)[:, None, None]
        self._heard = [
            tuple(part.contiguous() for part in _keys_and_values(layer.encoder_attn, states))
            for layer in decoder.layers
        ]
        self._said: list[tuple[Tensor, ...]] = []

    def read(self, tokens: Tensor, watched: list[list[int]] | None = None) -> tuple[Tensor, list[Tensor]]:
        """Hidden states for whole sequences shaped (clips, texts, length), and each watched head's cross-attention."""
        return self._forward(tokens, [], watched or [])

    def step(self, tokens: Tensor) -> Tensor:
        """The last hidden state after adding tokens shaped (clips, length): a prompt first, and then one a call."""
        return self._forward(tokens[:, None], self._said, [])[0][:, 0, -1]

    def keep(self, rows: Tensor) -> None:
        """Go on with these clips only."""
        self._bias = self._bias[rows]
        self._heard = [tuple(part[rows] for part in pair) for pair in self._heard]
        self._said = [tuple(part[rows] for part in pair) for pair in self._said]

    def _forward(
        self, tokens: Tensor, said: list[tuple[Tensor, ...]], watched: list[list[int]]
    ) -> tuple[Tensor, list[Tensor]]:
        clips, texts, length = tokens.shape
        past = said[0][0].shape[2] if said else 0
        embedded = self._decoder.embed_tokens(tokens.flatten(0, 1))
        states = embedded + self._decoder.embed_positions.weight[past : past + length]
        weights = []
        for index, layer in enumerate(self._decoder.layers):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
            new = _keys_and_values(attention, normed)
            if past:
                said[index] = tuple(torch.cat(parts, 2) for parts in zip(said[index], new, strict=True))
            else:
                said.append(new)
            keys, values = said[index]
            attended = scaled_dot_product_attention(
                _queries(attention, normed), keys, values, is_causal=not past, scale=1.0
            )
            states = states + _joined(attention, attended)

            # A clip's texts lie end to end here, so that they share its keys and values.
            attention = layer.encoder_attn
            queries = _queries(attention, layer.encoder_attn_layer_norm(states).view(clips, texts * length, -1))
            keys, values = self._heard[index]
            weights += [
                attention_weights(queries[:, head], keys[:, head], self._bias[:, 0])
                for watched_layer, head in watched
                if watched_layer == index
            ]
            attended = attend(queries, keys, values, self._bias)
            states = _feed_forward(layer, states + _joined(attention, attended).view_as(states))
        return self._decoder.layer_norm(states).view(clips, texts, length, -1), weights


def _kept_frames(close: int, window: int) -> tuple[Tensor, Tensor]:
    starts = torch.arange(close, window, _PADDING_STRIDE)
    counts = (window - starts).clamp_max(_PADDING_STRIDE)
    return torch.cat([torch.arange(close), starts + counts // 2]), pad(counts.log(), (close, 0))


def _log_mel(clips: Sequence[Samples], frames: int, mel_filters: Tensor) -> Tensor:
    waves = torch.stack([pad(torch.tensor(clip), (0, frames * FRAME_SAMPLES - len(clip))) for clip in clips])
    taper = torch.hann_window(_FFT, device=mel_filters.device)
    spectrum = torch.stft(waves.to(mel_filters.device), _FFT, _HOP, window=taper, return_complex=True)[..., :-1]
    mels = (mel_filters @ (spectrum.real.square() + spectrum.imag.square())).clamp_min(1e-10).log10()
    return (torch.maximum(mels, mels.amax((1, 2), keepdim=True) - 8) + 4) / 4


def _heads(attention: Any, vectors: Tensor) -> Tensor:
    return vectors.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)


def _queries(attention: Any, states: Tensor) -> Tensor:
    return _heads(attention, attention.q_proj(states) * attention.scaling)


def _keys_and_values(attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
    return _heads(attention, attention.k_proj(states)), _heads(attention, attention.v_proj(states))


def _joined(attention: Any, attended: Tensor) -> Tensor:
    return attention.out_proj(attended.transpose(1, 2).flatten(2))


def _feed_forward(layer: Any, states: Tensor) -> Tensor:
    states = states + layer.fc2(gelu(layer.fc1(layer.final_layer_norm(states))))
    # The large models' activations can overflow float16.
    return states.clamp_(-64_000, 64_000) if states.dtype == torch.float16 else states
