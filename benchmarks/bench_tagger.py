"""Trains the punctuation tagger (about ten minutes on one core), and compares it with punctuation from the audio."""

import os
import tempfile

from benchmarks.bench_punctuate import measure
from benchmarks.harness import DATA
from phoasr.processors.punctuate import Punctuate
from phoasr.training.train_punctuation import train_punctuation

_TRAINING = {"batch_size": 12, "max_steps": 300, "learning_rate": 1e-4, "validate_every": 100, "validation_rows": 100}


def main() -> None:
    """PHOASR_TAGGER names a folder in which to keep the tagger, so that it is trained once."""
    with tempfile.TemporaryDirectory() as scratch:
        out = os.environ.get("PHOASR_TAGGER", scratch)
        train_punctuation(
            model="FacebookAI/xlm-roberta-base",
            dataset=str(DATA / "text"),
            text_license="cc-by-sa-4.0",
            out=out,
            test_rows=0,
            **_TRAINING,
        )
        measure("by the tagger", Punctuate(model=out))
    measure("from the audio", Punctuate())
