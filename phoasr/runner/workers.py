"""Processes that run functions, and whose death costs only the call in progress."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, Protocol, TypeVar

from phoasr.core.errors import PhoasrError

Item = TypeVar("Item")
Result = TypeVar("Result")


class WorkerDied(Exception):
    """The worker crashed, hung or was killed during a call."""


class Worker(Protocol):
    # False once it cannot take another call.
    usable: bool

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result: ...

    def close(self) -> None: ...


class Process:
    """A worker on this machine. It starts again after a crash, and never imports the caller's `__main__`."""

    def __init__(self, environment: dict[str, str] | None = None, *, fork: bool = False) -> None:
        self.environment, self.usable = environment or {}, True
        self._start(fork)

    def _start(self, fork: bool) -> None:
        if fork:
            context: Any = multiprocessing.get_context("fork")
        else:
            from loky.backend import get_context

            context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, os.getpid(), self.environment))
        self.process.start()
        theirs.close()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self.pipe.closed:
            self._start(fork=False)
        try:
            self.pipe.send((function, arguments))
            result, error = self.pipe.recv()
        except (EOFError, ConnectionError) as cause:
            self.pipe.close()
            self.process.join()
            raise WorkerDied from cause
        if error:
            raise error
        return result

    def close(self) -> None:
        self.usable = False
        self.process.terminate()
        self.process.join()


class Pool:
    """Gives each call to an idle worker. Any thread may call."""

    def __init__(self, workers: Sequence[Worker]) -> None:
        self.workers = workers
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in workers:
            self._idle.put(worker)

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        while any(worker.usable for worker in self.workers):
            try:
                worker = self._idle.get(timeout=0.1)
            except queue.Empty:
                continue
            if worker.usable:
                try:
                    return worker.call(function, *arguments)
                finally:
                    self._idle.put(worker)
        raise PhoasrError("No worker is left. Finished shards are safe: run the same command to go on.")

    def close(self) -> None:
        for worker in self.workers:
            worker.close()


def in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int) -> Iterator[Result]:
    """`map` over threads, which takes only so many items ahead of the result that is due."""
    executor = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def gpu_environments() -> list[dict[str, str]]:
    """For each local GPU, the environment of a process that sees only that one."""
    import torch

    count = torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:count] if visible else map(str, range(count))
    threads = str(max(1, core_count() // max(1, count)))
    return [{"CUDA_VISIBLE_DEVICES": name, "OMP_NUM_THREADS": threads} for name in names]


def _serve(pipe: Connection, parent: int, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    # Ctrl-C reaches every process of the terminal, and the parent decides what ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    while True:
        try:
            function, arguments = pipe.recv()
        except (EOFError, ConnectionError):
            return
        try:
            pipe.send((function(*arguments), None))
        except Exception as error:
            error.add_note(traceback.format_exc())
            pipe.send((None, error))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)
