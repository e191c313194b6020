"""What `verify` keeps of good clips, and lets through of bad ones, with the `light` recipe's model."""

import random
from statistics import fmean

from benchmarks.clips import cleaned, common_voice, fleurs
from benchmarks.harness import show
from phoasr.core.judging.decoys import spoil
from phoasr.core.rows import Row
from phoasr.core.text import spoken_words
from phoasr.processors.step import Corpus
from phoasr.processors.verify import Verify

MOST_PASSED = {"replaced": 2, "dropped": 2, "added": 2, "tone": 15}


def passing(step: Verify, rows: list[Row]) -> list[Row]:
    return [row for row in step.run([dict(row) for row in rows]) if row["rejected"] is None]


def measure(label: str, rows: list[Row], least_kept: float | None, decoys_a_clip: int = 1) -> Verify:
    """Decoys are made with another seed than the calibration's, from the clips that were kept, and judged in full."""
    step = Verify(keep_test=False).fit(Corpus.of(rows))
    print(*step.notes())
    kept = passing(step, rows)
    show(f"{label}: kept, of {len(rows)}", 100 * len(kept) / len(rows), "%", at_least=least_kept)
    rng = random.Random(2027)
    texts = [spoken_words(row["text"], "vi") for row in kept]
    vocabulary = [word for words in texts for word in words]
    decoys = [
        row | {"kind": kind, "text": " ".join(spoiled)}
        for row, words in zip(kept, texts, strict=True)
        for kind in list(MOST_PASSED) * decoys_a_clip
        if (spoiled := spoil(words, kind, vocabulary, "vi", rng))
    ]
    judged = step.run(decoys)
    for kind, most in MOST_PASSED.items():
        passed = [row["rejected"] is None for row in judged if row["kind"] == kind]
        target = most if least_kept else None
        show(f"{label}: passed with a fault ({kind}), of {len(passed)}", 100 * fmean(passed), "%", at_most=target)
    return step


def main(count: int = 500) -> None:
    for label, telephone, clips in (("Common Voice", False, count), ("Common Voice by telephone", True, count // 3)):
        step = measure(label, cleaned(common_voice("validated", clips), telephone), None if telephone else 75)
        bad = cleaned(common_voice("invalidated", clips // 2), telephone)
        share = 100 * len(passing(step, bad)) / len(bad)
        show(f"{label}: passed though voted down, of {len(bad)}", share, "%", at_most=None if telephone else 25)
    measure("FLEURS", cleaned(fleurs()), 60, decoys_a_clip=2)
