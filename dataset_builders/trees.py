"""A tree is a set of named files, wherever they lie: layouts read folders, archives and Hub repositories alike."""

import gzip
import os
import posixpath
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any, cast

from phoasr.core.audio import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from phoasr.core.build_record import CACHE_FOLDER, RECORD_FILE
from phoasr.core.errors import BadRow
from phoasr.core.files import read_lines, read_text
from phoasr.core.rows import Row
from phoasr.dataset_builders.conversations.record import WORK_FOLDER

MEDIA_SUFFIXES = tuple(sorted(AUDIO_SUFFIXES | VIDEO_SUFFIXES))
MAX_FILE_BYTES = 16 << 30
# A file of an archive or a repository is held in memory.
MAX_PACKED_BYTES = 1 << 30


def is_media(name: str) -> bool:
    return name.lower().endswith(MEDIA_SUFFIXES)


def is_hidden(name: str) -> bool:
    """Whether a path is one that systems and spreadsheets leave behind."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in name.split("/"))


def without_suffix(name: str) -> str:
    return posixpath.splitext(name)[0]


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise BadRow(f"file too large ({posixpath.basename(name)} is over {limit >> 30} GiB; split it)")


class Tree(ABC):
    """Names are relative and use `/`. `label` is what the tree's own top folder is called."""

    label: str
    # Changes when any file does. A folder has none, and each of its files has a `stamp`.
    version: str | None = None
    # Whether going back to an earlier file is slow.
    is_sequential = False
    is_remote = False

    @property
    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Every file's size, by name."""

    @abstractmethod
    def open(self, name: str) -> IO[bytes]: ...

    def peek(self, name: str) -> IO[bytes]:
        """Open a file of which little will be read."""
        return self.open(name)

    def stamp(self, name: str) -> str:
        """Changes when the file does."""
        return f"{self.version} {name}"

    @cached_property
    def names(self) -> list[str]:
        return sorted(name for name in self.sizes if not is_hidden(name))

    @cached_property
    def media(self) -> list[str]:
        return [name for name in self.names if is_media(name)]

    def find(self, path: str) -> str | None:
        """The name of the file at exactly this path, if there is one."""
        return path if path in self.sizes else None

    def is_outside(self, name: str) -> bool:
        return False

    def size(self, name: str) -> int:
        return self.sizes[name]

    def read(self, name: str) -> bytes:
        check_size(name, self.size(name), MAX_PACKED_BYTES)
        with self.open(name) as file:
            return file.read()

    def audio(self, name: str) -> dict[str, Any]:
        return {"bytes": self.read(name), "path": posixpath.basename(name)}

    def in_reading_order(self, entries: Iterable[Row]) -> Iterable[Row]:
        """Rows that name a `file`, in an order in which those files can be read quickly."""
        if not self.is_sequential:
            return entries
        return sorted(entries, key=lambda entry: self.position(entry["file"]) if "file" in entry else ())

    def position(self, name: str) -> tuple[Any, ...]:
        """Where a file lies in a sequential tree."""
        return ()

    def download_bytes(self, names: Iterable[str]) -> int:
        return sum(map(self.size, names)) if self.is_remote else 0

    def explaining(self) -> AbstractContextManager[None]:
        """Turns failures to fetch a part of a file into messages."""
        return nullcontext()

    def text(self, name: str, encoding: str | None = None) -> str:
        with self.open(name) as file:
            return read_text(_unzipped(file, name), encoding, name=name)

    def lines(self, name: str, encoding: str | None = None) -> Iterator[str]:
        """Bytes that are not text come as U+FFFD, so that they cost a row and not the file."""
        with self.open(name) as file:
            yield from read_lines(_unzipped(file, name), encoding, name=name, errors="replace")


def _unzipped(file: IO[bytes], name: str) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=file)) if name.endswith(".gz") else file


class Folder(Tree):
    """Also finds regular files outside itself, by their absolute paths. Lists `depth` levels of folders."""

    def __init__(self, root: Path, depth: int = 64) -> None:
        self.label = Path(os.path.normpath(root.absolute())).name
        self.root = root.resolve()
        self._prefix = self.root.as_posix().removesuffix("/") + "/"
        self._depth = depth
        # Strings and cached system calls: pathlib would triple the time to list a large manifest.
        self._lstat = lru_cache(64)(os.lstat)
        self._real = lru_cache(4096)(lambda path: Path(path).resolve().as_posix())

    @cached_property
    def sizes(self) -> dict[str, int]:
        return dict(self._walk("", (self.root,)))

    def _walk(self, folder: str, above: tuple[Path, ...]) -> Iterator[tuple[str, int]]:
        try:
            entries = list(os.scandir(above[-1]))
        except PermissionError:
            return
        if folder and any(entry.name in (CACHE_FOLDER, RECORD_FILE, WORK_FOLDER) for entry in entries):
            return
        for entry in entries:
            if is_hidden(entry.name):
                continue
            if entry.is_file():
                yield folder + entry.name, entry.stat().st_size
            elif entry.is_dir():
                real = Path(entry.path).resolve()
                if len(above) <= self._depth and not any(path.is_relative_to(real) for path in above):
                    yield from self._walk(f"{folder}{entry.name}/", (*above, real))
            elif entry.is_symlink():
                # A broken link is a missing file, and should be reported as one.
                yield folder + entry.name, 0

    def find(self, path: str) -> str | None:
        full = posixpath.normpath(self._path(path))
        if self._status(full) is None:
            return None
        if not full.startswith(self._prefix):
            # It may lead back inside through a link, as /tmp does on macOS.
            folder, file = posixpath.split(full)
            full = posixpath.join(self._real(folder), file)
        return full.removeprefix(self._prefix)

    def is_outside(self, name: str) -> bool:
        path = self._path(name)
        is_link = self._status(path) is not None and stat.S_ISLNK(self._lstat(path).st_mode)
        return not (self._real(path if is_link else posixpath.dirname(path)) + "/").startswith(self._prefix)

    def size(self, name: str) -> int:
        status = self._status(self._path(name))
        return status.st_size if status else 0

    def open(self, name: str) -> IO[bytes]:
        if self._status(self._path(name)) is None:
            raise BadRow(f"missing file ({posixpath.basename(name)})")
        try:
            return Path(self._path(name)).open("rb")
        except OSError as error:
            raise BadRow(f"unreadable file ({posixpath.basename(name)}: {error.strerror})") from error

    def audio(self, name: str) -> dict[str, Any]:
        if (status := self._status(path := self._path(name))) is None:
            raise BadRow(f"missing audio file ({posixpath.basename(name)})")
        check_size(name, status.st_size, MAX_FILE_BYTES)
        return {"bytes": None, "path": path}

    def stamp(self, name: str) -> str:
        self._lstat.cache_clear()
        status = self._status(self._path(name))
        return f"{name} {status.st_size} {status.st_mtime_ns}" if status else ""

    def _path(self, name: str) -> str:
        return name if os.path.isabs(name) else self._prefix + name  # noqa: PTH117

    def _status(self, path: str) -> os.stat_result | None:
        """Of a regular file. Devices and pipes are never opened."""
        try:
            status = self._lstat(path)
            if stat.S_ISLNK(status.st_mode):
                status = Path(path).stat()
        except (OSError, ValueError):
            return None
        return status if stat.S_ISREG(status.st_mode) else None
