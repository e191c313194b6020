"""Keeps the builder's folders out of what is published."""

import re
from typing import Any

_WHOLE = re.compile(r"(?:~?/|[A-Za-z]:[\\/])(?:[^\n]*[\\/])?(?=[^\\/\n]+[\\/]?$)")
_WITHIN = re.compile(r"(?<![^\s(\"'=])(?:~?/|[A-Za-z]:[\\/])(?:[^\\/\n()\"']+[\\/])+")


def without_paths(value: Any) -> Any:
    """Text or JSON values, with each absolute path cut down to its last part."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(each) for each in value]
    if not isinstance(value, str):
        return value
    whole = _WHOLE.match(value)
    return value[whole.end() :] if whole else _WITHIN.sub("", value)
