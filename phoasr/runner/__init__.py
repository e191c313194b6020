"""Takes the shards of sources through the steps of a recipe."""

import importlib
from typing import Any

# Imported on first use: one step alone should not pay for what a build needs.
_MODULES = {"build": "building", "estimate": "estimating", "run_step": "stepping"}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
