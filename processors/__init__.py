"""The steps. Each is a function for `Dataset.map`, and has a `keeps` for `Dataset.filter`."""

import importlib
from typing import Any

from phoasr.processors.step import Corpus, Step

# In the order of a build. The step `name` is the class `Name` in `name.py`.
STEP_NAMES = (
    "segment",
    "clean",
    "classify",
    "balance",
    "transcribe",
    "verify",
    "punctuate",
    "expand",
    "align",
    "split",
)

__all__ = ["STEP_NAMES", "Corpus", "Step", "step_class"]


def step_class(name: str) -> type[Step]:
    """The class of a step, imported only now."""
    return getattr(importlib.import_module(f"{__name__}.{name}"), name.capitalize())


def __getattr__(name: str) -> Any:
    if name.istitle() and name.lower() in STEP_NAMES:
        return step_class(name.lower())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
