"""One step alone, to look at what it does."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from phoasr.core.build_record import Tally
from phoasr.core.errors import PhoasrError
from phoasr.core.progress import note, progress
from phoasr.core.rows import COLUMNS, HINTS, Row, reject
from phoasr.processors import STEP_NAMES
from phoasr.recipes import DEFAULT_RECIPE, Recipe
from phoasr.recipes.recipe import unknown_name
from phoasr.runner.decoding import Decoders, batches
from phoasr.runner.planning import Job, check_models, plan_jobs, read_recipe, suggesting_light

# What runs first. Here `segment` cuts only the rows that their source marks as parts of a recording, or as captioned.
_BEFORE = {"segment": (), "clean": ("segment",), "expand": (), "align": ("segment", "clean", "expand")}
_HIDDEN = {"audio", "outside", *HINTS}


@suggesting_light()
def run_step(
    name: str,
    source: str | Path,
    out: str | Path,
    *,
    recipe: str | Path = DEFAULT_RECIPE,
    language: str | None = None,
    settings: Mapping[str, Any] | None = None,
    limit: int | None = None,
) -> tuple[Tally, Tally]:
    """Write every row of `source` after the step `name` to `out`, as JSON lines in order and without audio.

    Returns what was read and what was kept. The options are those of `build`.
    """
    if name not in STEP_NAMES:
        raise unknown_name("step", name, STEP_NAMES)
    chosen = read_recipe(recipe, {f"{name}.enabled": True, **(settings or {})}, language, limit)
    (job,) = plan_jobs(source, chosen, (*_BEFORE.get(name, ("segment", "clean")), name))
    if name not in job.steps:
        raise PhoasrError(f"{name} is turned off for {job.name}. Remove the setting that does that.")
    check_models([job])
    out = Path(out)
    if out.is_dir() or (out.exists() and _is_input(out, Path(job.source.origin))):
        raise PhoasrError(
            f"{out} is a folder, the source itself or one of its files. Give --out the name of a new file."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".phoasr-", dir=out.parent) as scratch:
        blank = dict.fromkeys([*COLUMNS, *job.steps[name].writes])
        tallies = _write(_rows(name, job, chosen, scratch), blank, Path(scratch, "rows.jsonl"))
        Path(scratch, "rows.jsonl").replace(out)
    return tallies


def _is_input(file: Path, origin: Path) -> bool:
    """Whether a file is the source, or lies in it and is not what a step wrote earlier."""
    if not any(place.is_relative_to(origin) for place in (file.resolve(), file.parent.resolve())):
        return False
    with suppress(ValueError, TypeError), file.open("rb") as lines:
        columns = set(json.loads(lines.readline(1 << 20)))
        return file.resolve() == origin or COLUMNS.keys() - columns != {"audio"}
    return True


def _rows(name: str, job: Job, recipe: Recipe, scratch: str) -> Iterator[Row]:
    if name in ("segment", "clean"):
        preparation = job.preparation(recipe.build, audio=False, only_hinted=name == "clean")
        with Decoders(recipe.build.workers, scratch) as decoders:
            yield from progress(decoders.clips(job.source.rows(), preparation), name)
    elif name == "expand":
        for rows in batches(progress(job.source.rows(), name), 128, 64 << 20):
            yield from job.steps[name].run(rows)
    else:
        yield from _through_shards(name, job, recipe, scratch)


def _through_shards(name: str, job: Job, recipe: Recipe, scratch: str) -> Iterator[Row]:
    """A fit needs the whole source, so the rows wait in a build that is never finished."""
    from phoasr.runner.devices import Devices
    from phoasr.runner.source_build import start_builds
    from phoasr.runner.store import Store

    store = Store(Path(scratch, "build"))
    with store.claimed(), Devices() as devices:
        (build,) = start_builds(store, [job], recipe.build, in_build=False)
        build.run_steps(devices)
        build.join([])
    for text in build.steps[name].notes():
        note(f"{name}: {text}")
    for shard in build.shards:
        for row in shard.table().to_pylist():
            if name == "split" and row["rejected"] is None:
                row["split"], leak = build.place(row)
                if leak:
                    reject(row, name, leak)
            yield row | {"license": row["license"] or job.source.license}


def _write(rows: Iterator[Row], blank: Row, path: Path) -> tuple[Tally, Tally]:
    read, kept = Tally(), Tally()
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            shown = {key: value for key, value in (blank | row).items() if key not in _HIDDEN}
            file.write(json.dumps(shown, ensure_ascii=False) + "\n")
            for tally in (read,) if row["rejected"] else (read, kept):
                tally.rows += 1
                tally.hours += (row["duration"] or 0) / 3600
    return read, kept
