"""Everything that is settled before the first row: the sources, their steps and their models."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import ModelUnavailable, model_commit
from phoasr.dataset_builders import Source, open_source, source_name
from phoasr.processors import STEP_NAMES, Step
from phoasr.processors.clean import Clean
from phoasr.processors.segment import Segment
from phoasr.recipes import BuildSettings, Recipe, load_recipe
from phoasr.recipes.recipe import unknown_name
from phoasr.runner.decoding import Preparation

Sources = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Job:
    """One source, and the steps that are on for it."""

    source: Source
    options: dict[str, Any]
    steps: dict[str, Step]

    @property
    def name(self) -> str:
        return self.source.name

    def preparation(self, settings: BuildSettings, **options: bool) -> Preparation:
        segment, clean = self.steps.get("segment"), self.steps.get("clean")
        return Preparation(cast(Segment | None, segment), cast(Clean | None, clean), settings.decode_seconds, **options)


def read_recipe(
    recipe: str | Path, settings: Mapping[str, Any] | None, language: str | None, limit: int | None
) -> Recipe:
    shorthands = {"language": language, "source.limit": limit}
    return load_recipe(
        recipe, {key: value for key, value in shorthands.items() if value is not None} | dict(settings or {})
    )


def plan_jobs(sources: Sources, recipe: Recipe, steps: Iterable[str] = STEP_NAMES) -> list[Job]:
    """Open the sources; with none, those of the recipe."""
    recipe.check(steps)
    specs = [str(sources)] if isinstance(sources, str | Path) else [str(source) for source in sources]
    specs = specs or [f"{name}={own['path']}" if own.get("path") else name for name, own in recipe.sources.items()]
    if not specs:
        raise PhoasrError(f"Name a SOURCE: the recipe {recipe.name} has none of its own.")
    names = [source_name(spec) for spec in specs]
    for name in recipe.overrides.get("sources", ()):
        if name not in names:
            raise unknown_name("source", name, names, "sources.")
    jobs = [_open(spec, name, recipe, steps) for spec, name in zip(specs, names, strict=True)]
    folders = [job.name.casefold() for job in jobs]
    if twice := next((name for name in folders if folders.count(name) > 1), None):
        raise PhoasrError(f"Two sources are called {twice}. Give one another name, as NAME=PATH.")
    return jobs


def check_models(jobs: Iterable[Job]) -> dict[str, str]:
    """Fetch the steps' models and return their commits. Most runs never load `segment`'s, so it is fetched on use."""
    steps = [step for job in jobs for step in job.steps.values() if step.name != "segment"]
    try:
        return {model: model_commit(model) for step in steps for model in step.models()}
    except ModelUnavailable as error:
        raise PhoasrError(f"{error} `--recipe light` uses small public models instead.") from error


def _open(spec: str, name: str, recipe: Recipe, steps: Iterable[str]) -> Job:
    options = recipe.source_options(name)
    if "=" in spec:
        options.pop("path", None)
    return Job(open_source(spec, **options), options, recipe.steps(name, steps))
