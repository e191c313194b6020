import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders.conversations.placing import place
from phoasr.dataset_builders.conversations.rttm import Stretch, read_rttm, rttm_text
from phoasr.dataset_builders.conversations.settings import MixSettings
from phoasr.dataset_builders.conversations.timing import Timing, measure_gaps, shipped_timing


def recording(gap_of, turns=60, seed=0):
    """Two speakers, with turns of 1 or 8 s, and before each the gap that `gap_of(speaker, length, rng)` gives."""
    rng, stretches, speaker, end = random.Random(seed), [], "A", 0.0
    for _ in range(turns):
        speaker, length = "AB"[speaker == "A"], rng.choice([1, 8])
        start = max(0, end + gap_of(speaker, length, rng))
        stretches.append(Stretch(start, end := start + length, speaker))
    return stretches


def simulated(timing, count=150, **settings):
    recordings = []
    for number in range(count):
        rng = np.random.default_rng(number)
        speakers = ["ABC"[index] for index in np.cumsum((rng.random(20) > timing.stay) * rng.integers(1, 3, 20)) % 3]
        lengths = rng.integers(100, 500, 20).tolist()
        starts = place(speakers, lengths, timing, MixSettings(**settings), rng)
        recordings.append(
            [Stretch(s / 50, (s + n) / 50, who) for s, n, who in zip(starts, lengths, speakers, strict=True)]
        )
    return recordings


def seconds(recordings):
    return [np.array([gap.seconds for gap in kind]) for kind in measure_gaps(recordings)]


def test_the_shipped_timing_is_the_fit_of_the_real_files_and_simulated_gaps_match_them(speech):
    real = read_rttm([speech / "rttm"])
    assert Timing.fit(real, shipped_timing().credit) == shipped_timing()
    for fitted, drawn in zip(seconds(real), seconds(simulated(shipped_timing())), strict=True):
        assert ks_2samp(fitted, drawn).statistic < 0.1
        assert np.mean(drawn < 0) == pytest.approx(np.mean(fitted < 0), abs=0.05)


def test_each_speaker_keeps_a_base_of_their_own():
    real = [recording(lambda who, _, rng: rng.gauss(0.2 if who == "A" else 2, 0.05), seed=seed) for seed in range(5)]
    gaps = Timing.fit(real).change
    drawn = np.array([gaps.draw([3] * 30, np.random.default_rng(seed), False) for seed in range(60)])
    assert 0.3 < np.mean(np.median(drawn, axis=1) < 1) < 0.7
    assert np.median(drawn.std(axis=1)) < 0.7 * drawn.std()


def test_gaps_follow_the_length_of_their_turn_only_when_asked():
    gaps = Timing.fit([recording(lambda _, length, rng: rng.gauss(length / 4, 0.05), turns=400)]).change
    for by_length, difference in [(True, 1.5), (False, 0)]:
        short, long = (gaps.draw([length] * 400, np.random.default_rng(0), by_length) for length in (1, 8))
        assert long.mean() - short.mean() == pytest.approx(difference, abs=0.4)


def test_pauses_and_overlaps_can_be_limited():
    same, change = seconds(simulated(shipped_timing(), 30, max_pause=1, max_overlap=0))
    assert min(change) == 0 and max(*same, *change) == pytest.approx(1)


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(1, 1500)), min_size=1, max_size=30), st.integers(0, 99))
def test_turns_start_in_order_and_nobody_overlaps_themselves(turns, seed):
    speakers, lengths = zip(*turns, strict=True)
    starts = place(speakers, lengths, shipped_timing(), MixSettings(by_length=seed % 2), np.random.default_rng(seed))
    assert starts == sorted(set(starts)) and len(starts) == len(turns)
    finished = {}
    for speaker, start, length in zip(speakers, starts, lengths, strict=True):
        assert start > finished.get(speaker, -1)
        finished[speaker] = start + length


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: ("Talks of May\n\n;; comment\n" + text).replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace(" ", "\t").replace("SPEAKER", "Speaker").replace(".", ",").encode(),
        lambda text: "".join(reversed(text.splitlines(keepends=True))).encode(),
        lambda text: ("SPKR-INFO t 1 <NA> <NA> <NA> unknown A <NA> <NA>\n" + text).encode(),
    ],
)
def test_rttm_is_read_as_people_save_it(tmp_path, saved):
    stretches = [Stretch(0.5, 2.0, "A"), Stretch(1.75, 3.0, "B")]
    (tmp_path / "talk.RTTM").write_bytes(saved(rttm_text("t", stretches)))
    assert read_rttm([tmp_path]) == [stretches]


def test_rttm_that_cannot_be_used_says_why(tmp_path, capsys):
    file = tmp_path / "talk.rttm"
    with pytest.raises(PhoasrError, match=r"no \.rttm files"):
        read_rttm([tmp_path])
    file.write_text("SPEAKER,t,1,0.5,2,<NA>,<NA>,A\n")
    with pytest.raises(PhoasrError, match="spaces between the fields"):
        read_rttm([file])
    file.write_text("SPEAKER t 1 0.5 2 <NA> <NA> A\nSPEAKER t 1 nan 2 <NA> <NA> A\nSPEAKER t 1\n")
    with pytest.raises(PhoasrError, match="0 changes of speaker"):
        Timing.fit(read_rttm([file]))
    assert "2 lines lack a time or a speaker" in capsys.readouterr().err
