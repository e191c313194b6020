"""Does filtering help a model? whisper-tiny, tuned on spoiled transcripts: all of them, or those that a judge keeps."""

import random
import tempfile
from pathlib import Path

from benchmarks import tuning
from benchmarks.harness import show
from benchmarks.tuning import TINY
from phoasr.core.judging.decoys import KINDS, spoil
from phoasr.core.metrics import interval, paired_test, ratio
from phoasr.core.rows import Row
from phoasr.core.text import plain_words
from phoasr.processors.step import Corpus
from phoasr.processors.verify import Verify
from phoasr.training.train_whisper import train_whisper

ROWS = 480
STEPS = 30
SPOILED_SHARE = 0.3
_ROWS_HEARD_TOGETHER = 128


def spoil_some(rows: list[Row], rng: random.Random) -> None:
    """Each fault is as likely: a word replaced, dropped or added, a wrong tone, a cut end, or another clip's text."""
    texts = [row["text"] for row in rows]
    vocabulary = [word for text in texts for word in plain_words(text, "vi")]
    for row in rng.sample(rows, round(SPOILED_SHARE * len(rows))):
        said = words = row["text"].split()
        while not words or plain_words(" ".join(words), "vi") == plain_words(" ".join(said), "vi"):
            kind = rng.choice([*KINDS, "other"])
            words = rng.choice(texts).split() if kind == "other" else spoil(said, kind, vocabulary, "vi", rng)
        row |= {"text": " ".join(words), "spoiled": True}


def kept_by_judges(rows: list[Row]) -> dict[str, list[Row]]:
    corpus = Corpus.of(rows)
    judges = {"the default judge": Verify().fit(corpus), "the 5% rule": Verify(judge="wer").fit(corpus)}
    kept: dict[str, list[Row]] = {name: [] for name in judges}
    # In turn on the same few rows, so that the judges share the encoder's work.
    for start in range(0, len(rows), _ROWS_HEARD_TOGETHER):
        for name, judge in judges.items():
            judged = judge.run([row.copy() for row in rows[start : start + _ROWS_HEARD_TOGETHER]])
            kept[name] += [row for row in judged if not row["rejected"]]
    return kept


def compare(choices: dict[str, list[Row]], unseen: list[Row], folder: Path) -> None:
    """Every run has the same number of steps. Differences are from the first choice."""
    errors = []
    for number, (name, rows) in enumerate(choices.items()):
        train_whisper(model=TINY, max_steps=STEPS, **tuning.run_settings(rows, folder / str(number)))
        errors.append(tuning.errors(folder / str(number), unseen))
        low, high = interval(errors[-1])
        spoiled = sum("spoiled" in row for row in rows)
        show(
            f"N-WER, {name}: {len(rows)} rows, {spoiled} spoiled ({low:.1%} to {high:.1%})",
            100 * ratio(errors[-1]),
            "%",
        )
        if number:
            test = paired_test(errors[-1], errors[0])
            show(f"  difference ({100 * test.low:+.1f} to {100 * test.high:+.1f})", 100 * test.difference, "points")


def main() -> None:
    rows, unseen = tuning.common_voice(ROWS)[0], tuning.common_voice()[1]
    spoil_some(rows, random.Random(0))
    with tempfile.TemporaryDirectory() as folder:
        compare({"no filter": rows} | kept_by_judges(rows), unseen, Path(folder))
