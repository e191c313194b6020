"""Finds where each passage is said, a minute at a time, allowing for speech and text that the other lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from phoasr.core.models.ctc_viterbi import Graph, best_path, build_graph
from phoasr.core.progress import progress
from phoasr.core.segmenting.activity import Activity, runs
from phoasr.core.segmenting.anchors import Guide
from phoasr.core.segmenting.decoys import Decoys, Fit
from phoasr.core.segmenting.emissions import BLANK, Emissions
from phoasr.core.segmenting.script import Passage

# In seconds. What ends in the last part of a window is left to the next, which hears what follows it.
_WINDOW, _UNSETTLED = 60, 10
# Between passages, speech is explained by a filler that earns this share of what the likeliest tokens would.
_FILLER_SHARE = 0.1
# In nats: what a second of silence costs inside a passage, and what a pause of `_FULL_PAUSE` seconds or more adds, so
# that it does not reach across one for a letter or two. Between the words of a part of a sentence, it adds nothing.
_SILENCE_COST, _PAUSE_COST, _FULL_PAUSE = 1.0, 15.0, 0.3
# In nats: what a passage earns for each token, or a weak model would skip it and spread its neighbours over its speech.
# The filler earns as much for speech at this slow pace, in tokens a second.
_TOKEN_REWARD, _SLOW_PACE = 1.5, 9
# How many passages can be passed over in one frame.
_SKIPS = (1, 4, 16, 64)
# Earlier text is no longer tried after a passage that beats its decoys by this many standard deviations.
_CERTAIN = 7.0


@dataclass(frozen=True)
class Place:
    """Where a passage fits best: the seconds that each word's tokens span (NaN if it has none), and how well."""

    times: NDArray[np.float64]
    fit: Fit

    @property
    def span(self) -> tuple[float, float]:
        return float(np.nanmin(self.times)), float(np.nanmax(self.times))


def find_places(passages: Sequence[Passage], emissions: Emissions, activity: Activity) -> dict[int, Place]:
    """The places of the passages that explain some speech better than the filler does, by their numbers."""
    guide, decoys = Guide(passages, emissions), Decoys(passages)
    frames, seconds = len(emissions.gains), emissions.frame_seconds
    window, unsettled = round(_WINDOW / seconds), round(_UNSETTLED / seconds)
    costs = _silence_costs(~activity.is_speech(np.arange(frames) * seconds), seconds)
    # Two columns follow the tokens': a blank that may hold a pause, and the filler.
    pause = emissions.gains.shape[1]

    @lru_cache(1024)
    def graph_of(number: int) -> Graph:
        return build_graph(passages[number].readings, BLANK if passages[number].is_whole else pause, inner_blank=BLANK)

    places: dict[int, Place] = {}
    start = first = 0
    with progress(None, "aligning", total=round(frames * seconds), unit="s") as bar:
        while start < frames:
            gains = np.pad(emissions.gains[start : start + window].astype(np.float32), ((0, 0), (0, 1)))
            numbers = guide.candidates(start, start + len(gains), first)
            is_last = start + window >= frames
            advance = settled = len(gains) if is_last else window - unsettled
            scores = _scores(gains, costs[start : start + window])
            for index, words in _decode(scores, list(map(graph_of, numbers)), is_last):
                number, begin, end = numbers[index], int(np.nanmin(words)), int(np.nanmax(words))
                if end > settled:
                    advance = max(unsettled, min(settled, begin))
                    break
                fit = decoys.compare(gains[begin:end], graph_of(number))
                if number not in places or fit.standing > places[number].fit.standing:
                    places[number] = Place((start + words) * seconds, fit)
                first = number + 1 if fit.standing > _CERTAIN else first
            start += advance
            bar.update(round(advance * seconds))
    return places


def _silence_costs(is_silent: NDArray[np.bool_], frame_seconds: float) -> NDArray[np.float32]:
    """For each frame, the cost to any token, and to the blank that may hold a pause, against the filler."""
    costs = np.where(is_silent[:, None], [_SILENCE_COST] * 2, _TOKEN_REWARD * _SLOW_PACE)
    for start, end in runs(is_silent):
        length = (end - start) * frame_seconds
        costs[start:end, 0] += _PAUSE_COST * min(1, length / _FULL_PAUSE) / length
    return (costs * frame_seconds).astype(np.float32)


def _scores(gains: NDArray[np.float32], costs: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.column_stack([gains[:, :-1] - costs[:, :1], -costs[:, 1], _FILLER_SHARE * gains.max(axis=1)])


def _decode(scores: NDArray[np.float32], graphs: list[Graph], is_last: bool) -> Iterator[tuple[int, NDArray]]:
    """Each graph that the best path goes through, with the first frame of each word and the frame after its last."""
    path = best_path(scores, _chain(graphs, filler=scores.shape[1] - 1, may_end_inside=not is_last))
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
        finished = (graphs[index - 1].finals + starts[index - 1]).tolist() if index else []
        entries = [*finished, *(starts[index - skip] for skip in _SKIPS if skip <= index)]
        sources += [np.array(entries, np.int32), graph.sources + starts[index]]
        counts += [np.array([len(entries)]), np.diff(graph.offsets)[1:]]
        finals += [starts[index], *finished]
    tokens = np.concatenate([graph.tokens for graph in graphs])
    words = np.concatenate([graph.words for graph in graphs])
    numbers = np.repeat(np.arange(len(graphs), dtype=np.int32), np.diff(starts))
    tokens[starts[:-1]], numbers[starts[:-1]] = filler, -1
    return Graph(
        tokens=tokens,
        words=words,
        readings=numbers,
        costs=np.float32(-_TOKEN_REWARD) * (words >= 0),
        offsets=np.cumsum(np.concatenate([[0], *counts])).astype(np.int32),
        sources=np.concatenate(sources).astype(np.int32),
        finals=np.array(range(len(tokens)) if may_end_inside else finals, np.int32),
    )
