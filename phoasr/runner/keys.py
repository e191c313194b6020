"""What a cached result depends on."""

import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from phoasr.core.models.checkpoints import model_commit
from phoasr.core.rows import Row, digest
from phoasr.processors import Step

_HEAD_BYTES = 1 << 20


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


def content_key(row: Row) -> str:
    """A row's text and the start of its audio, which a copy of its source has too."""
    audio = row["audio"] or {}
    head = (audio.get("bytes") or b"")[:_HEAD_BYTES]
    if not head and audio.get("path"):
        with suppress(OSError), open(audio["path"], "rb") as file:  # noqa: PTH123
            head = file.read(_HEAD_BYTES)
    return digest(row["raw_text"], zlib.crc32(head))


def _identity(value: Any) -> Any:
    if isinstance(value, Step):
        return step_key(value)
    if isinstance(value, list | tuple):
        return [_identity(each) for each in value]
    if isinstance(value, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(value)):  # noqa: PTH111, PTH113
        return [value, _stamp(path)]
    return value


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
