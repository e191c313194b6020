"""Everything that is settled before the first row: the sources, their steps and their models."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import ModelUnavailable, model_commit
from phoasr.dataset_builders import Source, open_source, source_name
from phoasr.dataset_builders.opening import slug, source_path
from phoasr.processors import STEP_NAMES, Step
from phoasr.processors.clean import Clean
from phoasr.processors.segment import Segment
from phoasr.recipes import BuildSettings, Recipe, load_recipe
from phoasr.recipes.recipe import Settings, unknown_name
from phoasr.runner.decoding import Preparation

Sources = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Job:
    """One source, and the steps that are on for it."""

    source: Source
    # Its keys under `sources` in a recipe, and what those say together.
    entries: tuple[str, ...]
    settings: Settings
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


def plan_jobs(sources: Sources, recipe: Recipe, steps: Collection[str] = STEP_NAMES) -> list[Job]:
    recipe.check(steps)
    jobs = [open_job(spec, recipe, steps) for spec in source_specs(sources, recipe)]
    names = [job.name for job in jobs]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise PhoasrError(f"Two sources are called {twice}. Give one another name, as NAME=PATH.")
    entries = [entry for job in jobs for entry in job.entries]
    for name in recipe.overrides.get("sources", ()):
        if slug(str(name)) not in entries:
            raise unknown_name("source", name, entries, "sources.")
    return jobs


def source_specs(sources: Sources, recipe: Recipe) -> list[str]:
    """The sources that were named, or else the recipe's own."""
    specs = [str(sources)] if isinstance(sources, str | Path) else [str(source) for source in sources]
    specs = specs or [f"{name}={own['path']}" if own.get("path") else name for name, own in recipe.sources.items()]
    if not specs:
        raise PhoasrError(f"Name a SOURCE: the recipe {recipe.name} has none of its own.")
    return specs


def open_job(spec: str, recipe: Recipe, steps: Collection[str] = STEP_NAMES) -> Job:
    """A source takes the settings under its name, over those for its path, over those of the corpus that it is."""
    name, path = source_name(spec), source_path(spec)

    def opened(inherited: list[str]) -> Job:
        own = recipe.inheriting(name, inherited)
        options = own.source_options(name)
        if spec != name:
            # The place that was typed beats the recipe's.
            options.pop("path", None)
        source = open_source(spec, **options)
        return Job(
            source, (*inherited, name), own.sources[name], own.over(name, source.step_defaults).steps(name, steps)
        )

    same = [entry for entry, own in recipe.sources.items() if path and source_path(own.get("path") or "") == path]
    # Several entries may read one place, each in its own way.
    same = [] if name in same else same
    job = opened(same)
    corpus = job.source.corpus
    if corpus and corpus.name in recipe.sources and corpus.name not in job.entries:
        return opened([corpus.name, *same])
    return job


def check_models(jobs: Iterable[Job]) -> dict[str, str]:
    """Fetch the steps' models and return their commits. Most runs never load `segment`'s, so it is fetched on use."""
    steps = [step for job in jobs for step in job.steps.values() if step.name != "segment"]
    return {model: model_commit(model) for step in steps for model in step.models()}


@contextmanager
def suggesting_light() -> Iterator[None]:
    try:
        yield
    except ModelUnavailable as error:
        raise PhoasrError(f"{error} `--recipe light` uses small public models instead.") from error
