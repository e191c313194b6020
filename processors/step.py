"""What every step is: settings, and a function over rows that `datasets.map` accepts."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from phoasr.core.errors import BadRow
from phoasr.core.rows import COLUMNS, Row, new_row, reject, stable_rank, to_table


@dataclass(frozen=True)
class Corpus:
    """The rows of one source that are still kept: their columns without audio, and a way to fetch whole rows."""

    table: pa.Table
    fetch: Callable[[Sequence[str]], list[Row]]

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> "Corpus":
        """A corpus in memory, from a list of rows or a `Dataset`."""
        kept = [_complete(row) for row in rows if row.get("rejected") is None]
        by_id = {str(row["id"] or index): row for index, row in enumerate(kept)}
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
        """The columns that this step writes, for one example or a batch."""
        written = self.writes | {"rejected": COLUMNS["rejected"]}
        if not all(isinstance(values, list) for values in example.values()):
            row = self.run([_complete(example)])[0]
            return {name: row[name] for name in written}
        rows = self.run(
            [_complete(dict(zip(example, row, strict=True))) for row in zip(*example.values(), strict=True)]
        )
        # A typed table, or a first batch of nulls would fix the wrong type for the whole dataset.
        return to_table(rows, written)

    def keeps(self, example: Mapping[str, Any]) -> bool | list[bool]:
        """Whether an example, or each one of a batch, passes this step."""
        rejected = self(example)["rejected"]
        return rejected.is_null().to_pylist() if isinstance(rejected, pa.ChunkedArray) else rejected is None

    def __getstate__(self) -> dict[str, Any]:
        """`datasets` hashes this state, so its cache notices new code and new weights."""
        from phoasr.core.models.checkpoints import model_commit

        commits = [model_commit(model) for model in self.models()]
        return {"settings": dict(self), "version": self.version, "commits": commits}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(**state["settings"])  # type: ignore[misc]


def _complete(example: Mapping[str, Any]) -> Row:
    row = new_row(**example)
    row["language"] = row["language"] or "vi"
    return row
