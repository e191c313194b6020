"""Two steps of a build that run other steps on rows which were set aside: for `extended`, and for corrections."""

from collections.abc import Mapping
from typing import ClassVar

import pyarrow as pa

from phoasr.core.rows import COLUMNS, Row
from phoasr.core.text import tidy
from phoasr.processors import Step
from phoasr.runner.shards import has_cleaned_audio

CORRECTIONS = "corrections"
DROPPED = "dropped by the reader"


def _rejecting_step(row: Row) -> str | None:
    return row["rejected"] and row["rejected"].partition(":")[0]


class _Rerun(Step):
    steps: tuple[Step, ...] = ()

    def models(self) -> list[str]:
        return [model for step in self.steps for model in step.models()]

    def rerun(self, copies: list[Row]) -> None:
        for step in self.steps:
            step.run(copies)


class Extend(_Rerun):
    """Punctuate and expand the cleaned training rows that a step rejected.

    `extended` marks the rows that this config can take even if they are rejected, now or by `align`.
    """

    name: ClassVar[str] = "extend"
    writes: ClassVar[dict[str, pa.DataType]] = {
        column: COLUMNS[column] for column in ("raw_text", "text", "spoken_text", "text_origin")
    } | {"extended": pa.bool_()}

    # Also label rows that have no text, and keep those that `verify` found wrong.
    doubtful: bool = False

    @classmethod
    def of(cls, steps: Mapping[str, Step], doubtful: bool) -> "Extend":
        chosen = [steps[name] for name in ("punctuate", "expand") if name in steps]
        if doubtful and "transcribe" in steps:
            # As in the paper, the model that verifies labels these rows alone.
            model = dict(steps.get("verify", steps["transcribe"]))["model"]
            chosen.insert(
                0, steps["transcribe"].model_copy(update={"model": model, "second_model": None, "fitted": None})
            )
        return cls(steps=tuple(chosen), doubtful=doubtful)

    def run(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            row["extended"] = row["rejected"] is None and bool(row["text"])
        waiting = [row for row in rows if self._takes(row)]
        copies = [row | {"rejected": None} for row in waiting]
        self.rerun(copies)
        for row, copy in zip(waiting, copies, strict=True):
            if copy["rejected"] is None and copy["text"]:
                row |= {column: copy[column] for column in self.writes} | {"extended": True}
        return rows

    def _takes(self, row: Row) -> bool:
        step = _rejecting_step(row)
        if step not in ("classify", "balance", "transcribe", "verify") or row["split"] not in (None, "train"):
            return False
        return self.doubtful or (step != "verify" and bool(row["text"]))


class Correct(_Rerun):
    """Apply a reader's decisions, by row id. A kept or corrected clip is not verified again."""

    name: ClassVar[str] = CORRECTIONS

    # The reason for each row that goes, and for each that stays its corrected text, if it has one.
    drop: dict[str, str] = {}  # noqa: RUF012
    keep: dict[str, str | None] = {}  # noqa: RUF012
    tone_style: str = "hòa"

    @property
    def writes(self) -> dict[str, pa.DataType]:  # type: ignore[override]
        own = {column: COLUMNS[column] for column in ("text", "text_origin", "spoken_text", "words")}
        own["waived"] = pa.string()
        return own | {column: kind for step in self.steps for column, kind in step.writes.items()}

    def run(self, rows: list[Row]) -> list[Row]:
        for row in rows:
            if row["id"] in self.drop:
                row["rejected"] = f"{self.name}: {self.drop[row['id']]}"
        redone = [row for row in rows if row["id"] in self.keep and has_cleaned_audio(row)]
        redone = [row for row in redone if self.keep[row["id"]] or (row["rejected"] and row["text"])]
        for row in redone:
            row |= {"rejected": None, "spoken_text": None, "readings": None, "words": None}
            if text := self.keep[row["id"]]:
                row["text"] = tidy(text, row["language"], self.tone_style)
                row["text_origin"] = "synthetic" if row["text_origin"] == "synthetic" else "source"
        self.rerun(redone)
        for row in redone:
            # The reader has listened, so a low score counts for nothing.
            if row["words"]:
                row["rejected"] = None
        for row in rows:
            if row["id"] in self.keep:
                row["waived"] = None
        return rows
