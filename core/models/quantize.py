"""Readies a model for inference: the best device, the fastest precision, and int8 linear layers on x86 CPUs."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor, nn

from phoasr.core.models.device import best_device, fastest_dtype

Module = TypeVar("Module", bound=nn.Module)

_ZERO_POINT = 128


class Int8Linear(nn.Module):
    """A linear layer in 8-bit integers. Each input vector has its own scale, so its batch cannot change its result."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        weight = weight.detach().float()
        self.out_features, self.in_features = weight.shape
        self.scales = _peaks(weight)[:, 0] / _largest_weight()
        self.packed = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round_().to(torch.int8), None)
        self.bias = None if bias is None else bias.detach().to(dtype)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.multiply(*_to_integers(inputs), inputs.dtype)

    def multiply(self, integers: Tensor, scale: Tensor, dtype: torch.dtype) -> Tensor:
        outputs = _product(integers.reshape(-1, self.in_features), self.packed, self.scales, dtype).view(
            *integers.shape[:-1], -1
        )
        return outputs.mul_(scale) if self.bias is None else torch.addcmul(self.bias, outputs, scale, out=outputs)


def project(inputs: Tensor, layers: Sequence[nn.Module], dtype: torch.dtype | None = None) -> Iterator[Tensor]:
    """Each linear layer's output for the same inputs, which are turned into integers only once."""
    dtype = dtype or inputs.dtype
    integers = _to_integers(inputs) if any(isinstance(layer, Int8Linear) for layer in layers) else None
    for layer in layers:
        yield (
            layer.multiply(*integers, dtype) if integers and isinstance(layer, Int8Linear) else layer(inputs).to(dtype)
        )


def for_inference(module: Module, int8: bool = True) -> Module:
    """Convert a module in place. Its inputs go on `best_device()` in `fastest_dtype(device)`."""
    device = best_device()
    dtype = fastest_dtype(device)
    has_int8 = torch.cpu.get_capabilities().get("avx2") and torch.backends.mkldnn.is_available()
    if int8 and device.type == "cpu" and has_int8:
        for parent in list(module.modules()):
            for name, layer in parent.named_children():
                # Narrow layers, such as a CTC head, gain no time and would lose precision.
                if type(layer) is nn.Linear and min(layer.weight.shape) >= 256:
                    setattr(parent, name, Int8Linear(layer.weight, layer.bias, dtype))
    return module.to(device, dtype).eval().requires_grad_(False)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    """Attention over (batch, heads, positions, width), for queries that are already scaled."""
    if queries.device.type == "cpu" and queries.dtype == torch.bfloat16:
        # The fused CPU kernel does not use the bfloat16 instructions, and is several times slower.
        return attention_weights(queries, keys, bias) @ values
    return nn.functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)


def attention_weights(queries: Tensor, keys: Tensor, bias: Tensor | None = None) -> Tensor:
    scores = queries @ keys.mT
    return (scores if bias is None else scores.add_(bias)).softmax(-1)


def _to_integers(inputs: Tensor) -> tuple[Tensor, Tensor]:
    scale = _peaks(inputs) / 126
    # Unsigned, because oneDNN has no fast kernel for signed inputs.
    return (inputs / scale).round_().add_(_ZERO_POINT).to(torch.uint8), scale


def _product(integers: Tensor, packed: Tensor, scales: Tensor, dtype: torch.dtype) -> Tensor:
    zeros = torch.zeros(len(scales), dtype=torch.int64)
    return torch.ops.onednn.qlinear_pointwise(
        integers, 1.0, _ZERO_POINT, packed, scales, zeros, None, 1.0, 0, dtype, "none", [], ""
    )


@cache
def _largest_weight() -> int:
    """Kernels without VNNI add pairs of products in 16 bits, which 8-bit weights overflow. The worst case tells."""
    weights = torch.ops.onednn.qlinear_prepack(torch.full((256, 256), 127, dtype=torch.int8), None)
    total = _product(torch.full((8, 256), 255, dtype=torch.uint8), weights, torch.ones(256), torch.float32)
    return 127 if total[0, 0] == 256 * 127 * 127 else 63


def _peaks(vectors: Tensor) -> Tensor:
    return torch.maximum(vectors.amax(-1, keepdim=True), -vectors.amin(-1, keepdim=True)).clamp_min_(1e-8)
