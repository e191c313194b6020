"""How right each aligner's word times are, on clips that its constants were not tuned on.

Tuning used the first, third, fifth... LJSpeech clips, and the Common Voice speakers whose id starts with an even digit.
"""

import difflib
import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks.clips import common_voice_table, marked_ljspeech
from benchmarks.harness import PEER_PYTHON, show
from phoasr.core import audio
from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.rows import Row, new_row
from phoasr.core.segmenting.activity import without_short_runs
from phoasr.core.text import plain_words
from phoasr.processors import Align, Corpus

STEPS = {
    "ctc": Align(),
    "whisper": Align(aligner="whisper", model="openai/whisper-small"),
    "whisperx": Align(aligner="whisperx", python=str(PEER_PYTHON)),
}
WINDOW = round(0.02 * SAMPLE_RATE)


def clip_row(samples: Samples, text: str, language: str, **truth: object) -> Row:
    return new_row(audio={"bytes": audio.encode_flac(samples), "path": None}, text=text, language=language, **truth)


def aligned(step: Align, rows: list[Row]) -> list[Row]:
    return step.fit(Corpus.of(rows)).run([dict(row) for row in rows])


def ljspeech() -> list[Row]:
    return [clip_row(samples, text, "en", marked=marked) for samples, text, marked in marked_ljspeech()[1::2]]


def boundary_errors(row: Row) -> list[float]:
    """At the start and end of each word that MFA spells alike, in seconds."""
    ours = [" ".join(plain_words(word["word"], "en")) for word in row["words"]]
    blocks = difflib.SequenceMatcher(None, ours, [word for *_, word in row["marked"]]).get_matching_blocks()
    pairs = [(row["words"][a + step], row["marked"][b + step]) for a, b, size in blocks for step in range(size)]
    return [abs(word[edge] - float(marked[at])) for word, marked in pairs for at, edge in enumerate(("start", "end"))]


def common_voice() -> list[tuple[Samples, str]]:
    """Levelled clips, up to 12 of each speaker."""
    taken, clips = Counter(), []
    for line in common_voice_table(name="test"):
        taken[line["client_id"]] += 1
        if int(line["client_id"][0], 16) % 2 and taken[line["client_id"]] <= 12:
            samples = audio.load(line["file"])
            clips.append((audio.apply_gain(samples, -23 - audio.speech_level(samples)), line["sentence"]))
    return clips


def sound_edges(samples: Samples, decibels: float) -> np.ndarray:
    """The first and last sample of the stretches of 80 ms or more within `decibels` of the peak."""
    levels = audio.window_levels(samples)
    loud = np.flatnonzero(without_short_runs(levels > levels.max() - decibels, 4))
    return np.array([loud[0], loud[-1] + 1] if len(loud) else [0, len(levels)]) * WINDOW


def has_clear_edges(samples: Samples) -> bool:
    """Whether the level alone says where speech starts and ends, which a click or a breath would spoil."""
    return bool(np.abs(sound_edges(samples, 15) - sound_edges(samples, 30)).max() <= 7 * WINDOW)


def splices(clips: list[tuple[Samples, str]], count: int) -> list[Row]:
    """Four clips each, trimmed at 20, 25 or 30 dB, and joined directly or by 0.3 s of silence or faint noise."""
    choice, rows = random.Random(0), []
    for number in range(count):
        decibels, join = (20, 25, 30)[number % 3], number // 3 % 4
        gap = np.random.default_rng(number).normal(0, 1e-3 * (join == 3), 4800 * (join >= 2)).astype(np.float32)
        parts, words, joins = [], [], []
        for samples, text in choice.sample(clips, 4):
            if parts:
                end = sum(map(len, parts))
                joins.append((len(words), end / SAMPLE_RATE, (end + len(gap)) / SAMPLE_RATE))
                parts.append(gap)
            parts.append(samples[slice(*sound_edges(samples, decibels))])
            words += text.split()
        rows.append(clip_row(np.concatenate(parts), " ".join(words), "vi", joins=joins))
    return rows


def splice_errors(rows: list[Row]) -> np.ndarray:
    """For each join, how late the word before it ends and the word after it starts."""
    return np.array(
        [
            (row["words"][word - 1]["end"] - end, row["words"][word]["start"] - start) if row["words"] else (9, -9)
            for row in rows
            for word, end, start in row["joins"]
        ]
    ).round(3)


def show_rejections(clips: list[tuple[Samples, str]]) -> None:
    good = [clip_row(samples, text, "vi") for samples, text in clips]
    wrong = [row | {"text": good[index - 1]["text"]} for index, row in enumerate(good)]
    step = STEPS["ctc"].fit(Corpus.of(good))
    for label, rows in (("their own text", good), ("another clip's text", wrong)):
        share = np.mean([row["rejected"] is not None for row in step.run(rows)])
        show(f"ctc: set aside of {len(rows)} Vietnamese clips with {label}", 100 * share, "%")


def main(names: Sequence[str] = tuple(STEPS), recordings: int = 48) -> None:
    english, clips = ljspeech(), common_voice()
    clear, rough = (
        splices([clip for clip in clips if has_clear_edges(clip[0])], recordings),
        splices(clips, recordings // 2),
    )
    for name in names:
        step, ours = STEPS[name], name == "ctc"
        errors = [error for row in aligned(step, english) for error in boundary_errors(row)]
        show(
            f"{name}: mean error of {len(errors)} boundaries, LJSpeech",
            1000 * np.mean(errors),
            "ms",
            at_most=30 if ours else None,
        )
        late = splice_errors(aligned(step, clear))
        found = (np.abs(late) <= 0.1).all(1)
        show(
            f"{name}: both words within 100 ms of {len(late)} Vietnamese splices",
            100 * found.mean(),
            "%",
            at_least=90 if ours else None,
        )
        # Where trimming may leave a click or a breath, the words rightly stop short of the join.
        late = splice_errors(aligned(step, rough))
        found = (late[:, 0] <= 0.1) & (late[:, 1] >= -0.1)
        show(f"{name}: no word 100 ms across {len(late)} splices of any clips", 100 * found.mean(), "%")
    if "ctc" in names:
        show_rejections(clips[::2])
