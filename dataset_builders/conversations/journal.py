"""What has been done so far, on disk, so that a killed run goes on where it was."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError


class Journal:
    """A map from names to JSON values, each stored whole or not at all."""

    def __init__(self, file: Path) -> None:
        self._file, self._database = file, sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        self._run("PRAGMA journal_mode = TRUNCATE")
        # This survives a kill. Waiting for the disk at each entry would take longer than mixing a conversation.
        self._run("PRAGMA synchronous = OFF")
        self._run("CREATE TABLE IF NOT EXISTS entries (name TEXT PRIMARY KEY, value TEXT)")

    def put(self, name: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?)", name, json.dumps(value))

    def get(self, name: str) -> Any:
        found = self._run("SELECT value FROM entries WHERE name = ?", name)
        return json.loads(found[0][0]) if found else None

    def remove(self, name: str) -> None:
        self._run("DELETE FROM entries WHERE name = ?", name)

    def names(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM entries")]

    def _run(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise PhoasrError(
                f"Cannot use {self._file}: {error}. "
                "Free some space, or delete the file if it is damaged, and run the same command."
            ) from error

    def __del__(self) -> None:
        self._database.close()
