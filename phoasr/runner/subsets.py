"""Training sets of equal hours for each region, to compare accents."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from phoasr.core.progress import note
from phoasr.core.rows import Row
from phoasr.processors import Corpus
from phoasr.processors.balance import Balance
from phoasr.runner.shards import each_row, read_table
from phoasr.runner.source_build import SourceBuild

_REGIONS = ("north", "central", "south")


class Subsets:
    """Every region is capped at the hours of the smallest. The configs share `refined`'s validation and test."""

    def __init__(self, builds: Sequence[SourceBuild]) -> None:
        table = pa.concat_tables(map(_training_rows, builds))
        totals = table.group_by("region").aggregate([("duration", "sum")]).to_pylist()
        seconds = {total["region"]: total["duration_sum"] for total in totals}
        self.regions = sorted(seconds) if len(seconds) > 1 else []
        if self.regions:
            # A millisecond more, so that rounding cannot cost the smallest region its last clip.
            cap = Balance(region_minutes=(min(seconds.values()) + 0.001) / 60)
            self.cap = cap.fit(Corpus(table, lambda ids: []))
        else:
            note("There are no subsets by region, since the training rows have fewer than two known regions.")

    def configs(self, build: SourceBuild, row: Row, split: str) -> list[str]:
        """The subsets that a row of `refined` is in."""
        if split != "train":
            regions = self.regions
        elif row["region"] in self.regions and self.cap.keeps({"id": _key(build, row["id"]), "region": row["region"]}):
            regions = [row["region"]]
        else:
            regions = []
        return [f"region_{name}" for name in (*regions, "mixed")] if regions else []


def _key(build: SourceBuild, id: str) -> str:
    return f"{build.job.name}/{id}"


def _training_rows(build: SourceBuild) -> pa.Table:
    table = read_table(build.shards, {"id", "split", "region", "duration", "rejected", "waived"})
    table = table.filter(pc.field("rejected").is_null() & pc.field("region").isin(_REGIONS))
    table = table.filter(pa.array([build.place(row) == ("train", None) for row in each_row(table)], pa.bool_()))
    ids = pa.array([_key(build, id) for id in table["id"].to_pylist()], pa.string())
    return pa.table({"id": ids, "region": table["region"], "duration": table["duration"]})
