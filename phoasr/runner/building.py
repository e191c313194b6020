"""A whole build, from sources to a folder that is a Hub dataset."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from phoasr.core.build_record import RECORD_FILE, BuildRecord, DataFile, SourceRecord
from phoasr.core.errors import PhoasrError
from phoasr.core.privacy import without_paths
from phoasr.core.progress import note, progress
from phoasr.dataset_builders import Source
from phoasr.dataset_builders.conversations.settings import STAGES
from phoasr.recipes import DEFAULT_RECIPE, Recipe
from phoasr.runner.correcting import apply_corrections, corrections_in_force
from phoasr.runner.devices import Devices
from phoasr.runner.ingest import forget_damaged_shards
from phoasr.runner.layout import Layout
from phoasr.runner.planning import Job, Sources, check_models, plan_jobs, read_recipe, suggesting_light
from phoasr.runner.shards import cache_folder, list_files, refreshed
from phoasr.runner.source_build import SourceBuild, start_builds
from phoasr.runner.store import CARD_FILE, REPORT_FILE, Store
from phoasr.runner.subsets import Subsets
from phoasr.runner.summary import Counts
from phoasr.runner.workers import in_order

# Object stores answer slowly. On a local disk, more shards at once would only raise the peak.
_REMOTE_WRITERS = 4


@suggesting_light()
def build(
    sources: Sources,
    out: str | Path,
    *,
    recipe: str | Path = DEFAULT_RECIPE,
    language: str | None = None,
    settings: Mapping[str, Any] | None = None,
    limit: int | None = None,
    corrections: str | Path | None = None,
    ray: str | None = None,
) -> BuildRecord:
    """Build a dataset in `out`, a folder or an fsspec URL, redoing nothing that is already there.

    `settings` overrides the recipe, as in `{"verify.enabled": False}`. With no `sources`, the recipe's own are used.
    `limit` is the most rows to read from each source, and `ray` the address of a cluster for the models' steps.
    """
    chosen = read_recipe(recipe, settings, language, limit)
    jobs = plan_jobs(sources, chosen)
    models = check_models(jobs)
    store = Store(out)
    if any(Path(job.source.origin).is_relative_to(store.root) for job in jobs):
        raise PhoasrError(f"{out} holds one of the sources, and a build never changes those. Give another --out.")
    with store.claimed(), Devices(ray) as devices:
        decisions = corrections_in_force(store, corrections)
        seniority = store.seniority([job.name for job in jobs])
        _keep_local_only(store, [job.source for job in jobs])
        forget_damaged_shards(store)
        jobs.sort(key=lambda job: seniority.index(job.name))
        builds = start_builds(store, jobs, chosen.build, in_build=True)
        for index, each in enumerate(builds):
            each.run_steps(devices, chosen.build.extended)
            each.join(builds[:index])
            models |= each.cut_by
        for each in builds:
            each.keep_apart(builds)
        if decisions:
            apply_corrections(builds, decisions, devices)
        layout = Layout(builds, chosen.build, Subsets(builds) if chosen.build.region_subsets else None)
        written = [_write_source(store, each, layout) for each in builds]
        record = _record(chosen, jobs, models, written)
        _finish(store, record)
    for name in sorted(set(seniority) - {job.name for job in jobs}):
        if store.sizes(f"data/{name}"):
            note(f"{name} was not named, so the dataset leaves it out. Its files stay in {out}/data/{name}.")
    return record


def _keep_local_only(store: Store, sources: Sequence[Source]) -> None:
    """A source that was local-only in this build stays so until the user says otherwise."""
    stated = [source for source in sources if source.local_only or "local_only" in source.options.model_fields_set]
    local = store.local_only({source.name: source.local_only for source in stated})
    for source in sources:
        if source.name in local and not source.local_only:
            source.local_only = True
            note(f"{source.name} stays local-only. To end that, give {source.options.flag('local_only=false')}.")


def _write_source(store: Store, build: SourceBuild, layout: Layout) -> tuple[SourceRecord, list[DataFile]]:
    counts, files, name = Counts(), [], build.job.name
    shards = refreshed(build.shards)
    write = partial(layout.write, build)
    written = map(write, shards) if store.local else in_order(write, shards, _REMOTE_WRITERS, ahead=_REMOTE_WRITERS)
    for rows, shard_files in progress(written, f"{name}: write", total=len(shards), unit="shards"):
        counts.add(rows)
        files += shard_files
    shards[0].remove(
        [path for number, paths in list_files(store, name).items() if number >= len(shards) for path in paths]
    )
    store.remove(store.sizes(f"{cache_folder(name)}/fits").keys() - set(build.fits))
    return counts.record(build), files


def _record(
    recipe: Recipe,
    jobs: Sequence[Job],
    models: dict[str, str],
    written: Sequence[tuple[SourceRecord, list[DataFile]]],
) -> BuildRecord:
    names = {entry: job.name for job in jobs for entry in job.entries}
    published = recipe.published and recipe.published.model_copy(
        update={"sources": {names.get(entry, entry): hours for entry, hours in recipe.published.sources.items()}}
    )
    # The stages of `converse` play no part in a build, and name endpoints.
    settings = {key: value for key, value in recipe.settings.items() if key not in ("published", *STAGES)}
    settings["sources"] = {job.name: job.settings for job in jobs if recipe.sources.keys() & job.entries}
    return BuildRecord(
        phoasr_version=next((each.version for each in distributions(name="phoasr")), "unknown"),
        recipe_name=recipe.name,
        recipe=without_paths(json.loads(json.dumps(settings, default=str))),
        refined=recipe.build.refined_name,
        extended=recipe.build.extended_name,
        models=without_paths(models),
        published=published,
        sources=[source for source, _ in written],
        files=[file for _, files in written for file in files],
    )


def _finish(store: Store, record: BuildRecord) -> None:
    """The record comes after the card, since it marks the build as finished."""
    text = record.model_dump_json(indent=1).encode()
    if store.read(RECORD_FILE) != text or not store.exists(CARD_FILE):
        from phoasr.model_cards.dataset_card import render

        store.unpublish()
        store.write(CARD_FILE, render(record).encode())
        store.write(RECORD_FILE, text)
    if store.local and not store.exists(REPORT_FILE):
        from phoasr.reporting import report

        report(store.root)
