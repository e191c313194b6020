"""A build's folder, local or at any fsspec URL. Files appear whole or not at all."""

import json
import os
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from phoasr.core.build_record import CACHE_FOLDER, FORMAT_VERSION, RECORD_FILE, check_format
from phoasr.core.errors import PhoasrError
from phoasr.core.locks import busy, locked
from phoasr.core.rows import digest

CARD_FILE = "README.md"
REPORT_FILE = "report.html"
_STATE = f"{CACHE_FOLDER}/state.json"
_LEASE = f"{CACHE_FOLDER}/lease.json"
_TEMPORARY = f"{CACHE_FOLDER}/temporary"
_LEASE_SECONDS = 120


class Store:
    """Paths are relative to the folder, with forward slashes."""

    def __init__(self, location: str | Path) -> None:
        self.location = str(location)
        try:
            if "://" in self.location:
                self.fs, self.root = fsspec.url_to_fs(self.location, use_listings_cache=False)
            else:
                self.fs, self.root = LocalFileSystem(), Path(location).expanduser().resolve().as_posix()
        except (ImportError, ValueError) as error:
            raise PhoasrError(f"Cannot write to {location}: {error}") from error
        self.root = self.root.rstrip("/")
        self.local = isinstance(self.fs, LocalFileSystem)

    def exists(self, path: str) -> bool:
        return self.fs.exists(f"{self.root}/{path}")

    def size(self, path: str) -> int:
        return self.fs.size(f"{self.root}/{path}")

    def sizes(self, folder: str) -> dict[str, int]:
        """Every file under a folder."""
        found = self.fs.find(f"{self.root}/{folder}", detail=True)
        return {path[len(self.root) + 1 :]: details["size"] for path, details in found.items()}

    def open(self, path: str) -> IO[bytes]:
        return Path(self.root, path).open("rb") if self.local else self.fs.open(f"{self.root}/{path}", "rb")

    def read(self, path: str) -> bytes | None:
        try:
            return self.fs.cat_file(f"{self.root}/{path}")
        except FileNotFoundError:
            return None

    def read_json(self, path: str) -> Any:
        return json.loads(self.read(path) or "null")

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        temporary, final = f"{self.root}/{_TEMPORARY}/{uuid.uuid4().hex}", f"{self.root}/{path}"
        try:
            with self.fs.open(temporary, "wb") as file:
                yield file
                if self.local:
                    # An older copy of the same audio may be deleted next.
                    file.flush()
                    os.fsync(file.fileno())
            if self.local:
                Path(final).parent.mkdir(parents=True, exist_ok=True)
                Path(temporary).replace(final)
            else:
                self.fs.cp_file(temporary, final)
        finally:
            with suppress(OSError):
                self.fs.rm_file(temporary)

    def write(self, path: str, content: bytes) -> None:
        with self.create(path) as file:
            file.write(content)

    def write_json(self, path: str, value: Any) -> None:
        self.write(path, json.dumps(value).encode())

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(FileNotFoundError):
                self.fs.rm_file(f"{self.root}/{path}")

    def unpublish(self) -> None:
        """Before data files change, so that a half-changed build cannot be pushed or taken for a finished one."""
        self.remove([RECORD_FILE, CARD_FILE, REPORT_FILE])

    def scratch(self) -> str | None:
        """A local folder for passing files, on the build's disk where there is one."""
        return f"{self.root}/{_TEMPORARY}" if self.local else None

    def seniority(self, names: list[str]) -> list[str]:
        """Every source that this build has had, `names` included, in the order in which they joined it."""
        state = self.read_json(_STATE) or {"format_version": FORMAT_VERSION, "sources": []}
        check_format(state["format_version"], self.location)
        if new := [name for name in names if name not in state["sources"]]:
            state["sources"] += new
            self.write_json(_STATE, state)
        return state["sources"]

    def local_only(self, stated: Mapping[str, bool]) -> list[str]:
        """The sources that are never uploaded, by the latest word on each. It follows `seniority`."""
        state = self.read_json(_STATE)
        earlier = state.get("local_only", [])
        names = sorted(name for name in {*earlier, *stated} if stated.get(name, True))
        if names != earlier:
            self.write_json(_STATE, state | {"local_only": names})
        return names

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one build, and clear what a killed one left half-written."""
        self._refuse_other_content()
        with ExitStack() as stack:
            if self.local:
                Path(self.root, CACHE_FOLDER).mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(self._lock_file(), self.location, "build"))
            if not self.local:
                stack.enter_context(self._lease())
            self.remove(self.sizes(_TEMPORARY))
            if self.local:
                Path(self.root, _TEMPORARY).mkdir(exist_ok=True)
            yield

    def _refuse_other_content(self) -> None:
        if self.fs.exists(self.root) and not self.exists(CACHE_FOLDER):
            names = [name for name in self.fs.ls(self.root, detail=False) if name.rstrip("/") != self.root]
            if self.fs.isfile(self.root) or {Path(name).name for name in names} - {"lost+found", ".DS_Store"}:
                raise PhoasrError(
                    f"{self.location} exists and is not a build made by phoasr, so it is left alone. "
                    "Give --out a new or empty folder."
                )

    def _lock_file(self) -> Path:
        elsewhere = Path(tempfile.gettempdir(), f"phoasr-{digest(self.fs.protocol, self.root)}.lock")
        return Path(self.root, CACHE_FOLDER, "lock") if self.local else elsewhere

    @contextmanager
    def _lease(self) -> Iterator[None]:
        """Object stores have no locks, so a build keeps renewing a file that other machines look at."""
        held = self.read_json(_LEASE)
        if held and held["host"] != socket.gethostname() and time.time() < held["until"]:
            raise busy(self.location, "build", f" from {held['host']}, or did so in the last {_LEASE_SECONDS} s")
        done = threading.Event()

        def renew() -> None:
            self.write_json(_LEASE, {"host": socket.gethostname(), "until": time.time() + _LEASE_SECONDS})

        def keep_renewing() -> None:
            while not done.wait(_LEASE_SECONDS / 4):
                with suppress(OSError):
                    renew()

        renew()
        thread = threading.Thread(target=keep_renewing, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self.remove([_LEASE])
