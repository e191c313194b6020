"""Core-seconds for an hour of audio in each step of `light`, once its models are loaded and it is fitted."""

import time

from benchmarks.harness import DATA, show
from phoasr.core.rows import Row
from phoasr.core.text import plain_words
from phoasr.dataset_builders import open_source
from phoasr.processors import Corpus, Step
from phoasr.recipes import load_recipe

CLIPS = 128


def main() -> None:
    steps = load_recipe("light").steps(None)
    rows = [row | {"split": None} for row in open_source(DATA / "commonvoice-vi", split="test").rows()]
    measure(steps["clean"], rows)
    rows = Corpus.of(rows).sample(3 * CLIPS, seed=0)
    for row in rows:
        # So that `punctuate` has work on every clip.
        row["text"] = " ".join(plain_words(row["text"], "vi"))
    to_fit, labelled, unlabelled = rows[:CLIPS], rows[CLIPS : 2 * CLIPS], rows[2 * CLIPS :]
    measure(fitted(steps["transcribe"], without_text(to_fit)), without_text(unlabelled))
    # All fits come first and the steps follow each other, as in a build, where they share Whisper's encoder.
    for step in [fitted(steps[name], to_fit) for name in ("verify", "punctuate", "expand", "align")]:
        measure(step, labelled)
        for row in labelled:
            row["rejected"] = None


def without_text(rows: list[Row]) -> list[Row]:
    return [row | {"text": None} for row in rows]


def fitted(step: Step, rows: list[Row]) -> Step:
    step = step.fit(Corpus.of(rows))
    step.run([dict(rows[0])])
    return step


def measure(step: Step, rows: list[Row]) -> None:
    start = time.process_time()
    step.run(rows)
    hours = sum(row["duration"] for row in rows) / 3600
    show(f"{step.name}, {len(rows)} clips", (time.process_time() - start) / hours, "core-s an hour")
