"""Where the shards' steps run: in this process, in one process for each GPU, or on a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeVar

from phoasr.core.errors import PhoasrError
from phoasr.core.progress import note
from phoasr.runner.workers import Pool, Process, WorkerDied, gpu_environments, in_order

Result = TypeVar("Result")

_ATTEMPTS = 3


class Devices:
    """Starts nothing, and imports no torch, until there is work."""

    def __init__(self, ray: str | None = None) -> None:
        self._ray = ray
        self._pool: Pool | None = None

    def __enter__(self) -> Self:
        if self._ray:
            from phoasr.runner.cluster import Cluster

            self._pool = Cluster(self._ray)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def pool(self, with_models: bool) -> Pool | None:
        """The workers for a pass, or None where it runs in this process."""
        if self._ray:
            return self._pool
        if with_models and not self._pool and len(environments := gpu_environments()) > 1:
            self._pool = Pool([Process(environment) for environment in environments])
        return self._pool if with_models else None


def call(pool: Pool | None, function: Callable[..., Result], *arguments: Any) -> Result:
    if pool is None:
        return function(*arguments)
    for _ in range(_ATTEMPTS):
        try:
            return pool.call(function, *arguments)
        except WorkerDied:
            if any(worker.usable for worker in pool.workers):
                note("A worker was lost; its shard is done again.")
    raise PhoasrError(
        f"Workers died {_ATTEMPTS} times on one shard, perhaps for lack of memory. "
        "Finished shards are safe: run the same command to go on."
    )


def call_each(pool: Pool, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]) -> Iterator[Result]:
    return in_order(lambda task: call(pool, function, *task), tasks, len(pool.workers), ahead=len(tasks))
