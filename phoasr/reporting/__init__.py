"""The report: one page that shows what a build kept and why, with clips to play."""

import os
from pathlib import Path
from typing import Any

from phoasr.core.build_record import CACHE_FOLDER, BuildRecord, SourceRecord
from phoasr.core.errors import PhoasrError
from phoasr.core.progress import progress
from phoasr.corrections import APPLIED_FILE, Corrections, read_corrections
from phoasr.model_cards import report_page
from phoasr.model_cards.dataset_card import funnel
from phoasr.reporting.clips import fitted_clips
from phoasr.reporting.survey import Survey

REPORT_FILE = "report.html"
MAX_BYTES = 14_500_000
_MAX_CORRECTIONS_BYTES = 4_000_000


def report(folder: str | Path, out: str | Path | None = None) -> Path:
    """Write a build's report, by default as report.html in its folder, and return the path."""
    folder = Path(folder).expanduser()
    out = Path(out).expanduser() if out else folder / REPORT_FILE
    if out.suffix not in (".html", ".htm"):
        raise PhoasrError(f"{out} is not the name of a web page. End it in .html.")
    record = BuildRecord.read(folder)
    with progress(None, "report", total=sum(source.read.rows for source in record.sources)) as bar:
        surveys = [Survey(folder, record, source, bar.update) for source in record.sources]
    steps = funnel(record)
    data = {
        "name": folder.resolve().name,
        "recipe": record.recipe_name,
        "steps": list(steps),
        "sources": [
            _source(source, survey) | {"funnel": [[kept[n].rows, kept[n].hours * 3600] for kept in steps.values()]}
            for n, (source, survey) in enumerate(zip(record.sources, surveys, strict=True))
        ],
        "corrections": _in_force(folder),
    }
    room = MAX_BYTES - len(report_page.render(data | {"clips": []}).encode())
    page = report_page.render(data | {"clips": fitted_clips(folder, record, surveys, room)})
    unfinished = out.with_name(f".{out.name}.{os.getpid()}")
    unfinished.write_text(page, "utf-8")
    return unfinished.replace(out)


def _source(source: SourceRecord, survey: Survey) -> dict[str, Any]:
    lost = {reason: tally for step in source.steps for reason, tally in step.rejected.items()}
    return {
        "name": source.name,
        "notes": [f"{step.name}: {note}" for step in source.steps for note in step.notes],
        "reasons": {reason: [tally.rows, tally.hours * 3600] for reason, tally in lost.items()},
        **survey.summary(),
    }


def _in_force(folder: Path) -> dict[str, Any] | None:
    """The corrections that the build applied, which the page goes on from. None if they are too many to embed."""
    file = folder / CACHE_FOLDER / APPLIED_FILE
    if not file.is_file():
        return Corrections().model_dump()
    corrections = read_corrections(file).model_dump(exclude_none=True)
    return corrections if report_page.size(corrections) <= _MAX_CORRECTIONS_BYTES else None
