"""`segment` and `clean` in worker processes, so that they use every core and a bad file costs one row."""

import faulthandler
import os
import pickle
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.rows import HINTS, Row, reject
from phoasr.processors.clean import Clean
from phoasr.processors.segment import Segment
from phoasr.runner.workers import Pool, Process, WorkerDied, core_count, gpu_environments, in_order

_CHUNK_ROWS = 32
_CHUNK_BYTES = 4 << 20
# `raw` stores no larger file: only a recording that was rejected whole can be.
_MAX_RAW_BYTES = 64 << 20
# Before it counts as hung, work on a recording may take this share of its length, many times what it should.
_CUTTING_SHARE = 0.25
_ALIGNING_SHARE = 2
_LOAD_SECONDS = 600
# What native decoders and resamplers raise when a header lies.
_DAMAGED_FILE_ERRORS = (ValueError, RuntimeError, ArithmeticError, MemoryError, EOFError)


@dataclass(frozen=True)
class Preparation:
    """What a worker does with a source's row. With `raw`, each clip also has its `original` audio."""

    segment: Segment | None
    clean: Clean | None
    timeout: float
    raw: bool = False
    audio: bool = True
    # Cut only what the source marked for cutting, and leave long files for `clean` to reject.
    only_hinted: bool = False

    def __getstate__(self) -> dict[str, Any]:
        """Pickling a step looks up its model, which most runs of `segment` never need."""
        return vars(self) | {"segment": self.segment and dict(self.segment)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, segment=state["segment"] and Segment(**state["segment"]))

    def clips(self, row: Row, with_model: bool) -> Iterator[Row]:
        self._allow(0)
        if not self.segment or (self.only_hinted and not any(row.get(hint) for hint in HINTS)):
            clip = _without_hints(row)
            if row.get("span"):
                reject(clip, "segment", "turned off, but the row is a part of a recording")
                clip["audio"] = None
            yield self._finish(clip)
            return
        if self.segment.wants(row):
            length = _seconds(row) or 3600
            self._allow(_LOAD_SECONDS + _ALIGNING_SHARE * length if with_model else _CUTTING_SHARE * length)
            if not with_model and self.segment.needs_model(row):
                raise _NeedsModel
        yield from map(self._finish, self.segment.cut(row))

    def failed(self, row: Row, particulars: str) -> Row:
        clip = _without_hints(row) | {"audio": None}
        reject(clip, "clean" if self.clean else "segment", f"broken audio ({particulars})")
        return clip

    def _finish(self, clip: Row) -> Row:
        as_it_came = clip["audio"]
        if self.clean and clip["rejected"] is None:
            self.clean.run([clip])
        elif clip["duration"] is None:
            clip["duration"] = _seconds(clip)
        if self.raw:
            clip["original"] = _original(as_it_came, clip["rejected"])
        if clip["rejected"] or not self.audio:
            clip["audio"] = None
        return clip

    def _allow(self, more_seconds: float) -> None:
        # A watchdog outside the interpreter, which also ends a process that hangs in native code.
        faulthandler.dump_traceback_later(self.timeout + more_seconds, exit=True, file=_NOWHERE)


class Decoders:
    """One light process for each core, and once a recording has text to align, one with a model for each device."""

    def __init__(self, workers: int | None, scratch: str | None = None) -> None:
        self._count = workers or core_count()
        self._scratch = scratch
        self._cutters: Pool | None = None
        self._starting = threading.Lock()
        # The models that cutting has loaded since this was last emptied.
        self.models: set[str] = set()

    def __enter__(self) -> Self:
        # These never touch torch, so where forking is safe it spares each of them half a second of imports.
        self._light = Pool([Process(fork=sys.platform == "linux") for _ in range(self._count)])
        self._spools = tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._light.close()
        with self._starting:
            if self._cutters:
                self._cutters.close()
            self._cutters = Pool([])
        self._spools.cleanup()

    def clips(self, rows: Iterable[Row], preparation: Preparation) -> Iterator[Row]:
        """The clips of the rows, in order."""
        chunks = batches(rows, _CHUNK_ROWS, _CHUNK_BYTES)
        for parts in in_order(partial(self._prepare, preparation), chunks, self._count, ahead=2 * self._count):
            for part in parts:
                yield from _unspool(part) if isinstance(part, Path) else [part]

    def _prepare(self, preparation: Preparation, rows: list[Row]) -> list[Path | Row]:
        with suppress(WorkerDied, _NeedsModel):
            return [self._light.call(_spool, preparation, rows, self._spools.name, False)]
        return [self._prepare_alone(preparation, row) for row in rows]

    def _prepare_alone(self, preparation: Preparation, row: Row) -> Path | Row:
        try:
            return self._light.call(_spool, preparation, [row], self._spools.name, False)
        except WorkerDied:
            pass
        except _NeedsModel:
            # Twice, so that a worker killed for another reason does not cost a recording.
            for _ in range(2):
                with suppress(WorkerDied):
                    return self._with_model(preparation).call(_spool, preparation, [row], self._spools.name, True)
        return preparation.failed(row, "the decoder crashed or hung")

    def _with_model(self, preparation: Preparation) -> Pool:
        with self._starting:
            self.models.update(preparation.segment.models() if preparation.segment else ())
            self._cutters = self._cutters or Pool([Process(each) for each in gpu_environments() or [{}]])
            return self._cutters


def batches(rows: Iterable[Row], most_rows: int, most_bytes: int) -> Iterator[list[Row]]:
    """Runs of rows, each ended by its count or by the size of its audio."""
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += _audio_bytes(row)
        if len(batch) == most_rows or size >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _NeedsModel(Exception):
    pass


_NOWHERE = os.open(os.devnull, os.O_WRONLY)


def _spool(preparation: Preparation, rows: list[Row], folder: str, with_model: bool) -> Path:
    """Clips go through a file, since one recording can give more of them than fit in memory."""
    spool = Path(folder) / uuid.uuid4().hex
    with spool.open("wb") as file, _watchdog():
        for row in rows:
            start = file.tell()
            try:
                for clip in preparation.clips(row, with_model):
                    pickle.dump(clip, file)
            except _NeedsModel:
                spool.unlink()
                raise
            except _DAMAGED_FILE_ERRORS as error:
                if with_model:
                    raise
                file.truncate(file.seek(start))
                pickle.dump(preparation.failed(row, f"the decoder raised {type(error).__name__}"), file)
    return spool


@contextmanager
def _watchdog() -> Iterator[None]:
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _unspool(spool: Path) -> Iterator[Row]:
    with spool.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
    spool.unlink()


def _without_hints(row: Row) -> Row:
    return {column: value for column, value in row.items() if column not in HINTS}


def _seconds(row: Row) -> float | None:
    with suppress(BadRow), audio.open_audio(row["audio"] or "") as stream:
        return stream.seconds
    return None


def _audio_bytes(row: Row) -> int:
    held, span = row["audio"] or {}, row.get("span")
    if span and span["end"] is not None:
        return round((span["end"] - (span["start"] or 0)) * 2 * audio.SAMPLE_RATE)
    if held.get("bytes") is not None:
        return len(held["bytes"])
    try:
        return Path(held["path"]).stat().st_size if held.get("path") else 0
    except OSError:
        return 0


def _original(held: Row | None, rejected: str | None) -> Row | None:
    """A clip's audio as it came, under its base name. A file that is not audio is never stored."""
    if not held or _audio_bytes({"audio": held}) > _MAX_RAW_BYTES:
        return None
    name = PureWindowsPath(held["path"] or "")
    if "broken audio" in (rejected or "") and name.suffix.lower() not in audio.AUDIO_SUFFIXES | audio.VIDEO_SUFFIXES:
        return None
    try:
        content = Path(held["path"] or "").read_bytes() if held["bytes"] is None else held["bytes"]
    except OSError:
        return None
    return {"bytes": content, "path": name.name or None}
