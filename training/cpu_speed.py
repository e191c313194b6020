"""Two things that each nearly halve a training step on a CPU."""

import ctypes
import platform
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

ATTENTION = "sdpa_or_by_head"
_LONG = 512
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and the next step pays for every page again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """One of transformers' attention functions. In bfloat16, plain products beat PyTorch's fused CPU kernel."""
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
