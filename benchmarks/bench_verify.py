"""What `verify` keeps of good clips, and lets through of bad ones, with the `light` recipe's model."""

import random
from itertools import compress
from statistics import fmean

from benchmarks.clips import cleaned, common_voice, fleurs
from benchmarks.harness import show
from phoasr.core.judging.decoys import spoil
from phoasr.core.rows import Row
from phoasr.core.text import spoken_words
from phoasr.processors.step import Corpus
from phoasr.processors.verify import Verify

MOST_PASSED = {"replaced": 2, "dropped": 2, "added": 2, "tone": 15}


def passes(step: Verify, rows: list[Row]) -> list[bool]:
    return [row["rejected"] is None for row in step.run([dict(row) for row in rows])]


def show_share(label: str, passed: list[bool], **target: float | None) -> None:
    show(f"{label}, of {len(passed)}", 100 * fmean(passed), "%", **target)


def fitted(rows: list[Row]) -> Verify:
    step = Verify(keep_test=False).fit(Corpus.of(rows))
    print(*step.notes())
    return step


def measure_decoys(label: str, step: Verify, kept: list[Row], targets: bool = True, each: int = 1) -> None:
    """Decoys of clips that were kept, made with another seed than the calibration's and judged in full."""
    rng = random.Random(2027)
    texts = [spoken_words(row["text"], "vi") for row in kept]
    vocabulary = [word for words in texts for word in words]
    decoys = [
        row | {"kind": kind, "text": " ".join(spoiled)}
        for row, words in zip(kept, texts, strict=True)
        for kind in list(MOST_PASSED) * each
        if (spoiled := spoil(words, kind, vocabulary, "vi", rng))
    ]
    passed = passes(step, decoys)
    for kind, most in MOST_PASSED.items():
        own = list(compress(passed, (row["kind"] == kind for row in decoys)))
        show_share(f"{label}: passed with a fault ({kind})", own, at_most=most if targets else None)


def measure_common_voice() -> None:
    rows = cleaned(common_voice("validated"))
    step = fitted(rows)
    passed = passes(step, rows)
    show_share("Common Voice: validated clips kept", passed, at_least=75)
    voted_down = passes(step, cleaned(common_voice("invalidated")))
    show_share("Common Voice: voted-down clips passed", voted_down, at_most=25)
    measure_decoys("Common Voice", step, list(compress(rows, passed))[:250])


def measure_fleurs() -> None:
    rows = cleaned(fleurs())
    step = fitted(rows)
    show_share("FLEURS: kept", passed := passes(step, rows), at_least=60)
    measure_decoys("FLEURS", step, list(compress(rows, passed)), each=2)


def measure_telephone() -> None:
    rows = cleaned(common_voice("validated", 150), telephone=True)
    step = fitted(rows)
    show_share("By telephone: validated clips kept", passed := passes(step, rows))
    show_share("By telephone: voted-down clips passed", passes(step, cleaned(common_voice("invalidated", 80), True)))
    measure_decoys("By telephone", step, list(compress(rows, passed)), targets=False)


def main() -> None:
    measure_common_voice()
    measure_fleurs()
    measure_telephone()
