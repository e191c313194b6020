"""Makes conversations for multi-speaker training, from scripts and voices or from real clips."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from phoasr.conversing.run import Run
from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders.conversations.settings import STAGES
from phoasr.recipes import DEFAULT_RECIPE
from phoasr.recipes.recipe import unknown_name
from phoasr.runner.planning import suggesting_light


@suggesting_light()
def converse(
    out: str | Path,
    stage: str | None = None,
    source: str | Path | None = None,
    *,
    recipe: str | Path = DEFAULT_RECIPE,
    language: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    limit: int | None = None,
) -> dict[str, Any]:
    """Run `write`, `speak` and `mix` in the folder `out`, or one `stage`, redoing nothing that is already there.

    The `source` of `speak` is a file of scripts, and that of `mix` a source of real clips, of which `limit` rows are
    read. Without one, a stage takes what the one before it left in `out`. `settings` overrides the recipe, as in
    `{"write.conversations": 10}`. Returns what each stage made, by its name.
    """
    if stage is not None and stage not in STAGES:
        raise unknown_name("stage", stage, STAGES)
    if source is not None and stage not in ("speak", "mix"):
        raise PhoasrError("Only `speak` and `mix` take a source. For real clips: phoasr converse mix SOURCE --out DIR.")
    run = Run.of(out, recipe, language, seed, settings or {}, limit)
    # Every stage is set up before the first one runs, so that a missing voice does not show only after hours.
    prepared = {name: _prepare(name, run, source, alone=bool(stage)) for name in ([stage] if stage else STAGES)}
    with run.folder.claimed():
        return {name: work() for name, work in prepared.items()}


def _prepare(stage: str, run: Run, source: str | Path | None, alone: bool) -> Callable[[], Any]:
    if stage == "write":
        from phoasr.dataset_builders.conversations.writing import write

        return partial(write, run.folder, run.recipe.write, run.script_language, run.seed)
    if stage == "speak":
        from phoasr.conversing.speaking import Speaking

        return Speaking(run, source, alone)
    from phoasr.conversing.simulating import Simulation

    return Simulation(run, source)
