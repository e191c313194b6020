"""How much of FLEURS's case and punctuation comes back after it is stripped."""

import re

from benchmarks.clips import cleaned, fleurs
from benchmarks.harness import show
from phoasr.core.metrics import o_wer
from phoasr.processors.punctuate import Punctuate


def stripped(text: str) -> str:
    """Lower case, with no marks around words. Those inside a word, as in `3,5`, belong to it."""
    return " ".join(filter(None, (re.sub(r"^\W+|[^\w%]+$", "", word) for word in text.lower().split())))


def measure(label: str, step: Punctuate, at_most: float | None = None) -> None:
    rows = cleaned(fleurs())
    originals = [row["text"] for row in rows]
    bare = [stripped(text) for text in originals]
    restored = step.run([row | {"text": text} for row, text in zip(rows, bare, strict=True)])
    before, after = o_wer(originals, bare), o_wer(originals, [row["text"] for row in restored])
    show("O-WER left stripped", 100 * before, "%")
    show(f"O-WER restored {label}", 100 * after, "%")
    show(f"O-WER restored {label}, against left stripped", after / before, "x", at_most=at_most)


def main() -> None:
    measure("from the audio", Punctuate(), at_most=0.5)
