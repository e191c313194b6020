"""Long recordings spliced from real clips, with faulty captions, and a judge of the clips cut from them."""

import random
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import pysubs2

from benchmarks.clips import common_voice_table, fleurs
from benchmarks.harness import DATA
from phoasr.core import audio
from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.segmenting.activity import without_short_runs
from phoasr.core.text import comparable_words


@dataclass(frozen=True)
class Utterance:
    """A source clip: where it lies in the splice, what it says, and what its cue says."""

    start: float
    end: float
    text: str
    caption: str


def source_clips(language: str) -> list[tuple[Path, str]]:
    clips = [(row["file"], row["sentence"]) for row in common_voice_table(language)]
    if language == "vi":
        return clips + fleurs()
    clips += [(lab.with_suffix(".flac"), lab.read_text().strip()) for lab in sorted(DATA.glob("librispeech/*/*.lab"))]
    lines = [line.split("|") for line in (DATA / "ljspeech" / "metadata.csv").read_text("utf-8").splitlines()]
    return clips + [(DATA / "ljspeech" / "wavs" / f"{line[0]}.wav", line[2]) for line in lines]


@dataclass(frozen=True)
class Splice:
    language: str
    samples: Samples
    utterances: list[Utterance]

    @classmethod
    def of(cls, language: str, minutes: float, seed: int) -> "Splice":
        """Clips at their own levels, 0.1 to 0.8 s apart. A tenth of the cues, at random, have another clip's text."""
        choice = random.Random(seed)
        clips = source_clips(language)
        choice.shuffle(clips)
        parts, utterances, time = [], [], 0.0
        for path, text in cycle(clips):
            if time > minutes * 60:
                break
            samples, gap = audio.load(path), np.zeros(round(choice.uniform(0.1, 0.8) * SAMPLE_RATE), np.float32)
            # A clip that comes round again is a little quieter, or it would be set aside as a duplicate.
            samples = samples * np.float32(0.9 ** (len(utterances) // len(clips)))
            caption = choice.choice(clips)[1] if choice.random() < 0.1 else text
            utterances.append(Utterance(time, time + len(samples) / SAMPLE_RATE, text, caption))
            parts += [samples, gap]
            time += (len(samples) + len(gap)) / SAMPLE_RATE
        return cls(language, np.concatenate(parts), utterances)

    def save(self, folder: Path) -> Path:
        """A source: the audio, and captions in which each cue is early or late by its own amount, up to 3 s."""
        folder.mkdir()
        (folder / "talk.flac").write_bytes(audio.encode_flac(self.samples))
        choice, captions = random.Random(0), pysubs2.SSAFile()
        for one in self.utterances:
            shift = max(-one.start, choice.uniform(-3, 3))
            start, end = (round(1000 * (time + shift)) for time in (one.start, one.end))
            captions.append(pysubs2.SSAEvent(start, end, text=one.caption))
        captions.save(folder / f"talk.{self.language}.srt")
        return folder

    def judge(self, clips: list[dict]) -> tuple[float, list[dict]]:
        """The share of the rightly captioned seconds that right clips recover, and the clips that are not right.

        A right clip has the words of the utterances that it overlaps, and no edge where speech is loud on both sides.
        A clip that holds part of an utterance must have the words of about that part.
        """
        levels = audio.window_levels(self.samples)
        said = [comparable_words(one.text, self.language) for one in self.utterances]
        loud = [_loud_times(levels, one) for one in self.utterances]
        good = [(one.end - one.start) * (one.caption == one.text) for one in self.utterances]
        recovered, wrong = 0.0, []
        for clip in clips:
            start, end = clip["offset"], clip["offset"] + clip["duration"]
            near = [number for number, times in enumerate(loud) if times[0] < end and times[-1] > start]
            shares = {n: ((start <= loud[n]) & (loud[n] < end)).mean() for n in near}
            parts = [(said[n], (loud[n] < start).mean(), shares[n]) for n in near if shares[n] * len(loud[n]) > 7]
            is_cut = any(_is_mid_word(loud[n], edge) for n in near for edge in (start, end))
            if not is_cut and _are_said(comparable_words(clip["raw_text"], self.language), parts):
                recovered += sum(shares[n] * good[n] for n in near)
            else:
                wrong.append(clip)
        return recovered / sum(good), wrong


def _loud_times(levels: Samples, utterance: Utterance) -> np.ndarray:
    """The middle of each 20 ms of an utterance that is within 20 dB of its loud parts."""
    first = round(utterance.start / 0.02)
    own = levels[first : round(utterance.end / 0.02)]
    floor, peak = np.quantile(own[own > -100], [0.05, 0.97])
    is_loud = own > max(peak - 20, (floor + peak) / 2)
    return (first + 0.5 + np.flatnonzero(without_short_runs(is_loud, 4))) * 0.02


def _is_mid_word(loud: np.ndarray, edge: float) -> bool:
    return (abs(loud - edge) < 0.04).sum() >= 4


def _are_said(words: list[str], parts: list[tuple[list[str], float, float]]) -> bool:
    """Whether `words` are the parts'. Each is an utterance's words, and the shares of it before and in the clip."""
    if not parts:
        return not words
    (said, before, share), *rest = parts
    slack = 0.1 * len(said) + 1
    firsts = [first for first in range(len(said)) if abs(first - before * len(said)) <= (slack if before else 0)]
    after = 1 - before - share
    stops = [
        stop
        for stop in range(len(said) + 1)
        if abs(stop - (1 - after) * len(said)) <= (slack if after > 1e-6 else 0.01)
    ]
    return any(
        first < stop and words[: stop - first] == said[first:stop] and _are_said(words[stop - first :], rest)
        for first in firsts
        for stop in stops
    )
