"""wav2vec2's forward pass, for inference only: no padding, and no import of transformers.

Padding changes what a group norm computes. Here the frames of several clips are laid end to end instead: the linear
layers see all of them at once, and whatever looks along time sees one clip.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from phoasr.core.audio import Samples
from phoasr.core.models.quantize import attend, for_inference

# The convolutions take this many frames at a time on a CPU, so that their activations stay in its cache.
_CPU_PIECE = 100
_OLD_NAMES = {"weight_g": "parametrizations.weight.original0", "weight_v": "parametrizations.weight.original1"}


def supports(config: Mapping[str, Any]) -> bool:
    """Whether a `config.json` is of a plain wav2vec2 or XLS-R model, without adapters."""
    plain = config.get("model_type") == "wav2vec2" and not (config.get("add_adapter") or config.get("adapter_attn_dim"))
    return plain and config.get("hidden_act") == config.get("feat_extract_activation") == "gelu"


class Weights:
    """A checkpoint's tensors. Each is handed out once, so that those left over show a layer that is not known."""

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        self.left = {}
        for name, tensor in tensors.items():
            module, _, part = name.removeprefix("wav2vec2.").rpartition(".")
            if module:
                self.left[f"{module}.{_OLD_NAMES.get(part, part)}"] = tensor

    def take(self, name: str) -> Tensor:
        return self.left.pop(name).float()

    def linear(self, *names: str) -> nn.Linear:
        """One layer that computes the named ones side by side."""
        weights, biases = ([self.take(f"{name}.{part}") for name in names] for part in ("weight", "bias"))
        layer = nn.Linear(weights[0].shape[1], sum(map(len, weights)), device="meta")
        layer.weight, layer.bias = nn.Parameter(torch.cat(weights)), nn.Parameter(torch.cat(biases))
        return layer

    def norm(self, name: str, eps: float = 1e-5) -> nn.LayerNorm:
        weight = self.take(f"{name}.weight")
        layer = nn.LayerNorm(len(weight), eps, device="meta")
        layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(self.take(f"{name}.bias"))
        return layer


class Wav2Vec2:
    """Clips in, logits out. Raises `KeyError` for a weight that the checkpoint lacks."""

    def __init__(self, config: Mapping[str, Any], weights: Weights, normalize: bool) -> None:
        self.encoder = for_inference(_Encoder(config, weights))
        like = self.encoder.norm.weight
        self.front = _FrontEnd(config, weights, normalize, like.device, like.dtype)
        self.head = weights.linear("lm_head").to(like.device)

    def __call__(self, clips: Sequence[Samples]) -> Sequence[Tensor]:
        features = [self.front(clip) for clip in clips]
        lengths = [len(frames) for frames in features]
        hidden = self.encoder(torch.cat(features), lengths)
        return torch.cat([self.head(frames.float()) for frames in hidden.split(lengths)]).cpu().split(lengths)


class _FrontEnd:
    """The strided convolutions that turn a clip's samples into frames."""

    def __init__(
        self, config: Mapping[str, Any], weights: Weights, normalize: bool, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.normalize, self.device, self.dtype = normalize, device, dtype
        self.strides, self.grouped = config["conv_stride"], config["feat_extract_norm"] == "group"
        self.hop = math.prod(self.strides)
        self.reach = 1 + sum((size - 1) * math.prod(self.strides[:i]) for i, size in enumerate(config["conv_kernel"]))
        self.layers = []
        for index in range(len(self.strides)):
            name = f"feature_extractor.conv_layers.{index}"
            # The first layer stays in float32: half precision is too coarse for samples.
            precision = dtype if index else torch.float32
            kernel = _channels_last(weights.take(f"{name}.conv.weight")).to(device, precision)
            bias = weights.take(f"{name}.conv.bias") if config.get("conv_bias") else torch.zeros(len(kernel))
            norm = nn.Identity() if self.grouped and index else weights.norm(f"{name}.layer_norm")
            self.layers.append((kernel, bias.to(device, precision), norm.to(device, precision)))

    def __call__(self, clip: Samples) -> Tensor:
        samples = torch.tensor(clip, dtype=torch.float32, device=self.device)
        samples = functional.pad(samples, (0, max(0, self.reach - len(samples))))
        if self.normalize:
            samples = functional.layer_norm(samples, samples.shape, eps=1e-7)
        kernel, bias, norm = self.layers[0]
        kernel = kernel.flatten(1)
        size, stride = kernel.shape[1], self.strides[0]
        if self.grouped:
            kernel, bias, norm = *_fold_norm(samples.unfold(0, size, stride), kernel, norm), nn.Identity()
        step = _CPU_PIECE * self.hop if self.device.type == "cpu" else len(samples)
        pieces = []
        for start in range(0, len(samples) - self.reach + 1, step):
            windows = samples[start : start + step - self.hop + self.reach].unfold(0, size, stride)
            pieces.append(self._later_layers(norm(functional.linear(windows, kernel, bias)).to(self.dtype)))
        return torch.cat(pieces)

    def _later_layers(self, hidden: Tensor) -> Tensor:
        for (kernel, bias, norm), stride in zip(self.layers[1:], self.strides[1:], strict=True):
            hidden = norm(_convolve(torch.ops.aten.gelu_(hidden), kernel, bias, stride=stride))
        return functional.gelu(hidden)


def _fold_norm(windows: Tensor, kernel: Tensor, norm: Any) -> tuple[Tensor, Tensor]:
    """A kernel and bias that also normalise each channel over time, from the moments of the input alone."""
    mean = windows.mean(0)
    centred = windows - mean
    variance = (kernel @ (centred.T @ centred / len(windows)) * kernel).sum(1).clamp(min=0)
    kernel = kernel * (norm.weight * torch.rsqrt(variance + norm.eps))[:, None]
    return kernel, norm.bias - kernel @ mean


class _Encoder(nn.Module):
    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        super().__init__()
        eps = config["layer_norm_eps"]
        self.norm_first = bool(config.get("do_stable_layer_norm"))
        self.feature_norm = weights.norm("feature_projection.layer_norm", eps)
        self.projection = weights.linear("feature_projection.projection")
        name = "encoder.pos_conv_embed.conv"
        length, direction = (weights.take(f"{name}.{part}") for part in _OLD_NAMES.values())
        self.position_kernel = nn.Parameter(_channels_last(direction * length / direction.norm(dim=(0, 1))))
        self.position_bias = nn.Parameter(weights.take(f"{name}.bias"))
        self.norm = weights.norm("encoder.layer_norm", eps)
        self.layers = nn.ModuleList(
            _Layer(config, weights, f"encoder.layers.{index}") for index in range(config["num_hidden_layers"])
        )

    def forward(self, features: Tensor, lengths: list[int]) -> Tensor:
        hidden = self.projection(self.feature_norm(features))
        hidden = hidden + torch.cat([self._positions(frames) for frames in hidden.split(lengths)])
        hidden = hidden if self.norm_first else self.norm(hidden)
        for layer in self.layers:
            hidden = layer(hidden, lengths)
        return self.norm(hidden) if self.norm_first else hidden

    def _positions(self, frames: Tensor) -> Tensor:
        channels, per_group, _, size = self.position_kernel.shape
        padded = functional.pad(frames, (0, 0, size // 2, (size - 1) // 2))
        return functional.gelu(
            _convolve(padded, self.position_kernel, self.position_bias, groups=channels // per_group)
        )


class _Layer(nn.Module):
    def __init__(self, config: Mapping[str, Any], weights: Weights, name: str) -> None:
        super().__init__()
        self.heads, self.norm_first = config["num_attention_heads"], bool(config.get("do_stable_layer_norm"))
        self.attention_norm = weights.norm(f"{name}.layer_norm", config["layer_norm_eps"])
        self.queries_keys_values = weights.linear(*(f"{name}.attention.{part}_proj" for part in "qkv"))
        self.attended = weights.linear(f"{name}.attention.out_proj")
        self.feed_norm = weights.norm(f"{name}.final_layer_norm", config["layer_norm_eps"])
        self.widen = weights.linear(f"{name}.feed_forward.intermediate_dense")
        self.narrow = weights.linear(f"{name}.feed_forward.output_dense")

    def forward(self, hidden: Tensor, lengths: list[int]) -> Tensor:
        if self.norm_first:
            hidden = hidden + self._attend(self.attention_norm(hidden), lengths)
            return hidden + self._feed(self.feed_norm(hidden))
        hidden = self.attention_norm(hidden + self._attend(hidden, lengths))
        return self.feed_norm(hidden + self._feed(hidden))

    def _attend(self, hidden: Tensor, lengths: list[int]) -> Tensor:
        projected = self.queries_keys_values(hidden).view(1, len(hidden), 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        projected[0] *= projected.shape[-1] ** -0.5
        clips = [attend(*clip) for clip in projected.split(lengths, dim=3)]
        return self.attended(torch.cat([clip[0].transpose(0, 1) for clip in clips]).flatten(1))

    def _feed(self, hidden: Tensor) -> Tensor:
        return self.narrow(torch.ops.aten.gelu_(self.widen(hidden)))


def _channels_last(kernel: Tensor) -> Tensor:
    return kernel[:, :, None].contiguous(memory_format=torch.channels_last)


def _convolve(frames: Tensor, kernel: Tensor, bias: Tensor, stride: int = 1, groups: int = 1) -> Tensor:
    """A convolution along (time, channels), which is the layout that the fast kernels take without a copy."""
    image = frames[None, None].permute(0, 3, 1, 2)
    return functional.conv2d(image, kernel, bias, stride=(1, stride), groups=groups)[0, :, 0].T
