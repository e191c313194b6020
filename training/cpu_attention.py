"""Attention for training in bfloat16 on a CPU, where PyTorch's fused kernel is slower than plain products."""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "sdpa_or_by_head"
_LONG = 512


def attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """Shaped (batch, heads, positions, width), like transformers' own attention functions."""
    slow_kernel = query.device.type == "cpu" and query.dtype == torch.bfloat16
    if not slow_kernel or key.shape[2] < _LONG or mask is not None or module.is_causal or options["dropout"]:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    if options["scaling"] != 1:
        query = query * options["scaling"]
    heads = _ByHead.apply(*(part.flatten(0, 1) for part in (query, key, value)))
    return heads.view_as(query).transpose(1, 2), None


class _ByHead(torch.autograd.Function):
    """One head's weights fit in the cache. They are computed again for the gradient, so that none are stored."""

    @staticmethod
    def forward(ctx: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(query, key, value)
        return torch.stack([(q @ k.T).softmax(-1) @ v for q, k, v in zip(query, key, value, strict=True)])

    @staticmethod
    def backward(ctx: Any, *gradient: torch.Tensor) -> tuple[torch.Tensor, ...]:
        heads = []
        for q, k, v, g in zip(*ctx.saved_tensors, *gradient, strict=True):
            weights = (q @ k.T).softmax(-1)
            scores = torch._softmax_backward_data(g @ v.T, weights, -1, weights.dtype)
            heads.append((scores @ k, scores.T @ q, weights.T @ g))
        return tuple(torch.stack(part) for part in zip(*heads, strict=True))


AttentionInterface.register(ATTENTION, attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
