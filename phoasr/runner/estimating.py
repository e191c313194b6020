"""`--dry-run`: what a build would read, store and take, without downloading a model or writing a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from phoasr.core.errors import PhoasrError
from phoasr.core.progress import note
from phoasr.dataset_builders.corpora import corpus_named
from phoasr.processors import Step
from phoasr.recipes import DEFAULT_RECIPE, Recipe
from phoasr.runner.planning import Sources, open_job, read_recipe, source_specs
from phoasr.runner.summary import table
from phoasr.runner.workers import core_count

# 16 kHz speech as FLAC.
_BYTES_AN_HOUR = 65e6
# Seconds for an hour of audio: on one core with the `light` models, and on one H100 with large ones.
# `make bench` measured the first; the second is a guess. `transcribe` is left out: its rows are not verified.
_COSTS = {"clean": (4, 1), "verify": (250, 15), "punctuate": (150, 15), "expand": (1, 1), "align": (150, 2)}


@dataclass(frozen=True)
class SourceEstimate:
    """None where the source does not say."""

    name: str
    license: str | None
    rows: int | None
    hours: float | None
    download_bytes: int | None


@dataclass(frozen=True)
class Estimate:
    sources: list[SourceEstimate]
    # The steps that load each model.
    models: dict[str, list[str]]
    disk_bytes: float
    cpu_seconds: float
    gpu_seconds: float

    def __str__(self) -> str:
        lines = [["source", "rows", "hours", "download", "licence"]]
        lines += [
            [
                each.name,
                _shown(each.rows, ","),
                _shown(each.hours, ",.2f"),
                _size(each.download_bytes),
                each.license or "unknown",
            ]
            for each in self.sources
        ]
        hours = sum(each.hours or 0 for each in self.sources)
        download = sum(each.download_bytes or 0 for each in self.sources)
        lines.append(["all", "", f"{hours:,.2f}", _size(download or None), ""])
        models = [["model", "steps"], *([model, ", ".join(steps)] for model, steps in self.models.items())]
        totals = [
            f"Disk: about {_size(self.disk_bytes)}, beside the models.",
            f"Time, a rough estimate that ignores caps: {_duration(self.cpu_seconds)} on this machine's "
            f"{core_count()} cores with small models, or {_duration(self.gpu_seconds)} on one H100 with large ones.",
        ]
        if unknown := [each.name for each in self.sources if each.hours is None]:
            totals.append(f"Both leave out {', '.join(unknown)}, whose hours are not known.")
        return "\n\n".join([table(lines), table(models), "\n".join(totals)])


def estimate(
    sources: Sources,
    *,
    recipe: str | Path = DEFAULT_RECIPE,
    language: str | None = None,
    settings: Mapping[str, Any] | None = None,
    limit: int | None = None,
) -> Estimate:
    """What `build` with the same arguments would need."""
    chosen = read_recipe(recipe, settings, language, limit)
    chosen.check()
    sized = [_size_up(spec, chosen) for spec in source_specs(sources, chosen)]
    models: dict[str, list[str]] = {}
    disk = cpu = gpu = 0.0
    for size, steps in sized:
        hours = size.hours or 0
        disk += hours * _BYTES_AN_HOUR + chosen.build.raw * (size.download_bytes or hours * _BYTES_AN_HOUR)
        for name, step in steps.items():
            on_core, on_gpu = _COSTS.get(name, (0, 0))
            cpu, gpu = cpu + hours * on_core / core_count(), gpu + hours * on_gpu
            for model in step.models():
                models[model] = list(dict.fromkeys([*models.get(model, []), name]))
    return Estimate([size for size, _ in sized], models, disk, cpu, gpu)


def _size_up(spec: str, recipe: Recipe) -> tuple[SourceEstimate, dict[str, Step]]:
    try:
        job = open_job(spec, recipe)
        return SourceEstimate(job.name, job.source.license, *job.source.estimate()), job.steps
    except PhoasrError as error:
        # People plan before they ask for access to a corpus.
        if not (corpus := corpus_named(spec)):
            raise
        note(f"{corpus.name} cannot be read now, so its published hours are shown. {error}")
        return SourceEstimate(corpus.name, corpus.license, None, corpus.hours, None), recipe.steps(corpus.name)


def _shown(value: float | None, style: str) -> str:
    return "?" if value is None else format(value, style)


def _size(count: float | None) -> str:
    return "?" if count is None else tqdm.format_sizeof(count, "B")


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} h" if seconds >= 5400 else f"{max(1, round(seconds / 60))} min"
