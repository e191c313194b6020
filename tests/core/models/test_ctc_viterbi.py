import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.models.ctc_viterbi import best_path, build_graph

readings = st.lists(st.lists(st.integers(0, 1), max_size=2), min_size=1, max_size=2)
BLANK = 2


def collapse(frames):
    return [token for token, _ in itertools.groupby(frames) if token != BLANK]


def spikes(tokens, strength=12.0):
    return np.where(np.eye(3)[tokens], 0, -strength).astype(np.float32)


@given(st.lists(readings, max_size=3), st.integers(1, 5), st.integers(0, 99))
def test_the_path_is_the_best_of_all_that_spell_a_reading(words, frames, seed):
    scores = np.random.default_rng(seed).normal(size=(frames, 3)).astype(np.float32)
    texts = [list(itertools.chain(*choice)) for choice in itertools.product(*words)]
    totals = [
        scores[range(frames), tokens].sum()
        for tokens in itertools.product(range(3), repeat=frames)
        if collapse(tokens) in texts
    ]
    path = best_path(scores, build_graph(words, BLANK))
    if not totals:
        assert path is None
        return
    assert path.log_probs.sum() == pytest.approx(max(totals), abs=1e-4)
    assert collapse(path.tokens.tolist()) in texts


def test_a_repeated_token_needs_a_frame_between():
    graph = build_graph([[[0]], [[0, 1]]], BLANK)
    assert best_path(spikes([0, 0, 1]), graph) is None
    assert best_path(spikes([0, BLANK, 0, 1]), graph).words.tolist() == [0, -1, 1, 1]


@pytest.mark.parametrize(("strength", "chosen"), [(3, {0}), (12, {1})])
def test_another_reading_needs_the_margin(strength, chosen):
    path = best_path(spikes([1], strength), build_graph([[[0], [1]]], BLANK, margin=5))
    assert set(path.readings) == chosen


@pytest.mark.parametrize(("strength", "word"), [(3, 0), (12, -1)])
def test_so_does_leaving_a_word_unsaid(strength, word):
    assert best_path(spikes([BLANK], strength), build_graph([[[0], []]], BLANK, margin=5)).words.tolist() == [word]
