"""A build's README.md: the YAML that makes its folder a dataset, and what a reader should know of it."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from phoasr.core import licenses
from phoasr.core.build_record import BuildRecord, DataFile, SourceRecord, Tally
from phoasr.core.licenses import Terms
from phoasr.core.rows import SPLITS
from phoasr.model_cards import markdown, paper_hours

_CONFIGS = {
    "refined": "Rows that passed every step, split so that no speaker, recording or audio leaks, unless a note says so",
    "extended": "The default config's training rows, and the other cleaned training rows",
    "timestamped": "Rows that passed every step, in their source's own splits",
    "cleaned": "Rows with usable audio and text, whatever later steps made of them",
    "raw": "Every source row, with its original audio",
    "rejects": "Each row that was set aside, with the reason and without audio",
}
_TERMS = {
    Terms.PUBLIC_DOMAIN: "It asks for nothing.",
    Terms.ATTRIBUTION: "Credit the sources.",
    Terms.SHARE_ALIKE: "Credit the sources, and share what you make of them on the same terms.",
    Terms.NON_COMMERCIAL: "Credit the sources, and make no commercial use of them.",
    Terms.NON_COMMERCIAL_SHARE_ALIKE: "Credit the sources, make no commercial use, and share on the same terms.",
    Terms.NO_DERIVATIVES: "A processed copy such as this one may not be redistributed.",
    Terms.NON_COMMERCIAL_NO_DERIVATIVES: "This processed copy may be neither redistributed nor used commercially.",
    Terms.UNKNOWN: "Where a licence is unknown or custom, ask the source's makers before you use or share its rows.",
}


def render(record: BuildRecord, repo: str | None = None, tag: str | None = None) -> str:
    """The card of a build's folder, or of its copy on the Hub at `repo` and `tag`."""
    configs = record.configs()
    by_source = {source.name: source_licenses(record, source) for source in record.sources}
    whole = licenses.strictest(license for own in by_source.values() for license in own)
    return markdown.render(
        "dataset_card.md.jinja",
        record=record,
        repo=repo,
        usage=_usage(repo, tag, next(iter(configs), record.refined)),
        metadata=_metadata(record, whole),
        configs={
            name: (_description(record, name), {split: tally(splits[split]) for split in _in_order(splits)})
            for name, splits in configs.items()
        },
        licenses=by_source,
        whole_license=whole,
        whole_terms=_TERMS[licenses.terms(whole)],
        funnel=funnel(record),
        reasons=_reasons(record),
        notes=[
            (source.name, step.name, note) for source in record.sources for step in source.steps for note in step.notes
        ],
        paper=paper_hours.tables(record),
        amount=amount,
    )


def source_licenses(record: BuildRecord, source: SourceRecord) -> list[str | None]:
    """The licences of a source's rows, the freest first."""
    found = {license for file in record.files if file.source == source.name for license in file.licenses}
    return sorted(found or {source.license}, key=lambda license: (licenses.terms(license), license or ""))


def funnel(record: BuildRecord) -> dict[str, list[Tally]]:
    """What was read and what is left after each step, for each source. A step that a source skips changes nothing."""
    steps: list[str] = []
    for source in record.sources:
        names = [step.name for step in source.steps]
        for before, name in zip([None, *names], names, strict=False):
            if name not in steps:
                steps.insert(steps.index(before) + 1 if before else 0, name)
    table = {"read": [source.read for source in record.sources]}
    left = table["read"]
    for name in steps:
        kept = [{step.name: step.kept for step in source.steps} for source in record.sources]
        table[name] = left = [own.get(name, before) for own, before in zip(kept, left, strict=True)]
    return table


def tally(parts: Iterable[DataFile | Tally]) -> Tally:
    return sum((Tally(rows=part.rows, hours=part.hours) for part in parts), Tally())


def amount(*parts: DataFile | Tally) -> str:
    """`1,512 rows, 1.70 h`. Small builds get a third decimal, so that they do not show as nothing."""
    total = tally(parts)
    return f"{total.rows:,} row{'s' * (total.rows != 1)}, {total.hours:,.{3 if total.hours < 1 else 2}f} h"


def _metadata(record: BuildRecord, license: str | None) -> dict[str, Any]:
    codes = {re.split("[-_]", language.lower())[0] for source in record.sources for language in source.languages}
    # For a folder, `load_dataset` serves its cached rows for as long as this YAML is unchanged.
    digest = hashlib.sha256(record.model_dump_json().encode()).hexdigest()[:16]
    configs: list[dict[str, Any]] = [
        {
            "config_name": name,
            "description": f"{_description(record, name)} (build {digest})",
            "data_files": [{"split": split, "path": _patterns(splits[split])} for split in _in_order(splits)],
        }
        for name, splits in record.configs().items()
    ]
    if configs:
        configs[0]["default"] = True
    return {
        "license": licenses.card_license(license),
        "language": sorted(code for code in codes if re.fullmatch("[a-z]{2,3}", code)),
        "task_categories": ["automatic-speech-recognition"],
        "tags": ["audio", "speech", "word-timestamps", "phoasr"],
        "configs": configs,
    }


def _usage(repo: str | None, tag: str | None, config: str) -> str:
    arguments = [json.dumps(repo or "path/to/this/folder"), json.dumps(config)]
    if tag:
        arguments.append(f"revision={json.dumps(tag)}")
    return f"from datasets import load_dataset\n\ndataset = load_dataset({', '.join(arguments)})\n"


def _description(record: BuildRecord, config: str) -> str:
    usual = {record.refined: "refined", record.extended: "extended"}.get(config, config)
    return _CONFIGS.get(usual, "A subset that the recipe defines")


def _patterns(files: list[DataFile]) -> list[str]:
    return list(dict.fromkeys(f"{PurePosixPath(file.path).parent}/*.parquet" for file in files))


def _in_order(splits: Iterable[str]) -> list[str]:
    return sorted(splits, key=lambda split: (SPLITS.index(split) if split in SPLITS else len(SPLITS), split))


def _reasons(record: BuildRecord) -> list[tuple[str, Tally]]:
    reasons: dict[str, Tally] = defaultdict(Tally)
    for source in record.sources:
        for step in source.steps:
            for reason, lost in step.rejected.items():
                reasons[reason] += lost
    return sorted(reasons.items(), key=lambda item: -item[1].rows)
