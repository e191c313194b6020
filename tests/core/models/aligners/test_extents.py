import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.errors import BadRow
from phoasr.core.models.aligners import Span
from phoasr.core.models.aligners.extents import Loudness, onset_delays, real_extents
from phoasr.core.models.aligners.grid import settle
from phoasr.core.rows import on_grid

times = st.floats(-1, 3)
spans = st.none() | st.builds(Span, times, times, st.just(1.0))


def sounds(*stretches, noise=1e-4):
    loud = np.zeros(48_000, bool)
    for start, end in stretches:
        loud[int(start * 16_000) : int(end * 16_000)] = True
    return Loudness((np.random.default_rng(0).normal(size=len(loud)) * np.where(loud, 0.1, noise)).astype(np.float32))


def extents(loudness, *marks):
    return np.array([(span.start, span.end) for span in real_extents([Span(*mark, 1.0) for mark in marks], loudness)])


@given(st.lists(spans, min_size=1, max_size=12), st.floats(0.25, 2))
def test_any_spans_settle_on_the_grid_in_order_inside_the_clip(found, seconds):
    settled = settle(found, [("word",)] * len(found), seconds)
    edges = [edge for span in settled for edge in (span.start, span.end)]
    assert edges == sorted(edges) == [on_grid(edge) for edge in edges]
    assert edges[0] >= 0 and edges[-1] <= seconds + 1e-6
    assert all(span.start < span.end for span in settled)
    assert [span.score is None for span in settled] == [span is None for span in found]


def test_more_words_than_steps_are_refused():
    with pytest.raises(BadRow, match="too much text"):
        settle([None] * 6, [("",)] * 6, 0.1)


@pytest.mark.parametrize("noise", [0, 1e-4, 0.02])
def test_words_reach_the_edges_of_their_sound_and_pauses_stay_open(noise):
    found = extents(sounds((0.5, 1.0), (1.6, 2.2), noise=noise), (0.55, 0.7), (1.7, 1.9))
    np.testing.assert_allclose(found, [(0.5, 1.0), (1.6, 2.2)], atol=0.06)


def test_words_meet_across_the_closure_of_a_consonant():
    (_, end), (start, _) = extents(sounds((0.5, 1.0), (1.06, 1.5)), (0.5, 0.9), (1.06, 1.4))
    assert 1.0 <= end == start <= 1.06


def test_a_click_or_a_breath_belongs_to_no_word_but_a_released_consonant_does():
    found = extents(sounds((0.1, 0.15), (0.5, 1.0), (1.07, 1.15), (1.4, 1.5), (1.8, 2.2)), (0.5, 0.9), (1.8, 2.1))
    np.testing.assert_allclose(found, [(0.5, 1.15), (1.8, 2.2)], atol=0.06)


@pytest.mark.parametrize("late", [-0.08, 0.15])
def test_a_delay_shows_after_pauses(late):
    marks = [Span(start + late, start + late + 0.3, 1.0) for start in (0.5, 1.6)]
    assert onset_delays(marks, sounds((0.53, 1.0), (1.63, 2.2))) == pytest.approx([late, late], abs=0.02)
