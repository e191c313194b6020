"""What every step is: settings, and a function over rows that `datasets.map` accepts."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.rows import COLUMNS, Row, new_row, reject, stable_rank, to_table


@dataclass(frozen=True)
class Corpus:
    """The rows of one source that are still kept: their columns without audio, and a way to fetch whole rows."""

    table: pa.Table
    fetch: Callable[[Sequence[str]], list[Row]]

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> "Corpus":
        """A corpus in memory, from a list of rows or a `Dataset`."""
        # A Dataset's `to_list` leaves its audio undecoded.
        kept = [_complete(row) for row in getattr(rows, "to_list", lambda: rows)() if row.get("rejected") is None]
        by_id = {str(index if row["id"] is None else row["id"]): row for index, row in enumerate(kept)}
        if len(by_id) < len(kept):
            raise PhoasrError("Some rows have the same id. Give each row its own, or remove the id column.")
        columns = {name: [row.get(name) for row in kept] for name in (kept[0] if kept else COLUMNS) if name != "audio"}
        table = pa.table(columns | {"id": list(by_id)})
        return cls(table, lambda ids: [by_id[id] | {"id": id} for id in ids])

    def sample(self, count: int, seed: int, with_text: bool | None = None) -> list[Row]:
        """Up to `count` whole rows, with or without text if that is asked, and the same ones in any row order."""
        ids = self.table["id"]
        if with_text is not None and len(ids):
            ids = ids.filter(self.table["text"].is_valid() if with_text else self.table["text"].is_null())
        chosen = heapq.nsmallest(count, ids.to_pylist(), key=lambda id: stable_rank(seed, id))
        return [dict(row) for row in self.fetch(chosen)]


class Step(BaseModel):
    """A step's fields are its settings in a recipe. It holds nothing else: models load on first use.

    An instance is a function for `Dataset.map`, batched or not, and its `keeps` is one for `Dataset.filter`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: ClassVar[str]
    # Raise this when the same input and settings give another result, so that caches are redone.
    version: ClassVar[int] = 1
    # The columns that `process` may set, beside `rejected`.
    writes: ClassVar[dict[str, pa.DataType]] = {}
    # The columns without which it would pass every row of a user's Dataset unseen.
    needs: ClassVar[tuple[str, ...]] = ()
    # The columns that `fit` looks at; None is all of them.
    reads: ClassVar[tuple[str, ...] | None] = None

    enabled: bool = True
    # What `fit` learnt from the source, as JSON values. A build stores it; a recipe does not set it.
    fitted: dict[str, Any] | None = None

    def models(self) -> list[str]:
        """The models that these settings load."""
        return []

    def wants(self, row: Row) -> bool:
        """Whether there is anything to do for a kept row."""
        return True

    def fit(self, corpus: Corpus) -> Self:
        """This step with what it needs to know about the whole source."""
        return self

    def notes(self) -> list[str]:
        """What users should know about the fit, for the output and the card."""
        return []

    def process(self, rows: list[Row]) -> None:
        """Change or reject rows in place. A row's result must not depend on the others."""
        for row in rows:
            try:
                self.process_row(row)
            except BadRow as reason:
                reject(row, self.name, str(reason))

    def process_row(self, row: Row) -> None:
        """`process` for steps that need no batch. Raising `BadRow` rejects the row."""
        raise NotImplementedError

    def run(self, rows: list[Row]) -> list[Row]:
        """Process in place the rows that are kept and wanted, and return all of them."""
        for row in rows:
            for column in self.writes:
                row.setdefault(column, None)
        if self.enabled and (wanted := [row for row in rows if row["rejected"] is None and self.wants(row)]):
            self.process(wanted)
        return rows

    def __call__(self, example: Mapping[str, Any]) -> dict[str, Any] | pa.Table:
        """One example or a batch, with the columns that this step writes."""
        rows = self.run(self._rows_of(example))
        written = self.writes | {"rejected": COLUMNS["rejected"]}
        if table := getattr(example, "pa_table", None):
            # Typed columns, or a first batch of nulls would fix the wrong type for the whole dataset.
            columns = (zip(part.column_names, part.columns, strict=True) for part in (table, to_table(rows, written)))
            return pa.table(dict(chain.from_iterable(columns)))
        return {name: [row[name] for row in rows] if is_batch(example) else rows[0][name] for name in written}

    def keeps(self, example: Mapping[str, Any]) -> bool | list[bool]:
        """Whether an example, or each one of a batch, passes this step."""
        kept = [row["rejected"] is None for row in self.run(self._rows_of(example))]
        return kept if is_batch(example) else kept[0]

    def _rows_of(self, example: Mapping[str, Any]) -> list[Row]:
        if missing := [column for column in self.needs if column not in example]:
            raise PhoasrError(f"{self.name} needs a column called {missing[0]}. Rename yours with `rename_column`.")
        # What a Dataset passes holds its rows in Arrow, where the audio is still encoded.
        if table := getattr(example, "pa_table", None):
            return [_complete(row) for row in table.to_pylist()]
        if is_batch(example):
            return [_complete(dict(zip(example, row, strict=True))) for row in zip(*example.values(), strict=True)]
        return [_complete(example)]

    def __getstate__(self) -> dict[str, Any]:
        """`datasets` hashes this state, so its cache notices new code and new weights."""
        from phoasr.core.models.checkpoints import model_commit

        commits = [model_commit(model) for model in self.models()]
        return {"settings": dict(self), "version": self.version, "commits": commits}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(**state["settings"])  # type: ignore[misc]


def reject_or_waive(row: Row, step: str, reason: str, keep_test: bool) -> None:
    """Reject a row, or keep a test row and note its fault in `waived`, so that `split` lets it into no other split."""
    if keep_test and row["split"] == "test":
        row["waived"] = row.get("waived") or f"{step}: {reason}"
    else:
        reject(row, step, reason)


def is_batch(example: Mapping[str, Any]) -> bool:
    """Whether what `map` or `filter` passed is a batch, told without decoding any of it."""
    if hasattr(example, "pa_table"):
        from datasets.formatting.formatting import LazyBatch

        return isinstance(example, LazyBatch)
    return all(isinstance(values, list) for values in example.values())


def _complete(example: Mapping[str, Any]) -> Row:
    row = new_row(**example)
    row["language"] = row["language"] or "vi"
    # A decoder from `datasets` keeps the file that it was made from.
    audio = getattr(row["audio"], "_hf_encoded", row["audio"])
    if isinstance(audio, str | Path | bytes):
        audio = {"bytes": audio, "path": None} if isinstance(audio, bytes) else {"bytes": None, "path": str(audio)}
    return row | {"audio": audio}
