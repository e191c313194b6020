"""Runs a model over a dataset's rows, and keeps only their text."""

import json
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.core.progress import note
from phoasr.core.rows import Row, reason_kind
from phoasr.dataset_builders import Source, open_source
from phoasr.evaluation.matching import Matching
from phoasr.evaluation.summary import DEFAULT_LANGUAGE
from phoasr.evaluation.transcripts import Transcript
from phoasr.transcription import Transcription
from phoasr.transcription.jobs import Job, run_jobs
from phoasr.transcription.speech_model import load_speech_model, saved_language


@dataclass
class Run:
    """What one model made of a test."""

    matching: Matching = field(default_factory=lambda: Matching([]))
    transcriptions: list[Transcription] = field(default_factory=list)
    set_aside: list[dict[str, str]] = field(default_factory=list)

    def save(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", encoding="utf-8") as lines:
            lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in self.transcriptions)


@dataclass
class Test:
    """The rows to score. `language` overrides their own."""

    source: Source
    language: str | None

    @classmethod
    def open(cls, dataset: str, models: Sequence[str], language: str | None, options: dict[str, Any]) -> "Test":
        # Asking every model now also finds a misspelt name before the first has run.
        saved = [saved_language(model) for model in models]
        options = options | {"language": language or saved[0] or DEFAULT_LANGUAGE}
        if options.get("split"):
            return cls(open_source(dataset, **options), language)
        source = open_source(dataset, **options | {"split": "test"})
        if next(source.rows(), None) is None:
            note(f"{dataset} has no test split, so all its rows are scored.")
            source = open_source(dataset, **options)
        return cls(source, language)

    def run(self, model: str) -> Run:
        run = Run()
        references: deque[Transcript] = deque()
        hours = self.source.estimate().hours
        for job in run_jobs(load_speech_model(model, int8=False), self._jobs(references, run), hours and hours * 3600):
            reference = references.popleft()
            if job.error:
                run.set_aside.append({"id": job.id, "reason": str(job.error)})
            else:
                run.transcriptions.append(job.transcription())
                run.matching.pairs.append((reference, Transcript.from_row(run.transcriptions[-1])))
        if not run.transcriptions:
            reasons = Counter(reason_kind(row["reason"]) for row in run.set_aside).most_common()
            cause = ", ".join(f"{count} set aside for {reason}" for reason, count in reasons) or "it has no rows"
            raise PhoasrError(f"Nothing in {self.source.name} can be scored: {cause}. Rows need audio and text.")
        return run

    def _jobs(self, references: deque[Transcript], run: Run) -> Iterator[Job]:
        for row in self.source.rows():
            try:
                reference = _reference(row)
            except ValueError as reason:
                run.set_aside.append({"id": row["id"], "reason": str(reason)})
                continue
            references.append(reference)
            language = self.language or row["language"]
            yield Job(row["id"], row["audio"] or "", language, bool(reference.words), row.get("span"), as_one_clip=True)


def _reference(row: Row) -> Transcript:
    if row["rejected"]:
        raise ValueError(row["rejected"])
    text = row["text"] or " ".join(cue["text"] for cue in row.get("cues") or [])
    reference = Transcript.from_row(row | {"text": text or None})
    if not reference.text:
        raise ValueError("no text")
    return reference
