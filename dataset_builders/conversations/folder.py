"""The folder that the three stages share. Files appear whole, and none that phoasr did not write is replaced."""

import json
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.core.locks import locked
from phoasr.core.progress import note
from phoasr.core.rows import Row, reason_kind
from phoasr.dataset_builders.conversations.journal import Journal
from phoasr.dataset_builders.conversations.record import WORK_FOLDER

SCRIPTS_FILE = "scripts.jsonl"
# What is listed of a clip that was set aside.
REJECT_COLUMNS = ["id", "text", "rejected"]


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.work = self.path / WORK_FOLDER

    @contextmanager
    def claimed(self) -> Iterator[None]:
        if self.path.exists() and not self.work.is_dir():
            names = {file.name for file in self.path.iterdir()} if self.path.is_dir() else {self.path.name}
            if names - {SCRIPTS_FILE, "lost+found", ".DS_Store"}:
                raise PhoasrError(
                    f"{self.path} exists and was not made by `phoasr converse`, so it is left alone. "
                    "Give --out a new or empty folder."
                )
        self.work.mkdir(parents=True, exist_ok=True)
        with locked(self.work / "lock", self.path):
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the same disk. It has one name, so that what a killed run left goes too."""
        folder = self.work / "scratch"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def journal(self, name: str) -> Journal:
        return Journal(self.work / f"{name}.sqlite")

    def write(self, name: str, parts: Iterable[bytes]) -> None:
        temporary, file = self.work / "partial", self.path / name
        with temporary.open("wb") as stream:
            stream.writelines(parts)
        file.parent.mkdir(exist_ok=True)
        temporary.replace(file)

    def write_rows(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self.write(name, json_lines(rows))

    def set_aside(self, stage: str, rows: Sequence[Row], failure: str | None = None) -> None:
        """List what a stage could not use, each with its `rejected`. With a `failure`, nothing was left."""
        name = f"rejects/{stage}.jsonl"
        self.write_rows(name, rows)
        kinds = Counter(reason_kind(row["rejected"]) for row in rows).most_common()
        lines = [f"Set aside, and listed in {self.path / name}:", *(f"{count:>8,} {kind}" for kind, count in kinds)]
        if failure:
            raise PhoasrError("\n".join([failure, *(lines if rows else ())]))
        if rows:
            note("\n".join(lines))


class Products:
    """The files that a stage makes for each conversation. They are made again only when their `key` changes."""

    def __init__(self, folder: Folder, stage: str) -> None:
        self._folder, self._journal = folder, folder.journal(stage)

    def has(self, id: str, key: str) -> bool:
        entry = self._journal.get(id)
        files = ((self._folder.path / name, size) for name, size in entry["files"].items()) if entry else ()
        return bool(entry) and entry["key"] == key and all(f.is_file() and f.stat().st_size == n for f, n in files)

    def rows(self, id: str) -> list[Row]:
        return self._journal.get(id)["rows"]

    def save(self, id: str, key: str, files: Mapping[str, bytes], rows: list[Row]) -> None:
        self._remove(id)
        entry = {"key": None, "files": {name: len(content) for name, content in files.items()}}
        # First without its key, so that the files of a run that is killed now are known, and are not trusted.
        self._journal.put(id, entry)
        for name, content in files.items():
            self._folder.write(name, [content])
        self._journal.put(id, entry | {"key": key, "rows": rows})

    def keep_only(self, ids: Collection[str]) -> None:
        for id in set(self._journal.names()).difference(ids):
            self._remove(id)

    def _remove(self, id: str) -> None:
        if entry := self._journal.get(id):
            for name in entry["files"]:
                (self._folder.path / name).unlink(missing_ok=True)
            self._journal.remove(id)


def json_lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    return (f"{json.dumps(row, ensure_ascii=False)}\n".encode(errors="replace") for row in rows)
