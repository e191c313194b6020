"""Keeps the builder's folders out of what is published."""

import os
import re
from pathlib import PurePath
from typing import Any

_WHOLE = re.compile(r"(?:(?:~|\.\.?)?/|[A-Za-z]:[\\/])(?:[^\n]*[\\/])?(?=[^\\/\n]+[\\/]?$)")
_WITHIN = re.compile(r"(?<![^\s(\"'=])(?:~?/|[A-Za-z]:[\\/])(?:[^\\/\n()\"']+[\\/])+")
_WORD_WITH_SLASH = re.compile(r"(?<![^\s(\"'=])[^\s()\"'=/]+/[^\s()\"',]+")


def without_paths(value: Any) -> Any:
    """Text or JSON values, with each local path cut down to its last part."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(each) for each in value]
    if not isinstance(value, str):
        return value
    whole = _WHOLE.match(value)
    if whole:
        return value[whole.end() :]
    return _WORD_WITH_SLASH.sub(lambda word: _name_if_local(word[0]), _name_if_local(_WITHIN.sub("", value)))


def _name_if_local(text: str) -> str:
    """Only the disk tells a relative path from a Hub id."""
    return PurePath(text).name if PurePath(text).parent.parts and os.path.exists(text) else text  # noqa: PTH110
