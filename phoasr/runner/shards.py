"""A shard on disk: one small file of columns for each step, and its audio, stored once.

The audio waits in the cache until the shard's data files are written, and is read from those ever after. New files
are always complete before old ones are deleted, so every clip is in at least one of them at any moment.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Literal, Self

import pyarrow as pa
import pyarrow.parquet as pq

from phoasr.core.build_record import CACHE_FOLDER
from phoasr.core.errors import PhoasrError
from phoasr.core.rows import AUDIO, Row
from phoasr.processors import Corpus
from phoasr.runner.store import Store

AudioKind = Literal["cleaned", "raw"]

# The Hub's advice for audio, and a bound on memory.
_GROUP_ROWS = 100
_GROUP_BYTES = 32 << 20
_SHARD_FILE = re.compile(r"/\d{5,}-[\w-]+\.parquet$")


def cache_folder(source: str) -> str:
    return f"{CACHE_FOLDER}/sources/{source}"


def is_layer(path: str) -> bool:
    return _folder_kind(path) == "columns"


def _folder_kind(path: str) -> str:
    return path.split("/")[-2].partition("-")[0]


def list_files(store: Store, source: str) -> dict[int, dict[str, int]]:
    """The files of each shard of a source, with their sizes."""
    files: dict[int, dict[str, int]] = defaultdict(dict)
    for path, size in (store.sizes(cache_folder(source)) | store.sizes(f"data/{source}")).items():
        if _SHARD_FILE.search(path):
            files[shard_number(path)][path] = size
    return files


def shard_number(path: str) -> int:
    return int(path.rpartition("/")[2].partition("-")[0])


@dataclass(frozen=True)
class Shard:
    """`key` stands for everything that made the last of the `layers`; `files` is what the store held when listed."""

    store: Store
    source: str
    number: int
    key: str
    files: Mapping[str, int]
    layers: tuple[str, ...] = ()

    def after(self, step: str, key: str) -> Self:
        """This shard once a step's columns are laid on it."""
        layer = self.cache_path("columns", f"{step}-{key}")
        return replace(self, key=key, layers=(*self.layers, layer))

    @property
    def done(self) -> bool:
        return self.layers[-1] in self.files

    def cache_path(self, folder: str, name: str) -> str:
        return f"{cache_folder(self.source)}/{folder}/{self.number:05}-{name}.parquet"

    def save(self, columns: pa.Table) -> None:
        """Store the last layer."""
        with self.store.create(self.layers[-1]) as file:
            pq.write_table(columns, file, compression="zstd")

    def table(self, columns: Collection[str] | None = None) -> pa.Table:
        """The rows without audio, each column from the last step that wrote it."""
        found: dict[str, pa.ChunkedArray] = {}
        for layer in reversed(self.layers):
            if columns is not None and found.keys() >= set(columns):
                break
            with self.store.open(layer) as file:
                parquet = pq.ParquetFile(file)
                names = [name for name in parquet.schema_arrow.names if name not in found]
                table = parquet.read([name for name in names if columns is None or name in columns], use_threads=False)
            found = dict(zip(table.column_names, table.columns, strict=True)) | found
        return pa.table(found)

    def audio_files(self, kind: AudioKind) -> list[str]:
        folders = {path: _folder_kind(path) for path in self.files}
        other = ("columns", "rejects", "raw")
        return sorted(path for path, name in folders.items() if (name == "raw" if kind == "raw" else name not in other))

    def remove(self, paths: Collection[str]) -> None:
        if any(path.startswith("data/") for path in paths):
            self.store.unpublish()
        # Columns first: a shard without them is unfinished, and nothing looks for its audio.
        self.store.remove(sorted(paths, key=lambda path: not is_layer(path)))

    def public_id(self, id: str) -> str:
        """The id of a row whose own id an earlier source already has."""
        return f"{id}@{self.source}"


def refreshed(shards: Sequence[Shard]) -> list[Shard]:
    """One source's shards with their files listed anew."""
    files = list_files(shards[0].store, shards[0].source) if shards else {}
    return [replace(shard, files=files.get(shard.number, {})) for shard in shards]


class AudioReader:
    """A shard's audio by id. It holds one row group of each file, which is enough when rows are asked for in order."""

    def __init__(self, shard: Shard, kind: AudioKind, stack: ExitStack) -> None:
        self._shard, self._stack = shard, stack
        self._unopened = shard.audio_files(kind)[::-1]
        self._places: dict[str, tuple[pq.ParquetFile, int, int]] = {}
        self._groups: dict[pq.ParquetFile, tuple[int, pa.ChunkedArray]] = {}

    def __getitem__(self, id: str) -> Row | None:
        while not (place := self._places.get(id) or self._places.get(self._shard.public_id(id))):
            self._open_next()
        parquet, group, index = place
        if self._groups.get(parquet, (None,))[0] != group:
            self._groups[parquet] = group, parquet.read_row_group(group, ["audio"], use_threads=False)["audio"]
        return self._groups[parquet][1][index].as_py()

    def _open_next(self) -> None:
        if not self._unopened:
            self._shard.remove(self._shard.layers[:1])
            raise PhoasrError(f"Files of {self._shard.source} were deleted. Run the same command to make them again.")
        parquet = pq.ParquetFile(self._stack.enter_context(self._shard.store.open(self._unopened.pop())))
        for group in range(parquet.num_row_groups):
            ids = parquet.read_row_group(group, ["id"], use_threads=False)["id"].to_pylist()
            self._places |= {id: (parquet, group, index) for index, id in enumerate(ids)}


@contextmanager
def open_audio(shard: Shard, kind: AudioKind = "cleaned") -> Iterator[AudioReader]:
    with ExitStack() as stack:
        yield AudioReader(shard, kind, stack)


class RowWriter:
    """Writes rows to Parquet in small row groups."""

    def __init__(self, writer: pq.ParquetWriter) -> None:
        self._writer = writer
        self._rows: list[Row] = []
        self._bytes = 0

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._bytes += len(row["audio"]["bytes"]) if row.get("audio") else 0
        if len(self._rows) == _GROUP_ROWS or self._bytes >= _GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._writer.write_table(pa.Table.from_pylist(self._rows, self._writer.schema))
        self._rows, self._bytes = [], 0


@contextmanager
def write_rows(store: Store, path: str, schema: pa.Schema) -> Iterator[RowWriter]:
    if path.startswith("data/"):
        store.unpublish()
    # Statistics and dictionaries would copy the audio.
    plain = [column.name for column in schema if not pa.types.is_nested(column.type)]
    with (
        store.create(path) as file,
        pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=plain, write_page_index=True) as parquet,
    ):
        writer = RowWriter(parquet)
        yield writer
        writer.flush()


AUDIO_ONLY = pa.schema({"id": pa.string(), "audio": AUDIO})


def with_audio_feature(schema: pa.Schema, sample_rate: int | None) -> pa.Schema:
    """The metadata from which `datasets` learns that `audio` is audio. It infers the other features."""
    feature = {"_type": "Audio", "sampling_rate": sample_rate}
    return schema.with_metadata({"huggingface": json.dumps({"info": {"features": {"audio": feature}}})})


def has_cleaned_audio(row: Row) -> bool:
    return row["audio_hash"] is not None


def each_row(table: pa.Table) -> Iterator[Row]:
    return (row for batch in table.to_batches(_GROUP_ROWS) for row in batch.to_pylist())


def read_table(shards: Iterable[Shard], columns: Collection[str] | None) -> pa.Table:
    return pa.concat_tables((shard.table(columns) for shard in shards), promote_options="default")


def read_corpus(shards: Sequence[Shard], columns: Collection[str] | None) -> Corpus:
    """The kept rows of a source, for a fit."""
    tables = [shard.table(None if columns is None else {*columns, "rejected"}) for shard in shards]
    tables = [table.filter(table["rejected"].is_null()) for table in tables]

    def fetch(ids: Sequence[str]) -> list[Row]:
        import pyarrow.compute as pc

        wanted, rows = pa.array(ids, pa.string()), {}
        for shard, table in zip(shards, tables, strict=True):
            with open_audio(shard) as audio:
                for row in table.filter(pc.is_in(table["id"], wanted)).to_pylist():
                    rows[row["id"]] = row | {"audio": audio[row["id"]]}
        return [rows[id] for id in ids]

    return Corpus(pa.concat_tables(tables), fetch)
