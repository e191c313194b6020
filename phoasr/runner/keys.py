"""What a cached result depends on."""

import os
import zlib
from collections.abc import Iterable
from typing import Any

from phoasr.core.models.checkpoints import model_commit
from phoasr.core.rows import Row
from phoasr.processors import Step
from phoasr.runner.store import digest


def settings_key(step: Step) -> str:
    """A step's code and settings, and the files that its settings name."""
    values = {name: value for name, value in step if name != "fitted"}
    return digest(step.name, step.version, {name: _identity(value) for name, value in values.items()})


def step_key(step: Step) -> str:
    """All that decides what a step does to a row."""
    return digest(settings_key(step), [model_commit(model) for model in step.models()], step.fitted)


def rows_key(rows: Iterable[Row]) -> str:
    """A source's rows as they came. A file counts by its name, size and time, so its folder may move."""
    return digest([row | {"audio": _audio_identity(row["audio"] or {})} for row in rows])


def _identity(value: Any) -> Any:
    if isinstance(value, Step):
        return step_key(value)
    if isinstance(value, list | tuple):
        return [_identity(each) for each in value]
    return [value, _stamp(value)] if isinstance(value, str | os.PathLike) and os.path.isfile(value) else value  # noqa: PTH113


def _audio_identity(audio: Row) -> Any:
    if audio.get("bytes") is not None:
        return len(audio["bytes"]), zlib.crc32(audio["bytes"])
    return audio.get("path") and _stamp(audio["path"])


def _stamp(path: Any) -> tuple[str, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return os.path.basename(path), status.st_size, status.st_mtime_ns  # noqa: PTH119
