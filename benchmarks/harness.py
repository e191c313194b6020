"""What the benchmarks share: the data, the peers' environment, a clock and one way to report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PHOASR_DATA", ROOT.parent / "shared" / "data"))
PEERS = Path(os.environ.get("PHOASR_PEERS", ROOT / ".venv-peers"))
PEER_PYTHON = PEERS / "bin" / "python"

missed: list[str] = []


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run_phoasr(*arguments: object) -> float:
    """The seconds that a command takes, start-up included."""
    return seconds(lambda: subprocess.run([sys.executable, "-m", "phoasr", *map(str, arguments)], check=True))


def run_peer(script: str, *arguments: object, python: str | Path = PEER_PYTHON) -> float:
    """The seconds that a script of `peers/` takes, by default in the peers' environment, start-up included."""
    command = [python, Path(__file__).parent / "peers" / script, *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True))


def show(
    label: str, value: float, unit: str = "", *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print a figure, and whether it meets its target if it has one."""
    line = f"{label:<72}{value:>10.4g} {unit}"
    if at_least is not None or at_most is not None:
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        target = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
        line = f"{line:<92}{'met' if met else 'MISSED'}: {target}"
        if not met:
            missed.append(label)
    print(line, flush=True)
