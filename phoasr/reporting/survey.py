"""One pass over a source's small columns: distributions before and after filtering, and a seeded sample of rows."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from phoasr.core.build_record import BuildRecord, DataFile, SourceRecord, StepRecord
from phoasr.core.rows import COLUMNS

# Together these configs hold each row once.
OUTCOMES = {"timestamped", "rejects"}
KEPT = "kept"
GROUPS = ("gender", "region", "age", "text_origin")
PICKS_PER_REASON = 24
_BATCH_ROWS = 50_000
_LISTED = 15


class Pick(NamedTuple):
    """A sampled row. Lower ranks are shown first."""

    rank: float
    file: DataFile
    row: int


class Distribution:
    """For each value: rows and seconds read, then rows and seconds kept."""

    def __init__(self) -> None:
        self.totals: dict[Any, NDArray] = {}

    def add(self, values: pa.Array, weights: NDArray) -> None:
        coded = pc.dictionary_encode(values, null_encoding="encode")
        sums = np.stack([np.bincount(coded.indices, weight) for weight in weights], axis=1)
        for value, total in zip(coded.dictionary.to_pylist(), sums, strict=True):
            self.totals[value] = total + self.totals.get(value, 0)

    def entries(self, most: int | None = None) -> list[list]:
        """[value, *totals] for the known values that have the most audio."""
        known = (value for value in self.totals if value is not None)
        largest = heapq.nlargest(most or len(self.totals), known, key=lambda value: self.totals[value][1])
        return [[value, *self.totals[value].round(2).tolist()] for value in largest]


class LimitSurvey:
    """The scores that `verify`'s limit decides on. Rows that it keeps whatever their score are only counted."""

    def __init__(self, step: StepRecord) -> None:
        self.settings, self.by_wer = step.settings, step.settings.get("judge") == "wer"
        self.end_penalty = ((step.fitted or {}).get("calibration") or step.settings).get("end_penalty", 0)
        self.scores, self.passing, self.exempt = Distribution(), np.zeros(2), 0
        self.limits: set[float] = set()

    def add(self, columns: dict[str, pa.Array], weights: NDArray, files: list[DataFile]) -> None:
        scores = _floats(columns["wer" if self.by_wer else "verify_score"])
        limits = np.full(len(scores), self.settings["max_wer"]) if self.by_wer else _floats(columns["verify_limit"])
        tests = np.repeat([file.splits.get("timestamped") == "test" for file in files], [file.rows for file in files])
        exempt = tests & self.settings["keep_test"] & ~np.isnan(scores)
        scores[exempt] = np.nan
        self.exempt += int(exempt.sum())
        self.scores.add(bin_edges(scores), weights)
        self.passing += weights[:2] @ (scores <= limits)
        self.limits.update(np.unique(limits[~np.isnan(scores)]).tolist())

    def summary(self) -> dict[str, Any] | None:
        if not self.limits:
            return None
        return {
            "setting": "max_wer" if self.by_wer else "limit",
            "end_penalty": self.end_penalty,
            "limits": [min(self.limits), max(self.limits)],
            "scores": self.scores.entries(),
            "passing": self.passing.tolist(),
            "exempt": self.exempt,
        }


class Survey:
    """Reads each row of a source once, from `timestamped` or `rejects`. Its memory grows only with the speakers."""

    def __init__(
        self, folder: Path, record: BuildRecord, source: SourceRecord, advance: Callable[[int], object]
    ) -> None:
        self.distributions: dict[str, Distribution] = defaultdict(Distribution)
        # By kind of reason, or `KEPT`.
        self.picks: dict[str, list[Pick]] = defaultdict(list)
        self.verify = next(
            (LimitSurvey(step) for step in source.steps if step.name == "verify" and step.settings), None
        )
        self._random = np.random.default_rng(zlib.crc32(source.name.encode()))
        own = [file for file in record.files if file.source == source.name]
        for files in _batches([file for file in own if file.splits.keys() & OUTCOMES]):
            rows = pa.concat_tables([_read(folder / file.path) for file in files], promote_options="default")
            columns = {name: rows[name].combine_chunks() for name in rows.column_names}
            self._count(columns, files)
            self._sample(columns["rejected"], files)
            advance(len(rows))

    def summary(self) -> dict[str, Any]:
        speakers = self.distributions["speaker"]
        kept_rows = [total[2] for name, total in speakers.totals.items() if name is not None]
        scores = [name for name in self.distributions if name not in COLUMNS]
        return {
            "durations": self.distributions["duration"].entries(),
            "scores": {name: entries for name in scores if (entries := self.distributions[name].entries())},
            "groups": {name: self.distributions[name].entries(_LISTED) for name in (*GROUPS, "speaker")},
            "speakers": [len(kept_rows), int(np.count_nonzero(kept_rows))],
            "verify": self.verify and self.verify.summary(),
        }

    def _count(self, columns: dict[str, pa.Array], files: list[DataFile]) -> None:
        seconds = np.nan_to_num(_floats(columns["duration"]))
        kept = columns["rejected"].is_null().to_numpy(zero_copy_only=False)
        weights = np.stack([np.ones(len(kept)), seconds, kept, seconds * kept])
        for name, values in columns.items():
            if name not in ("rejected", "verify_limit"):
                is_number = pa.types.is_floating(values.type)
                self.distributions[name].add(bin_edges(_floats(values)) if is_number else values, weights)
        if self.verify:
            self.verify.add(columns, weights, files)

    def _sample(self, rejected: pa.Array, files: list[DataFile]) -> None:
        kinds = pc.dictionary_encode(pc.replace_substring_regex(rejected, r"(?s) \(.*", "").fill_null(KEPT))
        ranks, codes = self._random.random(len(kinds)), kinds.indices.to_numpy()
        order = np.lexsort((ranks, codes))
        starts = np.cumsum([0, *(file.rows for file in files)])
        by_kind = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        for kind, rows in zip(kinds.dictionary.to_pylist(), by_kind, strict=True):
            best = rows[:PICKS_PER_REASON]
            places = np.searchsorted(starts, best, side="right") - 1
            picks = [Pick(ranks[row], files[n], int(row - starts[n])) for row, n in zip(best, places, strict=True)]
            self.picks[kind] = heapq.nsmallest(PICKS_PER_REASON, self.picks[kind] + picks, key=lambda pick: pick.rank)


def bin_edges(values: NDArray) -> pa.Array:
    """Round up to two significant digits, and at least to hundredths: few bins, whatever the scale of a score.

    Rounding up means that the rows at or below an edge are exactly those that this edge would keep as a limit.
    """
    values = np.clip(values, -1e6, 1e6)
    width = 10 ** (np.floor(np.log10(np.maximum(np.abs(values), 0.1))) - 1)
    edges = np.round(np.ceil(values / width - 1e-9) * width, 2) + 0.0
    return pa.array(edges, mask=np.isnan(edges))


def _floats(values: pa.Array) -> NDArray:
    return values.to_numpy(zero_copy_only=False).astype(np.float64)


def _batches(files: list[DataFile]) -> Iterator[list[DataFile]]:
    batch, rows = [], 0
    for file in files:
        batch.append(file)
        rows += file.rows
        if rows >= _BATCH_ROWS or file is files[-1]:
            yield batch
            batch, rows = [], 0


def _read(path: Path) -> pa.Table:
    parquet = pq.ParquetFile(path, pre_buffer=False)
    scores = [
        field.name for field in parquet.schema_arrow if pa.types.is_floating(field.type) and field.name not in COLUMNS
    ]
    return parquet.read(["duration", "rejected", "speaker", *GROUPS, *scores], use_threads=False)
