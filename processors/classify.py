"""The `classify` step: estimates of what a source does not say about its speakers."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa
from pydantic import PositiveInt

from phoasr.core.errors import PhoasrError
from phoasr.core.models.estimators import TRAITS, Estimator, GenderByPitch
from phoasr.core.progress import progress
from phoasr.core.rows import COLUMNS, Row, stable_rank
from phoasr.processors import groups
from phoasr.processors.listening import clips_by_language
from phoasr.processors.step import Corpus, Step

_SPEAKERS_TOGETHER = 32


class Classify(Step):
    """Estimate `gender`, `age`, `region` or `province` where it is missing, and name the column in `estimated`.

    A value that a row has is never changed. All of a speaker's rows get one estimate: the value that the speaker's
    other rows agree on, or else what a few of their clips show. A row with no speaker is judged by its own clip.
    """

    name: ClassVar[str] = "classify"
    writes: ClassVar[dict[str, pa.DataType]] = {trait: COLUMNS[trait] for trait in TRAITS} | {
        "estimated": pa.list_(pa.string())
    }
    reads: ClassVar[tuple[str, ...]] = ("id", "speaker", "language", *TRAITS)

    # One or several classifiers from training/train_classifier.py. Each knows which column it predicts.
    model: str | tuple[str, ...] = ()
    # Unless a classifier predicts gender, judge it by the median pitch, and leave it null where that is unclear.
    gender_by_pitch: bool = True
    speaker_clips: PositiveInt = 8

    def models(self) -> list[str]:
        return [self.model] if isinstance(self.model, str) else list(self.model)

    def fit(self, corpus: Corpus) -> Self:
        """For each column, the estimate for each speaker who lacks it in some row."""
        fitted = {estimator.trait: self._by_speaker(estimator, corpus) for estimator in self._estimators()}
        return self.model_copy(update={"fitted": fitted})

    def notes(self) -> list[str]:
        traits = " or ".join(self.fitted or ())
        return [f"A missing {traits} was estimated from the voice; `estimated` says in which rows."] * bool(traits)

    def process(self, rows: list[Row]) -> None:
        for estimator in self._estimators():
            trait, by_speaker = estimator.trait, (self.fitted or {}).get(estimator.trait, {})
            alone = []
            for row in rows:
                if row[trait] is None and row["speaker"] is not None and str(row["speaker"]) in by_speaker:
                    _fill(row, trait, by_speaker[str(row["speaker"])])
                elif row[trait] is None:
                    alone.append(row)
            for row, observation in self._observed(estimator, alone):
                _fill(row, trait, estimator.decide([observation]))

    def _estimators(self) -> list[Estimator]:
        estimators: list[Estimator] = []
        if self.models():
            from phoasr.core.models.classifiers import load_classifier

            estimators += map(load_classifier, self.models())
        traits = [estimator.trait for estimator in estimators]
        if len(set(traits)) < len(traits):
            raise PhoasrError(f"The models in classify.model predict {', '.join(traits)}. Keep one for each column.")
        return [*estimators, GenderByPitch()] if self.gender_by_pitch and "gender" not in traits else estimators

    def _by_speaker(self, estimator: Estimator, corpus: Corpus) -> dict[str, str | None]:
        lacking, stated = defaultdict(list), defaultdict(set)
        columns = (groups.strings(corpus.table, name).to_pylist() for name in ("id", "speaker", estimator.trait))
        for id, speaker, value in zip(*columns, strict=True):
            if speaker is not None and value is None:
                lacking[speaker].append(id)
            elif speaker is not None:
                stated[speaker].add(value)
        found = {speaker: min(stated[speaker]) for speaker in lacking if len(stated[speaker]) == 1}
        unknown = [speaker for speaker in lacking if speaker not in found]
        for start in progress(range(0, len(unknown), _SPEAKERS_TOGETHER), estimator.trait, unit="batches"):
            some = (lacking[speaker] for speaker in unknown[start : start + _SPEAKERS_TOGETHER])
            ids = [id for own in some for id in heapq.nsmallest(self.speaker_clips, own, lambda id: stable_rank(0, id))]
            heard = defaultdict(list)
            for row, observation in self._observed(estimator, [dict(row) for row in corpus.fetch(ids)]):
                heard[str(row["speaker"])].append(observation)
            found |= {speaker: estimator.decide(observations) for speaker, observations in heard.items()}
        return found

    def _observed(self, estimator: Estimator, rows: list[Row]) -> Iterator[tuple[Row, np.ndarray]]:
        for _, own, clips in clips_by_language(self.name, rows):
            yield from zip(own, estimator.observe(clips), strict=True)


def _fill(row: Row, trait: str, value: str | None) -> None:
    # A child's pitch says nothing of gender.
    if value is not None and not (trait == "gender" and row["age"] == "child"):
        row[trait], row["estimated"] = value, [*(row["estimated"] or ()), trait]
