"""Parquet shards with an audio column: a Hub dataset, a copy of one, or a build."""

import io
import itertools
import json
import posixpath
import statistics
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import soundfile

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import Row
from phoasr.dataset_builders.corpora import Corpus
from phoasr.dataset_builders.fields import (
    NOT_OF_CLIPS,
    TEXT_COLUMNS,
    AmbiguousColumns,
    match_columns,
    our_name,
    read_fields,
    require_columns,
)
from phoasr.dataset_builders.guessing import text_column
from phoasr.dataset_builders.layouts.base import Estimate, FileLayout, header_seconds
from phoasr.dataset_builders.locating import shown
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import SPLIT_ORDER
from phoasr.dataset_builders.trees import Tree, without_suffix

_BATCH_ROWS = 16
_BUFFER_BYTES = 1 << 20


class Parquet(FileLayout):
    """`shards` gives each file's split."""

    kind = "parquet"

    def __init__(
        self,
        tree: Tree,
        options: SourceOptions,
        shards: Mapping[str, str | None],
        corpus: Corpus | None = None,
    ) -> None:
        super().__init__(tree, options)
        self._shards = dict(sorted(shards.items(), key=lambda shard: (SPLIT_ORDER[shard[1]], shard[0])))
        self._corpus = corpus
        self.covers_tree = False

    def entries(self) -> Iterator[Row]:
        for name in self._wanted_shards():
            with self._open(name) as shard:
                columns = self._columns(shard, name)
                labels = _class_labels(shard.schema_arrow) | (self._corpus.labels if self._corpus else {})
                # One row group at a time, or the library reads ahead through the whole file.
                batches = (
                    batch
                    for group in range(shard.num_row_groups)
                    for batch in shard.iter_batches(_BATCH_ROWS, [group], sorted({*columns.values()}), False)
                )
                records = (record for batch in batches for record in batch.to_pylist())
                for number, record in enumerate(records):
                    record |= {key: labels[key].get(record[key], record[key]) for key in labels.keys() & record.keys()}
                    entry = {"key": f"{without_suffix(name)}-{number:06d}", "split": self._shards[name]}
                    yield self._with_audio(entry | read_fields(record, columns), name)

    def stamps(self) -> Iterable[str]:
        return (f"{self.tree.stamp(name)} {split}" for name, split in self._shards.items())

    def estimate(self) -> Estimate:
        shards = self._wanted_shards()
        if not shards:
            return Estimate(0, 0.0, 0)
        download = self.tree.download_bytes(shards)
        # A remote footer costs a request, so the largest shard stands for the others.
        sample = [max(shards, key=self.tree.size)] if download else shards
        rows, seconds = 0, 0.0
        for name in sample:
            with self._open(name, peek=True) as shard:
                rows += shard.metadata.num_rows
                if not download and rows and not seconds:
                    seconds = self._mean_seconds()
        rows = round(rows * sum(map(self.tree.size, shards)) / sum(map(self.tree.size, sample)))
        return Estimate(rows, rows * seconds / 3600 or None, download)

    def _mean_seconds(self) -> float:
        sample = [row.get("duration") or header_seconds(row.get("audio")) for row in itertools.islice(self.rows(), 100)]
        return statistics.fmean([seconds or 0.0 for seconds in sample] or [0.0])

    def _wanted_shards(self) -> list[str]:
        return [name for name, split in self._shards.items() if split is None or self.wants(split)]

    @contextmanager
    def _open(self, name: str, peek: bool = False) -> Iterator[Any]:
        from pyarrow import parquet

        with self.tree.peek(name) if peek else self.tree.open(name) as file:
            try:
                yield parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            except (pa.ArrowException, OSError) as error:
                raise PhoasrError(f"{name} cannot be read as Parquet ({error}). Fetch it again.") from error

    def _columns(self, shard: Any, name: str) -> dict[str, str]:
        schema = shard.schema_arrow
        require_columns(schema.names, name, self.options)
        stated = self._corpus.columns if self._corpus else {}
        known = {ours: theirs for ours, theirs in stated.items() if theirs is None or theirs in schema.names}
        embedded = [field.name for field in schema if _is_audio(field.type)]
        if len(embedded) > 1:
            embedded = [column for column in embedded if our_name(column) == "audio"] or embedded
        if len(embedded) > 1 and "audio" not in self.options.columns:
            raise AmbiguousColumns(name, "audio", embedded, self.options)
        columns = match_columns(schema.names, name, self.options, known | ({"audio": embedded[0]} if embedded else {}))
        if "audio" not in columns:
            raise PhoasrError(
                f"{name} has no audio column; it has {', '.join(schema.names)}. "
                f"Name one with {self.options.flag('columns.audio=COLUMN')}."
            )
        if not TEXT_COLUMNS & {*columns, *self.options.columns}:
            strings = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
            unread = [column for column in strings if column not in columns.values()]
            for sample in itertools.islice(shard.iter_batches(_BATCH_ROWS, columns=unread), 1 if unread else 0):
                if text := text_column(sample.to_pydict(), name, self.options):
                    columns["text"] = text
        return {ours: theirs for ours, theirs in columns.items() if ours not in NOT_OF_CLIPS}

    def _with_audio(self, entry: Row, name: str) -> Row:
        audio = entry.pop("audio", None)
        if self._corpus and self._corpus.speaker_pattern and entry.get("speaker"):
            found = self._corpus.speaker_pattern.search(entry["speaker"])
            entry["speaker"] = found and found[0]
        if isinstance(audio, bytes):
            audio = {"bytes": audio}
        if isinstance(audio, dict) and audio.get("array"):
            audio = {"bytes": _wave(audio["array"], audio["sampling_rate"])}
        if not isinstance(audio, dict) or audio.get("bytes") is None:
            return self.with_audio(entry, audio, name)
        entry["audio"] = {"bytes": audio["bytes"], "path": posixpath.basename(shown(audio.get("path") or "/")) or None}
        return entry | ({"outside": True} if self.tree.is_outside(name) else {})


def _is_audio(kind: pa.DataType) -> bool:
    return pa.types.is_binary(kind) or (pa.types.is_struct(kind) and bool({"bytes", "array"} & {*kind.names}))


def _wave(samples: list[float], rate: int) -> bytes:
    """Some datasets hold decoded samples in place of files."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "FLOAT", format="WAV")
    return buffer.getvalue()


def _class_labels(schema: pa.Schema) -> dict[str, dict[Any, Any]]:
    """The names that `datasets` stores for the numbers of each `ClassLabel` column."""
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {
        name: dict(enumerate(feature["names"]))
        for name, feature in features.items()
        if isinstance(feature, dict) and "names" in feature
    }
