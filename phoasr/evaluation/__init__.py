"""Scores transcripts against references, and models on datasets. docs/scoring.md describes the result."""

import os
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.core.metrics import COLLAR
from phoasr.evaluation.matching import match
from phoasr.evaluation.summary import WORST_ROWS, Result, Scoring
from phoasr.evaluation.transcripts import Rows, read_transcripts


def score(
    references: Rows,
    hypotheses: Rows,
    *,
    compare: Rows | None = None,
    language: str | None = None,
    collar: float = COLLAR,
    worst: int = WORST_ROWS,
) -> Result:
    """Score hypotheses against references. Each is a file of JSON lines or SegLST, or its rows.

    `compare` is a second system's hypotheses, for a paired test. `language` overrides the references' own.
    """
    scoring = Scoring(language, collar, worst)
    said = read_transcripts(references, _name(references, "the references"))
    systems = [(_name(hypotheses, "the hypotheses"), hypotheses)]
    if compare is not None:
        systems.append((_name(compare, "the second hypotheses"), compare))
    return scoring.summarise([(name, match(said, read_transcripts(rows, name))) for name, rows in systems])


def evaluate(
    model: str | os.PathLike[str],
    dataset: str | os.PathLike[str],
    *,
    compare: str | os.PathLike[str] | None = None,
    language: str | None = None,
    collar: float = COLLAR,
    worst: int = WORST_ROWS,
    out: str | os.PathLike[str] | None = None,
    **source_options: Any,
) -> Result:
    """Score a Whisper or CTC model on a build, a Hub dataset or any other source: its test split, or else all rows.

    `compare` is a second model, for a paired test. `out` is a new file for the first model's hypotheses.
    `source_options` are those of `open_source`, such as `split`, `config` and `limit`.
    """
    from phoasr.evaluation.running import Test

    scoring = Scoring(language, collar, worst)
    if out is not None and Path(out).exists():
        raise PhoasrError(f"{out} exists. Name a new file for the hypotheses.")
    models = [os.fspath(name) for name in (model, compare) if name is not None]
    test = Test.open(os.fspath(dataset), models, language, source_options)
    runs = [test.run(name) for name in models]
    if out is not None:
        runs[0].save(Path(out))
    result = scoring.summarise([(name, run.matching) for name, run in zip(models, runs, strict=True)])
    return result | {"dataset": os.fspath(dataset), "split": test.source.options.split, "set_aside": runs[0].set_aside}


def _name(rows: Rows, otherwise: str) -> str:
    return os.fspath(rows) if isinstance(rows, str | os.PathLike) else otherwise
