"""Common Voice: `clips/` beside tables that overlap."""

import posixpath
from collections.abc import Iterator
from typing import Self

from phoasr.core.rows import Row
from phoasr.dataset_builders.headers import Record
from phoasr.dataset_builders.layouts.manifests import Manifests
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.tables import Table
from phoasr.dataset_builders.trees import Tree, without_suffix

# In order of precedence: `validated.tsv` repeats the three splits. `other.tsv` has not been voted on yet.
_TABLES: dict[str, Row] = {
    "train.tsv": {"split": "train"},
    "dev.tsv": {"split": "validation"},
    "test.tsv": {"split": "test"},
    "validated.tsv": {},
    "other.tsv": {},
    "invalidated.tsv": {"rejected": "source: listeners voted it down"},
}


class CommonVoice(Manifests):
    kind = "common_voice"

    @classmethod
    def find_in(cls, tree: Tree, options: SourceOptions) -> Self | None:
        files = [name for name in tree.names if posixpath.basename(name) in _TABLES and is_common_voice(tree, name)]
        layout = cls(tree, options)
        for file in sorted(files, key=lambda name: list(_TABLES).index(posixpath.basename(name))):
            layout.tables += layout.reader.tables(file)
        return layout if layout.tables else None

    def implied_columns(self, table: Table, record: Record) -> Row:
        # Someone who gives one table wants its rows, even those that were voted down.
        return _TABLES[posixpath.basename(table.file)] if self.covers_tree else {"split": table.split}

    def entries(self) -> Iterator[Row]:
        for entry in super().entries():
            if "file" in entry:
                entry.setdefault("id", without_suffix(posixpath.basename(entry["file"])))
            yield entry


def is_common_voice(tree: Tree, file: str) -> bool:
    return file.endswith(".tsv") and {"client_id", "path", "sentence"} <= {*next(tree.lines(file), "").split("\t")}
