"""Remembers which keys have been seen, on disk, so that memory stays flat over millions of rows."""

import sqlite3
from collections.abc import Iterable


class Ledger:
    """A map from strings to strings in a temporary database, which goes when the ledger does."""

    def __init__(self, items: Iterable[tuple[str, str]] = ()) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE ledger (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
        self._database.executemany("INSERT OR IGNORE INTO ledger VALUES (?, ?)", items)

    def add(self, key: str, value: str = "") -> bool:
        """Whether the key is new. One that is not keeps its value."""
        return self._database.execute("INSERT OR IGNORE INTO ledger VALUES (?, ?)", (key, value)).rowcount == 1

    def get(self, key: str) -> str | None:
        found = self._database.execute("SELECT value FROM ledger WHERE key = ?", (key,)).fetchone()
        return found and found[0]

    def unique(self, key: str) -> str:
        """The key itself the first time, then `key~2`, `key~3` and so on."""
        candidate = key
        while not self.add(candidate, "1"):
            count = int(self.get(key) or 1) + 1
            self._database.execute("UPDATE ledger SET value = ? WHERE key = ?", (str(count), key))
            candidate = f"{key}~{count}"
        return candidate

    def __del__(self) -> None:
        self._database.close()
