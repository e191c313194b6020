"""Counts what each step kept, for the record and for the table that a build prints."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from phoasr.core.build_record import BuildRecord, SourceRecord, StepRecord, Tally
from phoasr.core.privacy import without_paths
from phoasr.core.rows import Row, reason_kind
from phoasr.processors import STEP_NAMES
from phoasr.runner.second_chances import CORRECTIONS
from phoasr.runner.source_build import SourceBuild

_ORDER = ("source", *STEP_NAMES[:-1], CORRECTIONS, STEP_NAMES[-1])
_REASONS_SHOWN = 3


class Counts:
    """The rows of one source by the kind of their rejection, or None."""

    def __init__(self) -> None:
        self._rows: dict[str | None, int] = defaultdict(int)
        self._seconds: dict[str | None, float] = defaultdict(float)
        self._languages: set[str] = set()

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            kind = row["rejected"] and reason_kind(row["rejected"])
            self._rows[kind] += 1
            self._seconds[kind] += row["duration"] or 0
            self._languages.add(row["language"])

    def record(self, build: SourceBuild) -> SourceRecord:
        source = build.job.source
        tallies = {kind: Tally(rows=rows, hours=self._seconds[kind] / 3600) for kind, rows in self._rows.items()}
        return SourceRecord(
            name=source.name,
            license=source.license,
            credit=source.credit,
            url=source.url,
            local_only=source.local_only,
            outside_rows=build.outside_rows,
            languages=sorted(filter(None, self._languages)),
            read=sum(tallies.values(), Tally()),
            steps=_steps(build, tallies),
        )


def _steps(build: SourceBuild, tallies: dict[str | None, Tally]) -> list[StepRecord]:
    records = []
    for name in _ORDER:
        rejected = {kind: tally for kind, tally in tallies.items() if kind and _step_of(kind) == name}
        tallies = {kind: tally for kind, tally in tallies.items() if kind not in rejected}
        record = StepRecord(name=name, kept=sum(tallies.values(), Tally()), rejected=rejected)
        if step := build.steps.get(name):
            record.settings = without_paths(step.model_dump(mode="json", exclude={"enabled", "fitted"}))
            record.fitted = None if name in ("balance", "split") else without_paths(step.fitted)
            record.notes = without_paths(step.notes())
        if step or rejected:
            records.append(record)
    return records


def _step_of(kind: str) -> str:
    step = kind.partition(":")[0]
    return step if step in _ORDER else "source"


def describe(record: BuildRecord) -> str:
    """Rows and hours after each step of each source, the steps' notes, and the configs."""
    parts = []
    for source in record.sources:
        lines = [[source.name, "rows", "hours", "set aside"], ["read", *_figures(source.read), ""]]
        lines += [[step.name, *_figures(step.kept), _reasons(step)] for step in source.steps]
        notes = [f"{step.name}: {text}" for step in source.steps for text in step.notes]
        parts.append("\n".join([table(lines), *notes]))
    lines = [["config", "rows", "hours", "splits"]]
    for config, splits in record.configs().items():
        tallies = {
            split: sum((Tally(rows=file.rows, hours=file.hours) for file in splits[split]), Tally())
            for split in ("train", "validation", "test")
            if split in splits
        }
        each = ", ".join(f"{split} {tally.rows:,}" for split, tally in tallies.items())
        lines.append([config, *_figures(sum(tallies.values(), Tally())), each])
    return "\n\n".join([*parts, table(lines)])


def table(lines: Sequence[Sequence[str]]) -> str:
    """The first and last columns are text, and those between are figures."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), last]).rstrip()
        for first, *figures, last in lines
    )


def _figures(tally: Tally) -> list[str]:
    return [f"{tally.rows:,}", f"{tally.hours:,.3f}"]


def _reasons(step: StepRecord) -> str:
    commonest = sorted(step.rejected.items(), key=lambda item: -item[1].rows)
    shown = [f"{tally.rows:,} {kind.partition(': ')[2] or kind}" for kind, tally in commonest[:_REASONS_SHOWN]]
    if others := sum(tally.rows for _, tally in commonest[_REASONS_SHOWN:]):
        shown.append(f"{others:,} for other reasons")
    return "; ".join(shown)
