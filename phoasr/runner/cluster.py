"""Workers on a Ray cluster: one for each GPU, or where there is none, one for each node."""

import logging
import os
from collections.abc import Callable
from typing import Any, TypeVar

from phoasr.core.errors import PhoasrError, import_extra
from phoasr.runner.workers import Pool, WorkerDied

Result = TypeVar("Result")


class Cluster(Pool):
    def __init__(self, address: str) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        self._ray = ray = import_extra("ray", "ray")
        self._connected_here = not ray.is_initialized()
        if self._connected_here:
            try:
                ray.init(address=address, logging_level=logging.WARNING)
            except (ConnectionError, ValueError) as error:
                raise PhoasrError(f"No Ray cluster answers at {address}: {error}") from error
        nodes = [(node["NodeID"], node["Resources"]) for node in ray.nodes() if node["Alive"]]
        on_gpus = [
            _Actor(ray, node, cpus=int(has.get("CPU", 0) // has["GPU"]), gpus=1)
            for node, has in nodes
            for _ in range(int(has.get("GPU", 0)))
        ]
        super().__init__(
            on_gpus or [_Actor(ray, node, int(has["CPU"]), gpus=0) for node, has in nodes if has.get("CPU")]
        )

    def close(self) -> None:
        super().close()
        if self._connected_here:
            self._ray.shutdown()


class _Actor:
    """One process, so that a model is loaded once. It restarts on its node, and is given up when the node goes."""

    def __init__(self, ray: Any, node: str, cpus: int, gpus: int) -> None:
        self._ray, self.usable = ray, True
        place = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
        remote = ray.remote(num_cpus=cpus, num_gpus=gpus, max_restarts=-1, scheduling_strategy=place)
        self._actor = remote(_Caller).remote()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        errors = self._ray.exceptions
        try:
            return self._ray.get(self._actor.call.remote(function, arguments))
        except errors.RayTaskError as error:
            raise error.cause from error
        except errors.RayError as error:
            if isinstance(error, errors.ActorUnschedulableError) or not self._answers():
                self.usable = False
            raise WorkerDied from error

    def _answers(self) -> bool:
        """Waits while Ray restarts the actor or finds that its node is dead."""
        try:
            self._ray.get(self._actor.call.options(max_task_retries=-1).remote(int, ()))
        except self._ray.exceptions.RayError:
            return False
        return True

    def close(self) -> None:
        self.usable = False
        self._ray.kill(self._actor)


class _Caller:
    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return function(*arguments)
