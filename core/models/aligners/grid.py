"""Puts spans on the 20 ms grid, in order and inside their clip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phoasr.core.errors import BadRow
from phoasr.core.models.aligners.interface import Readings, Span
from phoasr.core.rows import TIME_GRID, on_grid


def settle(spans: Sequence[Span | None], words: Readings, seconds: float) -> list[Span]:
    """Spans that last a step at least and do not overlap. A word without one gets a step beside its neighbour."""
    steps, count = int(seconds / TIME_GRID + 1e-6), len(spans)
    if count > steps:
        raise BadRow(f"too much text for the audio ({count} words in {seconds:.2f} s)")
    known = [span for span in spans if span]
    edge = known[0].start - TIME_GRID * spans.index(known[0]) if known else 0.0
    filled = []
    for span, readings in zip(spans, words, strict=True):
        filled.append(span or Span(edge, edge + TIME_GRID, None, readings.index("") if "" in readings else 0))
        edge = filled[-1].end
    edges = np.rint(np.array([(span.start, span.end) for span in filled]).ravel() / TIME_GRID)
    # With one step taken out of each word, the edges need only be sorted and in range.
    reserved = np.arange(1, 2 * count + 1) // 2
    edges = np.maximum.accumulate(np.clip(edges - reserved, 0, steps - count)) + reserved
    return [
        replace(span, start=on_grid(start), end=on_grid(end))
        for span, (start, end) in zip(filled, (edges.reshape(-1, 2) * TIME_GRID).tolist(), strict=True)
    ]
