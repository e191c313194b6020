"""Refuses a rerun that would throw finished work away by accident."""

import os
from collections.abc import Sequence

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import Row
from phoasr.dataset_builders import Source
from phoasr.runner.shards import Shard, cache_folder, has_cleaned_audio
from phoasr.runner.store import Store


def refuse_smaller_limit(store: Store, source: Source, rows_built: int) -> None:
    if (limit := source.options.limit) and limit < rows_built:
        raise PhoasrError(
            f"{store.location} has {rows_built:,} rows of {source.name}, and a limit of {limit:,} would delete the "
            f"rest. Give another --out, {_or_start_anew(store, source)}"
        )


def other_source(store: Store, source: Source, earlier_origin: str) -> PhoasrError:
    return PhoasrError(
        f"In {store.location}, {source.name} is {earlier_origin}, and {source.origin} would replace it. "
        f"Give the new source another name, as NAME=PATH, {_or_start_anew(store, source)}"
    )


def refuse_vanished_audio(built: Shard, source: Source, rows: Sequence[Row]) -> None:
    """A shard that loses all of its audio at once has most likely lost its drive."""
    missing = [row for row in rows if _is_missing(row)]
    if not missing or any(not row["rejected"] and not _is_missing(row) for row in rows):
        return
    if (clips := sum(map(has_cleaned_audio, built.table({"audio_hash"}).to_pylist()))) > 1:
        raise PhoasrError(
            f"The audio of {source.name} is missing from {missing[0]['id']} on, and going on would delete at least "
            f"{clips:,} finished clips. Mount its drive or put the files back, {_or_start_anew(built.store, source)}"
        )


def _is_missing(row: Row) -> bool:
    if row["rejected"]:
        return "missing audio file" in row["rejected"]
    audio = row["audio"] or {}
    return audio.get("bytes") is None and not os.path.exists(audio.get("path") or "")  # noqa: PTH110


def _or_start_anew(store: Store, source: Source) -> str:
    return f"or delete {store.location}/{cache_folder(source.name)} to build {source.name} anew."
