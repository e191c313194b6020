"""The best CTC path through a text whose words may each be read in several ways."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

Tokens = Sequence[int]
Indices = NDArray[np.int32]


@dataclass(frozen=True)
class Graph:
    """The states of full CTC. Each has the token that it emits, and the word and reading that it spells.

    A blank has the word -1. State 0 is the blank before the first word. A state can repeat, or be entered from
    `sources[offsets[state] : offsets[state + 1]]` at the price `costs[state]`.
    """

    tokens: Indices
    words: Indices
    readings: Indices
    costs: NDArray[np.float32]
    offsets: Indices
    sources: Indices
    finals: Indices


@dataclass(frozen=True)
class Path:
    """For each frame, the token emitted, its word and reading (-1 on a blank), and its log-probability."""

    tokens: Indices
    words: Indices
    readings: Indices
    log_probs: NDArray[np.float32]


def build_graph(
    words: Sequence[Sequence[Tokens]], blank: int, margin: float = 0.0, inner_blank: int | None = None
) -> Graph:
    """The graph of some words, each a list of readings. An empty reading lets the word be skipped.

    Any reading but a word's first needs `margin` nats of evidence, and more if it is shorter.
    The blanks inside a word emit `inner_blank` if it is given, so that they can be scored apart from pauses.
    """
    states: list[tuple[int, int, int]] = [(blank, -1, -1)]
    costs, offsets, sources = [0.0], [0, 0], []

    def add(state: tuple[int, int, int], entries: list[int], cost: float = 0.0) -> int:
        states.append(state)
        costs.append(cost)
        sources.extend(entries)
        offsets.append(len(sources))
        return len(states) - 1

    ends = [0]
    for word, readings in enumerate(words):
        last_tokens, prices = [], reading_prices(readings, margin)
        for reading, tokens in enumerate(readings):
            before = ends
            for place, token in enumerate(tokens):
                # A token follows itself only across a blank.
                entries = [state for state in before if states[state][0] != token]
                before = [add((token, word, reading), entries, 0.0 if place else prices[reading])]
                if place < len(tokens) - 1:
                    before.append(add((blank if inner_blank is None else inner_blank, -1, -1), before))
            last_tokens += before if tokens else []
        if last_tokens:
            skipped = [] if all(readings) else ends
            ends = [add((blank, -1, -1), last_tokens), *last_tokens, *skipped]
    tokens_, words_, readings_ = np.array(states, np.int32).T.copy()
    links = [np.array(values, np.int32) for values in (offsets, sources, ends)]
    return Graph(tokens_, words_, readings_, np.array(costs, np.float32), *links)


def reading_prices(readings: Sequence[Tokens], margin: float) -> list[float]:
    """What each reading costs. Skipping has no state to charge, so the others are priced against it."""
    # A model that hears badly would rather have fewer tokens to account for.
    prices = [0.0, *(margin * (1 + max(0, len(readings[0]) - len(tokens)) / 3) for tokens in readings[1:])]
    skip = min((price for price, tokens in zip(prices, readings, strict=True) if not tokens), default=0.0)
    return [price - skip for price in prices]


def best_path(log_probs: NDArray[np.float32], graph: Graph) -> Path | None:
    """The likeliest way through the graph, or None if there are too few frames for any.

    Time and memory grow as frames times states, so give it a clip, not a whole recording.
    """
    log_probs = np.ascontiguousarray(log_probs, np.float32)
    states = _viterbi(log_probs, graph.tokens, graph.costs, graph.offsets, graph.sources, graph.finals)
    if not len(states):
        return None
    tokens = graph.tokens[states]
    return Path(tokens, graph.words[states], graph.readings[states], log_probs[np.arange(len(tokens)), tokens])


@numba.njit(cache=True, nogil=True)
def _viterbi(
    log_probs: NDArray[np.float32],
    tokens: Indices,
    costs: NDArray[np.float32],
    offsets: Indices,
    sources: Indices,
    finals: Indices,
) -> Indices:
    frames, count = len(log_probs), len(tokens)
    # 0 for a repeat, or else which of its sources a state was entered from, counting from 1.
    moves = np.empty((frames, count), np.uint16)
    before, now = np.full(count, -np.inf), np.empty(count)
    before[0] = 0.0
    for frame in range(frames):
        for state in range(count):
            best, move = before[state], 0
            for link in range(offsets[state], offsets[state + 1]):
                entered = before[sources[link]] - costs[state]
                if entered > best:
                    best, move = entered, link - offsets[state] + 1
            now[state] = best + log_probs[frame, tokens[state]]
            moves[frame, state] = move
        before, now = now, before
    state = finals[0]
    for final in finals:
        if before[final] > before[state]:
            state = final
    path = np.empty(frames if before[state] > -np.inf else 0, np.int32)
    for frame in range(len(path) - 1, -1, -1):
        path[frame] = state
        if moves[frame, state]:
            state = sources[offsets[state] + moves[frame, state] - 1]
    return path
