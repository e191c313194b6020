"""The `align` step: a time for every word."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import Any, ClassVar, Self

import pyarrow as pa
from pydantic import Field, model_validator

from phoasr.core.errors import BadRow
from phoasr.core.models.aligners import AlignerKind, Alignment, Span, load_aligner
from phoasr.core.models.aligners.extents import usual_delay
from phoasr.core.rows import COLUMNS, Row, Word, reject
from phoasr.core.text import SPEAKER_CHANGE, expand_words, plain_words
from phoasr.processors.listening import clips_by_language
from phoasr.processors.step import Corpus, Step, reject_or_waive

_SAMPLE, _FEWEST = 40, 8
_BATCH_ROWS = 256
# A wrong transcript mostly scores below this, with any model.
_LOWEST_LIMIT = 0.1


class Align(Step):
    """Give each written word its start and end, and let the audio choose how numbers were read.

    `align_score` says from 0 to 1 how well the text fits the audio, and clips that score badly are set aside.
    """

    name: ClassVar[str] = "align"
    version: ClassVar[int] = 3
    writes: ClassVar[dict[str, pa.DataType]] = {
        "words": COLUMNS["words"],
        "spoken_text": COLUMNS["spoken_text"],
        "align_score": pa.float64(),
        "waived": pa.string(),
    }

    # ctc takes a CTC model, whisper a Whisper, and whisperx a wav2vec2 CTC model and `python`.
    aligner: AlignerKind = "ctc"
    model: str = "facebook/wav2vec2-base-960h"
    # The Python of the environment that has WhisperX.
    python: str | None = None
    # A clip that scores less is set aside. Null fits the limit to each source, and 0 keeps every clip that aligns.
    min_score: float | None = Field(None, ge=0, le=1)
    # Keep the rows of a source's own test split whatever their score.
    keep_test: bool = True

    @model_validator(mode="after")
    def _whisperx_has_python(self) -> Self:
        if self.aligner == "whisperx" and not self.python:
            raise ValueError("the whisperx aligner needs `python`: the Python of an environment that has whisperx")
        return self

    def models(self) -> list[str]:
        return [self.model]

    def fit(self, corpus: Corpus) -> Self:
        """Measure on a sample how late the model marks words and how well it scores this source."""
        rows = corpus.sample(_SAMPLE, 0, with_text=True)
        aligned = [result for _, result in self._align(rows, 0.0) if isinstance(result, Alignment)]
        fitted = {
            "clips": len(aligned),
            "extra_delay": usual_delay([delay for alignment in aligned for delay in alignment.delays]),
            "min_score": _limit([alignment.score for alignment in aligned]),
            "coverage": self._coverage(rows),
        }
        return self.model_copy(update={"fitted": fitted})

    def notes(self) -> list[str]:
        if not self.fitted or not self.fitted["clips"]:
            return []
        notes = []
        if self.min_score is None:
            origin = "the default, since there are too few clips to fit one"
            if self.fitted["clips"] >= _FEWEST:
                origin = f"fitted on {self.fitted['clips']} clips"
            notes.append(f"Clips that score below {self._min_score:g} are set aside ({origin}).")
        if self.fitted["extra_delay"]:
            notes.append(f"Times are corrected by {-self.fitted['extra_delay']:+.2f} s for this model's delay.")
        if (coverage := self.fitted["coverage"]) < 0.99:
            notes.append(f"{self.model} has {coverage:.0%} of the text's letters; the nearest stand in for the others.")
        return notes

    def process(self, rows: list[Row]) -> None:
        for row, result in self._align(rows, self._fit.get("extra_delay", 0.0)):
            if isinstance(result, BadRow):
                reject(row, self.name, str(result))
                continue
            row["words"], row["spoken_text"] = _words(row, result.spans), _spoken_text(row, result.spans)
            row["align_score"] = round(result.score, 4)
            if result.score < self._min_score:
                fault = f"aligns badly (score {result.score:.2f}, limit {self._min_score:g})"
                reject_or_waive(row, self.name, fault, self.keep_test)

    @property
    def _fit(self) -> dict[str, Any]:
        return self.fitted or {}

    @property
    def _min_score(self) -> float:
        return self._fit.get("min_score", _LOWEST_LIMIT) if self.min_score is None else self.min_score

    def _align(self, rows: list[Row], extra_delay: float) -> Iterator[tuple[Row, Alignment | BadRow]]:
        """Each row with its result, except those without a text or a clip, which are rejected."""
        for row in rows:
            if not _written(row):
                reject(row, self.name, "no text")
        rows = [row for row in rows if _written(row)]
        for first in range(0, len(rows), _BATCH_ROWS):
            for language, own, clips in clips_by_language(self.name, rows[first : first + _BATCH_ROWS]):
                readings = [[ways for word, ways in _readings(row) if word != SPEAKER_CHANGE] for row in own]
                aligner = load_aligner(self.aligner, self.model, extra_delay=extra_delay, python=self.python)
                yield from zip(own, aligner.align(clips, readings, language), strict=True)

    def _coverage(self, rows: list[Row]) -> float:
        if self.aligner != "ctc" or not rows:
            return 1.0
        from phoasr.core.models.ctc import load_ctc

        vocabulary = load_ctc(self.model).vocabulary
        return round(fmean(vocabulary.coverage(row["text"], row["language"]) for row in rows), 3)


def _limit(scores: list[float]) -> float:
    """Half of the usual score for a model that hears the source well, and a smaller share the worse it does."""
    return max(_LOWEST_LIMIT, round(median(scores) ** 2 / 2, 2)) if len(scores) >= _FEWEST else _LOWEST_LIMIT


def _written(row: Row) -> list[str]:
    return [word for word in (row["text"] or "").split() if word != SPEAKER_CHANGE]


def _readings(row: Row) -> list[tuple[str, Sequence[str]]]:
    """Each written word with the ways to say it."""
    written = row["text"].split()
    if len(row.get("readings") or ()) == len(written):
        return list(zip(written, row["readings"], strict=True))
    return list(expand_words(row["text"], row["language"]))


def _words(row: Row, spans: list[Span]) -> list[Word]:
    earlier = row["words"] or [{}] * len(spans)
    if len(earlier) != len(spans):
        # The text has changed since those words were timed.
        earlier = [min(earlier, key=lambda old: abs(old["start"] - span.start)) for span in spans]
    return [
        Word(
            word=word,
            start=span.start,
            end=span.end,
            score=span.score and round(span.score, 3),
            speaker=old.get("speaker") or row["speaker"],
        )
        for word, span, old in zip(_written(row), spans, earlier, strict=True)
    ]


def _spoken_text(row: Row, spans: list[Span]) -> str:
    """The text as the audio reads it. Words that are spelled out stay, and so does a spoken form of another origin."""
    language, choices = row["language"], (span.reading for span in spans)
    default, chosen = [], []
    for written, ways in _readings(row):
        choice = 0 if written == SPEAKER_CHANGE else next(choices)
        default.append(ways[0] or written)
        chosen.append(default[-1] if not choice or _spelled_out(row, written, ways) else ways[choice] or written)
    given = row["spoken_text"]
    if given and (chosen == default or plain_words(given, language) != plain_words(" ".join(default), language)):
        return given
    return " ".join(chosen)


def _spelled_out(row: Row, written: str, ways: Sequence[str]) -> bool:
    """Whether a word is a reading of itself, as a loanword is, or is a number that the source wrote in words."""
    word, source, *readings = (
        f" {' '.join(plain_words(text, row['language']))} " for text in (written, row["raw_text"] or "", *ways)
    )
    return bool(word.strip()) and (word in readings or (readings[0] in source and word not in source))
