"""Fits steps to a source and takes its shards through them, doing only what is not cached."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache

import pyarrow as pa

from phoasr.core.progress import progress
from phoasr.core.rows import COLUMNS, digest, to_table
from phoasr.processors import Step
from phoasr.runner.devices import Devices, call, call_each
from phoasr.runner.keys import step_key
from phoasr.runner.shards import Shard, cache_folder, has_cleaned_audio, open_audio, read_corpus, refreshed

# Each pass's fits see the passes before it. The models share a pass, so that they can share an encoder's output.
PASSES = (("classify",), ("balance",), ("transcribe", "verify", "punctuate", "expand", "align"))
_WITHOUT_AUDIO = ("balance", "expand", "extend")
_CPU_CHUNK_ROWS = 128
_GPU_CHUNK_ROWS = 512


def fit_path(step: Step, shards: Sequence[Shard], *more: object) -> str:
    key = digest(step_key(step), [shard.key for shard in shards], more)
    return f"{cache_folder(shards[0].source)}/fits/{step.name}-{key}.json"


def fit_steps(steps: Sequence[Step], shards: Sequence[Shard], devices: Devices) -> list[Step]:
    """The steps with their fits, which are made once and stored."""
    store = shards[0].store
    paths = {step.name: fit_path(step, shards) for step in steps if type(step).fit is not Step.fit}
    if unfitted := [step for step in steps if step.name in paths and not store.exists(paths[step.name])]:
        call(devices.pool(with_models=True) if _has_models(unfitted) else None, _fit, unfitted, shards)
    fits = {name: store.read_json(path) for name, path in paths.items()}
    return [step.model_copy(update={"fitted": fits.get(step.name)}) for step in steps]


def run_pass(plans: Sequence[tuple[Shard, Sequence[Step]]], devices: Devices) -> list[Shard]:
    """The shards with the columns of their steps."""
    # A fit can be large, and shards mostly share their steps.
    distinct = {id(step): step for _, steps in plans for step in steps}
    keys = {identity: step_key(step) for identity, step in distinct.items()}
    finished, tasks = [], []
    for shard, steps in plans:
        stages = [shard]
        for step in steps:
            stages.append(stages[-1].after(step.name, digest(stages[-1].key, keys[id(step)])))
        finished.append(stages[-1])
        if (first := next((index for index, stage in enumerate(stages[1:]) if not stage.done), None)) is not None:
            tasks.append((stages[first:], steps[first:]))
    if not tasks:
        return finished
    names = dict.fromkeys(step.name for _, steps in tasks for step in steps)
    pool = devices.pool(any(_has_models(steps) for _, steps in tasks))
    total = sum(len(stages[0].table({"rejected"})) for stages, _ in tasks)
    with progress(None, f"{finished[0].source}: {', '.join(names)}", total=total) as bar:
        if pool:
            for rows in call_each(pool, run_shard, tasks):
                bar.update(rows)
        else:
            for task in tasks:
                run_shard(*task, bar.update)
    return refreshed(finished)


def run_shard(stages: Sequence[Shard], steps: Sequence[Step], advance: Callable[[int], object] = int) -> int:
    """The unit of work everywhere: take the first of `stages` through the steps, and store each of the others."""
    table = stages[0].table()
    written: list[list[pa.Table]] = [[] for _ in steps]
    with ExitStack() as stack:
        needs_audio = any(step.models() or step.name not in _WITHOUT_AUDIO for step in steps)
        audio = stack.enter_context(open_audio(stages[0])) if needs_audio else None
        size = _chunk_rows() if _has_models(steps) else _GPU_CHUNK_ROWS
        for start in range(0, max(1, len(table)), size):
            rows = table.slice(start, size).to_pylist()
            for row in rows:
                row["audio"] = audio[row["id"]] if audio and has_cleaned_audio(row) else None
            for step, parts in zip(steps, written, strict=True):
                parts.append(to_table(step.run(rows), step.writes | {"rejected": COLUMNS["rejected"]}))
            advance(len(rows))
    for stage, parts in zip(stages[1:], written, strict=True):
        stage.save(pa.concat_tables(parts))
    return len(table)


def _fit(steps: Sequence[Step], shards: Sequence[Shard]) -> None:
    corpus = read_corpus(shards, steps[0].reads if len(steps) == 1 else None)
    for step in steps:
        shards[0].store.write_json(fit_path(step, shards), step.fit(corpus).fitted)


def _has_models(steps: Sequence[Step]) -> bool:
    return any(step.models() for step in steps)


@cache
def _chunk_rows() -> int:
    from phoasr.core.models.device import best_device

    return _CPU_CHUNK_ROWS if best_device().type == "cpu" else _GPU_CHUNK_ROWS
