"""A build's hours beside those that a paper reports for the same recipe."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from phoasr.core.build_record import BuildRecord, SourceRecord
from phoasr.core.rows import SPLITS

# Hours by the paper's column.
Hours = Mapping[str, float]
# The last column is named after the extended config.
_COLUMNS = ("original", "sampled", "final", *SPLITS)


@dataclass(frozen=True)
class Comparison:
    """Each cell of `rows` is `ours / the paper's`."""

    by: str
    columns: list[str]
    rows: dict[str, list[str]]


def tables(record: BuildRecord) -> list[Comparison]:
    """By source and by region, where the recipe has published hours."""
    if record.published is None:
        return []
    sources = {source.name: _source_hours(record, source) for source in record.sources}
    regions: dict[str, Counter[str]] = {region: Counter() for region in record.published.regions}
    for split, files in record.configs().get(record.refined, {}).items():
        for file in files:
            for region, hours in file.regions.items():
                regions.setdefault(region, Counter()).update({split: hours})
    pairs: list[tuple[str, Mapping[str, Hours], Mapping[str, Hours]]] = [
        ("Source", sources, record.published.sources),
        ("Region", regions, record.published.regions),
    ]
    return [_compare(by, ours, theirs) for by, ours, theirs in pairs if theirs]


def _source_hours(record: BuildRecord, source: SourceRecord) -> Hours:
    kept = {step.name: step.kept.hours for step in source.steps}
    hours: Counter[str] = Counter()
    hours.update({"original": source.read.hours, "sampled": kept.get("balance", kept.get("clean", 0))})
    hours.update({"final": source.steps[-1].kept.hours})
    for file in record.files:
        if file.source == source.name:
            if record.refined in file.splits:
                hours.update({file.splits[record.refined]: file.hours})
            if record.extended in file.splits:
                hours.update({record.extended: file.hours})
    return hours


def _compare(by: str, ours: Mapping[str, Hours], theirs: Mapping[str, Hours]) -> Comparison:
    named = dict.fromkeys(column for hours in theirs.values() for column in hours)
    columns = sorted(named, key=lambda column: _COLUMNS.index(column) if column in _COLUMNS else len(_COLUMNS))

    def cells(own: Hours, published: Hours) -> list[str]:
        return [
            " / ".join(f"{side[name]:,.2f}" if name in side else "–" for side in (own, published)) for name in columns
        ]

    def total(table: Mapping[str, Hours]) -> Hours:
        return {name: sum(hours.get(name, 0) for hours in table.values()) for name in columns}

    rows = {name: cells(hours, theirs.get(name, {})) for name, hours in ours.items()}
    return Comparison(by, columns, rows | {"All": cells(total(ours), total(theirs))})
