"""Long recordings and calls, put together from real clips."""

import csv
from dataclasses import dataclass

import numpy as np
import soundfile

from phoasr.core import audio
from phoasr.core.rows import new_row

RATE = audio.SAMPLE_RATE


@dataclass(frozen=True)
class Said:
    """Where a clip lies in a recording, and its text."""

    start: float
    end: float
    text: str


def english(speech, count):
    """LJSpeech's shortest clips, which have no silence at their ends."""
    lines = [line.split("|") for line in (speech / "ljspeech" / "metadata.csv").read_text().splitlines()]
    shortest = sorted(lines, key=lambda line: len(line[2]))[:count]
    return [(audio.load(speech / "ljspeech" / "wavs" / f"{line[0]}.wav"), line[2]) for line in shortest]


def vietnamese(speech, count):
    with (speech / "commonvoice-vi" / "test.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[-20 * count :: 20]
    return [(audio.load(speech / "commonvoice-vi" / "clips" / row["path"]), row["sentence"]) for row in rows]


def in_turn(clips, gap=0.7, sides=1):
    """Samples shaped (frames, sides) with the clips on each side in turn; a negative gap overlaps them."""
    starts = np.cumsum([RATE // 2, *(len(samples) + round(gap * RATE) for samples, _ in clips)])
    recording = np.zeros((starts[-1] + 2 * RATE, sides), np.float32)
    for number, (samples, _) in enumerate(clips):
        recording[starts[number] : starts[number] + len(samples), number % sides] = 0.5 * samples / abs(samples).max()
    said = [
        Said(start / RATE, (start + len(clip)) / RATE, text) for start, (clip, text) in zip(starts, clips, strict=False)
    ]
    return recording, said


def recording_row(path, samples, rate=RATE, subtype=None, **columns):
    soundfile.write(path, audio.resample(samples, RATE, rate), rate, subtype)
    return new_row(**{"id": "talk", "language": "en", "audio": {"bytes": None, "path": str(path)}} | columns)


def said_in(clip, said):
    """What a clip overlaps by more than its margins."""
    start, end = clip["offset"], clip["offset"] + clip["duration"]
    return [one for one in said if min(end, one.end) - max(start, one.start) > 0.3]
