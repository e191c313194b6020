"""Finds where each passage is said, a minute at a time, allowing for speech and text that the other lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from phoasr.core.models.ctc_viterbi import Graph, best_path, build_graph
from phoasr.core.progress import progress
from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.anchors import find_anchors
from phoasr.core.segmenting.decoys import Decoys, Fit
from phoasr.core.segmenting.emissions import BLANK, Emissions
from phoasr.core.segmenting.script import Passage

# In seconds. What ends in the last part of a window is left to the next, which hears what follows it.
_WINDOW, _UNSETTLED = 60, 10
# In tokens: how much text is tried on each side of a place that the window may be at.
_REACH = 900
# Between passages, speech is explained by a filler that earns this share of what the likeliest tokens would.
_FILLER_SHARE = 0.2
# In nats a frame: it also earns this in silence, so that a passage does not reach across a pause for a letter or two.
_PAUSE_COST = 0.3
# How many passages can be passed over in one frame.
_SKIPS = (1, 4, 16, 64)
# Earlier text is no longer tried after a passage that beats its decoys by this much.
_CERTAIN = 5.0


@dataclass(frozen=True)
class Place:
    """Where a passage fits best: the seconds of each word's first and last token (NaN if it has none), and how well."""

    times: NDArray[np.float64]
    fit: Fit


def find_places(passages: Sequence[Passage], emissions: Emissions, activity: Activity) -> dict[int, Place]:
    """The places of the passages that explain some speech better than the filler does, by their numbers."""
    guide, decoys = _Guide(passages, emissions), Decoys(passages)
    graph_of = lru_cache(1024)(lambda number: build_graph(passages[number].readings, BLANK))
    window, unsettled = (round(seconds / emissions.frame_seconds) for seconds in (_WINDOW, _UNSETTLED))
    filler = _filler(emissions, activity)
    places: dict[int, Place] = {}
    start = first = 0
    with progress(None, "aligning", total=round(len(emissions.gains) * emissions.frame_seconds), unit="s") as bar:
        while start < len(emissions.gains):
            gains = emissions.gains[start : start + window].astype(np.float32)
            scores = np.column_stack([gains, filler[start : start + window]])
            settled = len(gains) if start + window >= len(emissions.gains) else window - unsettled
            advance, numbers = settled, guide.candidates(start, start + len(gains), first)
            for index, words in _decode(
                scores, [graph_of(number) for number in numbers], is_last=settled == len(gains)
            ):
                number, (begin, end) = numbers[index], (int(np.nanmin(words)), int(np.nanmax(words)))
                if end > settled:
                    advance = max(unsettled, min(settled, begin))
                    break
                fit = decoys.compare(gains[begin:end], graph_of(number))
                if number not in places or fit.standing > places[number].fit.standing:
                    places[number] = Place((start + words) * emissions.frame_seconds, fit)
                first = number + 1 if fit.standing > _CERTAIN else first
            start += advance
            bar.update(round(advance * emissions.frame_seconds))
    return places


class _Guide:
    """Which passages are worth trying in a window: those near its anchors, its cue times and the last one found."""

    def __init__(self, passages: Sequence[Passage], emissions: Emissions) -> None:
        spelt = [passage.tokens for passage in passages]
        self._edges = np.cumsum([0, *map(len, spelt)])
        self._frames, self._places = find_anchors(emissions, [token for tokens in spelt for token in tokens])
        even_pace = self._edges[:-1] * len(emissions.gains) / max(1, self._edges[-1])
        times = np.array([passage.time for passage in passages], float) / emissions.frame_seconds
        self._hints = np.sort(np.where(np.isnan(times), even_pace, times))

    def candidates(self, start: int, end: int, first: int) -> list[int]:
        before, after = np.searchsorted(self._frames, [start, end])
        anchors = self._places[max(0, before - 1) : after + 1]
        lowest = anchors[0] - _REACH // 3 if before else 0
        highest = anchors[-1] + _REACH // 3 if after < len(self._frames) else self._edges[-1]
        hinted = self._edges[np.searchsorted(self._hints, (start + end) / 2)]
        numbers: set[int] = set()
        for centre in (*anchors, hinted, self._edges[first] + _REACH // 2):
            low, high = max(lowest, centre - _REACH), min(highest, centre + _REACH)
            numbers.update(range(np.searchsorted(self._edges[1:], low), np.searchsorted(self._edges[:-1], high)))
        return sorted(number for number in numbers if number >= first and self._edges[number + 1] > self._edges[number])


def _filler(emissions: Emissions, activity: Activity) -> NDArray[np.float32]:
    is_silent = ~activity.is_speech(np.arange(len(emissions.gains)) * emissions.frame_seconds)
    return (_FILLER_SHARE * emissions.gains.max(axis=1) + _PAUSE_COST * is_silent).astype(np.float32)


def _decode(
    scores: NDArray[np.float32], graphs: list[Graph], is_last: bool
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Each graph that the best path goes through, with the first frame of each word and the frame after its last."""
    if not graphs:
        return
    chain = _chain(graphs, filler=scores.shape[1] - 1, may_end_inside=not is_last)
    path = best_path(scores, chain)
    assert path is not None, "the filler explains any audio"
    for index in np.unique(path.readings[path.words >= 0]):
        frames = np.flatnonzero((path.readings == index) & (path.words >= 0))
        words = np.full((graphs[index].words.max() + 1, 2), np.nan)
        np.fmin.at(words[:, 0], path.words[frames], frames)
        np.fmax.at(words[:, 1], path.words[frames], frames + 1)
        if path.readings[-1] == index and not is_last:
            words[path.words[frames[-1]], 1] = len(scores)
        yield int(index), words


def _chain(graphs: list[Graph], filler: int, may_end_inside: bool) -> Graph:
    """Graphs in a row, each of which may be skipped. The filler takes the place of the blank before each.

    In the result, `readings` holds the number of each state's graph.
    """
    graphs = [*graphs, build_graph([], BLANK)]
    starts = np.cumsum([0, *(len(graph.tokens) for graph in graphs)])
    sources, counts, finals = [], [], []
    for index, graph in enumerate(graphs):
        finished = graphs[index - 1].finals + starts[index - 1] if index else np.zeros(0, int)
        entries = [*finished, *(starts[index - skip] for skip in _SKIPS if skip <= index)]
        sources += [entries, graph.sources + starts[index]]
        counts += [[len(entries)], np.diff(graph.offsets)[1:]]
        finals += [starts[index], *finished]
    tokens, words, costs = (
        np.concatenate([getattr(graph, name) for graph in graphs]) for name in ("tokens", "words", "costs")
    )
    tokens[starts[:-1]] = filler
    readings = np.repeat(np.arange(len(graphs), dtype=np.int32), np.diff(starts))
    readings[starts[:-1]] = -1
    return Graph(
        tokens=tokens,
        words=words,
        readings=readings,
        costs=costs,
        offsets=np.cumsum(np.concatenate([[0], *counts])).astype(np.int32),
        sources=np.concatenate(sources).astype(np.int32),
        finals=np.array(range(len(tokens)) if may_end_inside else finals, np.int32),
    )
