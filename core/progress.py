"""Progress and notes, on stderr so that stdout holds results only."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, *, total: float | None = None, unit: str = "rows") -> tqdm:
    """A bar that appears once work has lasted a second, and updates rarely when stderr is a log."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, desc=label, total=total, unit=f" {unit}", delay=1, mininterval=interval, leave=False)


def note(message: str) -> None:
    """Tell the user something without breaking a bar."""
    tqdm.write(message, file=sys.stderr)
