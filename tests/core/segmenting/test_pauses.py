import io
from itertools import pairwise

import numpy as np
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.pauses import Lengths, speech_spans
from phoasr.core.segmenting.phrases import Phrases, Word
from phoasr.core.segmenting.recording import Recording


def activity(*frames):
    """Runs of silence and speech in turn."""
    speech = np.repeat(np.arange(len(frames)) % 2 == 1, frames)
    return Activity(np.where(speech, -20, -70) + np.random.default_rng(0).random(len(speech), np.float32), speech)


@given(st.lists(st.integers(7, 60) | st.integers(7, 4000), max_size=30), st.floats(5, 30), st.floats(2, 30))
def test_clips_hold_all_speech_once_and_cut_it_only_when_they_must(frames, longest, usual):
    heard = activity(3, *frames)
    spans = speech_spans(heard, Lengths(1, longest, usual, 0.5))
    assert all(0 <= start < end <= min(heard.seconds, start + longest) + 1e-6 for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert sum(heard.spoken(*span) for span in spans) >= heard.spoken(0, heard.seconds) - 1e-6
    for start, end in heard.stretches():
        assert end - start > longest - 0.5 or not any(start + 0.01 < edge < end - 0.01 for edge in np.ravel(spans))


def test_speech_without_a_pause_is_cut_at_its_quietest():
    heard = activity(10, 2000, 10)
    heard.levels[900] = -40
    assert speech_spans(heard, Lengths(1, 30, 15, 0.5)) == [(0, 18), (18, 40.4)]


@given(st.lists(st.tuples(st.integers(0, 4000), st.integers(1, 1500)), max_size=8).map(sorted))
def test_excerpts_are_the_files_own_samples(parts):
    samples, file = np.arange(4000, dtype=np.int16), io.BytesIO()
    soundfile.write(file, samples, 100, format="WAV")
    excerpts = Recording(file.getvalue(), 100, start=1).excerpts((start / 100, (start + n) / 100) for start, n in parts)
    for (start, count), excerpt in zip(parts, excerpts, strict=True):
        assert np.array_equal(excerpt[:, 0] * 32768, samples[100 + start :][:count])


def test_words_that_run_into_untold_speech_are_kept_only_up_to_a_clear_edge():
    heard = activity(50, 200, 50)

    def kept_until(is_precise):
        words = [Word(number, number + 1, 1 + 0.4 * number, 1.3 + 0.4 * number, 0, is_precise) for number in range(5)]
        return [round(piece.end, 2) for piece, _ in Phrases(heard, np.zeros(0)).pieces(words)][-1:]

    assert kept_until(is_precise=True) == []
    heard.levels[107] = -50
    assert kept_until(is_precise=True) == [2.14] and kept_until(is_precise=False) == []
