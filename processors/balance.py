"""The `balance` step: no speaker, channel or place dominates."""

from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.rows import Row, stable_rank
from phoasr.processors import groups
from phoasr.processors.step import Corpus, Step

_GROUPS = ("speaker", "channel", "province", "region")


class Balance(Step):
    """Keep at most so many minutes of each speaker, channel, province or region; by default there is no cap.

    Clips are taken in a seeded order that does not depend on the order of the rows. A group always keeps one clip.
    Null is no group, and a source's own test split is neither capped nor counted.
    """

    name: ClassVar[str] = "balance"
    reads: ClassVar[tuple[str, ...]] = ("id", "split", "duration", *_GROUPS)

    speaker_minutes: PositiveFloat | None = None
    channel_minutes: PositiveFloat | None = None
    province_minutes: PositiveFloat | None = None
    region_minutes: PositiveFloat | None = None
    seed: int = 0

    def caps(self) -> dict[str, float]:
        return {group: minutes for group in _GROUPS if (minutes := getattr(self, f"{group}_minutes"))}

    def fit(self, corpus: Corpus) -> Self:
        """Find, for each group over its cap, the rank of the last clip that it keeps."""
        table = corpus.table
        if self.caps() and table["duration"].null_count:
            raise PhoasrError("balance needs each row's `duration`. Run `clean` first.")
        seconds = table["duration"].to_numpy().astype(float)
        rank = groups.ranks(groups.strings(table, "id"), self.seed)
        kept = ~groups.among(groups.strings(table, "split"), "test")
        last_ranks, unknown = {}, []
        for group, minutes in self.caps().items():
            codes, names = groups.encode(groups.strings(table, group))
            (rows,) = np.nonzero(kept & (codes >= 0))
            rows = rows[np.lexsort((rank[rows], codes[rows]))]
            over = _over_cap(codes[rows], seconds[rows], minutes * 60)
            last = rows[:-1][over[1:] & ~over[:-1]]
            last_ranks[group] = dict(zip(names.take(codes[last]).to_pylist(), rank[last].tolist(), strict=True))
            kept[rows[over]] = False
            if len(table) and not len(names):
                unknown.append(group)
        return self.model_copy(update={"fitted": {"last_ranks": last_ranks, "unknown": unknown}})

    def notes(self) -> list[str]:
        unknown = self.fitted["unknown"] if self.fitted else []
        return [f"No row has a {group}, so its cap did nothing." for group in unknown]

    def wants(self, row: Row) -> bool:
        return row["split"] != "test" and bool(self.caps())

    def process_row(self, row: Row) -> None:
        for group, last_ranks in groups.fit_for(row, self.fitted, self.name)["last_ranks"].items():
            last = None if row[group] is None else last_ranks.get(str(row[group]))
            if last is not None and stable_rank(self.seed, str(row["id"])) > last:
                raise BadRow(f"over the cap for a {group} ({self.caps()[group]:g} min)")


def _over_cap(codes: groups.Codes, seconds: np.ndarray, cap: float) -> groups.Mask:
    """For rows sorted by group, whether each comes after its group has filled up."""
    # Whole microseconds, so that rounding does not depend on the groups that come before.
    lengths = np.rint(seconds * 1e6).astype(np.int64)
    first = np.diff(codes, prepend=-1) != 0
    total = np.cumsum(lengths)
    before = np.maximum.accumulate(np.where(first, total - lengths, 0))
    return (total - before > cap * 1e6) & ~first
