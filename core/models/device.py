"""Chooses the device and the fastest precision that it has."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Half precision on accelerators, bfloat16 on CPUs with instructions for it, and otherwise float32."""
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def run_in_batches(
    work: Callable[[list[Item]], Sequence[Result]], items: Sequence[Item], sizes: Sequence[int], budget: int
) -> list[Result]:
    """`work` over batches of items of one size, each within `budget` in total, with results in the items' order.

    Equal sizes need no padding, so no result depends on its batch. A batch that does not fit in memory is halved.
    """
    results: dict[int, Result] = {}
    for batch in _batches(sizes, budget):
        results.update(zip(batch, _halving(work, [items[index] for index in batch]), strict=True))
    return [results[index] for index in range(len(items))]


def _batches(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    for size in sorted(set(sizes), reverse=True):
        alike = [index for index, other in enumerate(sizes) if other == size]
        count = max(1, budget // max(1, size))
        yield from (alike[start : start + count] for start in range(0, len(alike), count))


def _halving(work: Callable[[list[Item]], Sequence[Result]], batch: list[Item]) -> Sequence[Result]:
    try:
        return work(batch)
    except RuntimeError as error:
        # MPS has no error class of its own for this.
        if len(batch) == 1 or not (isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)):
            raise
    # Outside the handler, so that the failed attempt's tensors are released first.
    half = len(batch) // 2
    return [*_halving(work, batch[:half]), *_halving(work, batch[half:])]
