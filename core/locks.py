"""Keeps two runs from writing to one folder."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from phoasr.core.errors import PhoasrError


def locked(file: Path, out: str | Path, holder: str = "run") -> AbstractContextManager[Any]:
    """Take the lock of the folder `out`, which is kept in `file`, until the end of a `with`."""
    try:
        # The workers of a killed run hold its lock for a moment more.
        return FileLock(file).acquire(timeout=1)
    except Timeout as error:
        raise busy(out, holder) from error


def busy(out: str | Path, holder: str, particulars: str = "") -> PhoasrError:
    return PhoasrError(f"Another {holder} is writing to {out}{particulars}. Wait for it, or give another --out.")
