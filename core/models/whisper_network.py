"""Whisper's forward pass over transformers' layers, with a short encoder window and a decoder that drops rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, pad
from torch.nn.utils.rnn import pad_sequence

from phoasr.core.audio import Samples
from phoasr.core.models.quantize import attend, attention_weights, project

FRAME_SAMPLES = 320
_FFT, _HOP = 400, 160
_BUCKET = 25
# The silence just after the speech matters more than the rest, so 0.7 s of it is kept whole.
_MARGIN = 35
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
    samples = min(close + 3, window) * FRAME_SAMPLES
    waves = torch.stack([pad(torch.tensor(clip), (0, samples - len(clip))) for clip in clips])
    mels = log_mel(waves, mel_filters).to(positions.dtype)
    frames = gelu(encoder.conv2(gelu(encoder.conv1(mels)))).mT
    kept, log_counts = (part.to(positions.device) for part in _kept_frames(close, window))
    states = frames[:, kept.clamp_max(close + 1)] + positions[kept]
    log_counts = log_counts.to(states.dtype)
    bias = log_counts[None, None, None] if close < window else None
    for layer in encoder.layers:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
        queries, keys, values = (_heads(attention, part) for part in _attention_inputs(attention, normed))
        attended = attend(queries, keys, values, bias)
        states = _feed_forward(layer, states + attention.out_proj(attended.transpose(1, 2).flatten(2)))
    return [Encoded(clip_states.clone(), log_counts) for clip_states in encoder.layer_norm(states)]


class Decoder:
    """The decoder, listening to a batch of clips and remembering the tokens that it has read."""

    def __init__(self, decoder: Any, clips: Sequence[Encoded]) -> None:
        self._decoder = decoder
        self._bias = pad_sequence([clip.log_counts for clip in clips], True, -math.inf)[:, None, None]
        states = pad_sequence([clip.states for clip in clips], batch_first=True)
        attentions = [layer.encoder_attn for layer in decoder.layers]
        parts = project(states, [part for attention in attentions for part in (attention.k_proj, attention.v_proj)])
        self._heard = [tuple(_heads(attention, next(parts)).contiguous() for _ in "kv") for attention in attentions]
        self._said: dict[int, tuple[Tensor, ...]] = {}
        self.device = states.device

    def read(self, tokens: Tensor, watched: Sequence[list[int]] = ()) -> tuple[Tensor, list[Tensor]]:
        """Add tokens shaped (clips, count). Returns their states, and each watched head's cross-attention."""
        past = self._said[0][0].shape[2] if self._said else 0
        positions = torch.arange(past, past + tokens.shape[1], device=self.device)
        visible = torch.arange(past + tokens.shape[1], device=self.device) <= positions[:, None]
        return self._forward(tokens, positions, visible, None, watched)

    def read_tree(self, tokens: Tensor, positions: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        """Add a flat list of tokens that each see only their own ancestors, and return their states.

        `slots` (clips, count) marks where the tokens stand; `visible` is shaped (clips, count, slots so far).
        """
        return self._forward(tokens, positions, visible[:, None], slots.nonzero(as_tuple=True), ())[0]

    def keep(self, rows: Tensor) -> None:
        """Go on with these clips only."""
        self._bias = self._bias[rows]
        self._heard = [tuple(part[rows] for part in pair) for pair in self._heard]
        self._said = {layer: tuple(part[rows] for part in pair) for layer, pair in self._said.items()}

    def forget(self) -> None:
        """Start again with no tokens."""
        self._said = {}

    def _forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        visible: Tensor,
        slots: tuple[Tensor, ...] | None,
        watched: Sequence[list[int]],
    ) -> tuple[Tensor, list[Tensor]]:
        # Only attention sees the empty slots: the costly linear layers work on the real tokens alone.
        def spread(attention: Any, vectors: Tensor) -> Tensor:
            if slots is not None:
                shape = (len(self._bias), visible.shape[-2], vectors.shape[-1])
                vectors = vectors.new_zeros(shape).index_put_(slots, vectors)
            return _heads(attention, vectors)

        def gathered(attention: Any, attended: Tensor) -> Tensor:
            vectors = attended.transpose(1, 2)
            return attention.out_proj((vectors if slots is None else vectors[slots]).flatten(-2))

        states = self._decoder.embed_tokens(tokens) + self._decoder.embed_positions.weight[positions]
        hidden = states.new_zeros(visible.shape).masked_fill_(~visible, -math.inf)
        weights = []
        for index, layer in enumerate(self._decoder.layers):
            attention, normed = layer.self_attn, layer.self_attn_layer_norm(states)
            queries, keys, values = (spread(attention, part) for part in _attention_inputs(attention, normed))
            if index in self._said:
                keys, values = (torch.cat(parts, 2) for parts in zip(self._said[index], (keys, values), strict=True))
            self._said[index] = (keys, values)
            states = states + gathered(attention, attend(queries, keys, values, hidden))

            attention, normed = layer.encoder_attn, layer.encoder_attn_layer_norm(states)
            queries = spread(attention, attention.q_proj(normed) * attention.scaling)
            keys, values = self._heard[index]
            weights += [
                attention_weights(queries[:, head], keys[:, head], self._bias[:, 0])
                for watched_layer, head in watched
                if watched_layer == index
            ]
            states = _feed_forward(layer, states + gathered(attention, attend(queries, keys, values, self._bias)))
        return self._decoder.layer_norm(states), weights


def _kept_frames(close: int, window: int) -> tuple[Tensor, Tensor]:
    starts = torch.arange(close, window, _PADDING_STRIDE)
    counts = (window - starts).clamp_max(_PADDING_STRIDE)
    return torch.cat([torch.arange(close), starts + counts // 2]), pad(counts.log(), (close, 0))


def log_mel(waves: Tensor, mel_filters: Tensor) -> Tensor:
    """Whisper's features for padded waves shaped (clips, samples), computed where the filters are."""
    taper = torch.hann_window(_FFT, device=mel_filters.device)
    spectrum = torch.stft(waves.to(mel_filters.device), _FFT, _HOP, window=taper, return_complex=True)[..., :-1]
    mels = (mel_filters @ (spectrum.real.square() + spectrum.imag.square())).clamp_min(1e-10).log10()
    return (torch.maximum(mels, mels.amax((1, 2), keepdim=True) - 8) + 4) / 4


def _heads(attention: Any, vectors: Tensor) -> Tensor:
    return vectors.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)


def _attention_inputs(attention: Any, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    queries, keys, values = project(states, [attention.q_proj, attention.k_proj, attention.v_proj])
    return queries * attention.scaling, keys, values


def _feed_forward(layer: Any, states: Tensor) -> Tensor:
    states = states + layer.fc2(gelu(layer.fc1(layer.final_layer_norm(states))))
    # The large models' activations can overflow float16.
    return states.clamp_(-64_000, 64_000) if states.dtype == torch.float16 else states
