"""The search on made-up emissions, in which the right answer is planted."""

import numpy as np
import pytest

from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.emissions import Emissions
from phoasr.core.segmenting.matching import believed
from phoasr.core.segmenting.script import Passage, passages
from phoasr.core.segmenting.search import find_places

LETTERS = 25


def sentences(count, seed):
    random = np.random.default_rng(seed)
    return [[tuple(random.integers(1, LETTERS + 1, 4).tolist()) for _ in range(8)] for _ in range(count)]


def found(said, written, errors, times=None):
    """Each sentence takes 2 s and a pause; the model mishears a share of the letters. Gives each passage's sentence."""
    random = np.random.default_rng(0)
    gains = np.full((len(said), 125, LETTERS + 1), -6, np.float16)
    for frames, sentence in zip(gains, said, strict=True):
        heard = np.where(random.random(32) < errors, random.integers(1, LETTERS + 1, 32), np.ravel(sentence))
        frames[np.arange(32) * 3 + 2] = -2
        frames[np.arange(32) * 3 + 2, heard] = 6
    gains[..., 0] = 0
    speech = np.tile(np.arange(125) < 100, len(said))
    activity, emissions = (
        Activity(np.zeros(len(speech), np.float32), speech),
        Emissions(np.vstack(gains), 0.02, 1 - errors),
    )
    script = [
        Passage(["word"] * 8, [[word] for word in sentence], times and times[number], None, True, True)
        for number, sentence in enumerate(written)
    ]
    places = find_places(script, emissions, activity)
    return {number: int(sum(places[number].span) / 5) for number in believed(script, places, activity, 1 - errors)}


@pytest.mark.parametrize("errors", [0.0, 0.45])
def test_long_stretches_that_text_or_audio_lacks_are_passed_over(errors):
    first, second, third = (sentences(40, seed) for seed in (1, 2, 3))
    said = [*sentences(60, 4), *first, *second, *sentences(100, 5), *third]
    written = [*first, *sentences(300, 6), *second, *third, *sentences(50, 7)]
    places = found(said, written, errors)
    assert len(places) >= 114 and all(written[number] == said[place] for number, place in places.items())


def test_cue_times_that_are_minutes_off_do_not_mislead():
    said = sentences(200, 1)
    assert found(said, said, 0.2, [300 + 3 * number for number in range(200)]) == {n: n for n in range(200)}


@pytest.mark.parametrize("count", [1, 4, 20, 150])
def test_text_of_another_recording_is_never_believed(count):
    assert not any(found(sentences(count, seed), sentences(count, seed + 10), 0.3) for seed in range(3))
    assert len(found(sentences(count, 0), sentences(count, 0), 0.3)) == count


def test_passages_end_with_sentences_but_not_with_titles():
    cues = [{"text": 'Ở TP. Huế có mưa . "Thật ạ?" ' + "la " * 30}, {"text": None}]
    parts = list(passages(cues, "vi", lambda word: [1] * sum(map(str.isalpha, word))))
    assert [" ".join(part.words) for part in parts[:2]] == ["Ở TP. Huế có mưa .", '"Thật ạ?"']
    assert [(len(part.words), part.opens, part.closes) for part in parts[2:]] == [
        (15, True, False),
        (15, False, True),
    ]
