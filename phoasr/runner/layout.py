"""The last pass: each shard's rows go into data files, one for each set of configs and splits that they belong to.

A file's name holds a key of its content, so a file that exists is right and is neither written nor uploaded again.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import pyarrow as pa

from phoasr.core.build_record import DataFile
from phoasr.core.privacy import without_paths
from phoasr.core.rows import COLUMNS, Row, digest, reject
from phoasr.processors import Step
from phoasr.recipes import BuildSettings
from phoasr.runner.correcting import is_removed
from phoasr.runner.shards import (
    AUDIO_ONLY,
    AudioKind,
    Shard,
    each_row,
    has_cleaned_audio,
    open_audio,
    with_audio_feature,
    write_rows,
)
from phoasr.runner.source_build import SourceBuild
from phoasr.runner.subsets import Subsets

# One file can be `train` in one config and `test` in another, so no file has a `split` column.
_PUBLISHED = {name: kind for name, kind in COLUMNS.items() if name != "split"}
_RAW = {name: kind for name, kind in _PUBLISHED.items() if name not in ("spoken_text", "words", "rejected")}
# All that `rejects` still says of a removed speaker or recording.
_ANONYMOUS = ("id", "source", "license", "language", "duration", "rejected")
_SORTING = {*_ANONYMOUS, "split", "region", "audio_hash", "extended", "waived"}
# The Hub takes 10,000 entries a folder.
_FOLDER_SHARDS = 5000


@dataclass
class _File:
    """A file to be. One with no `splits` stays in the cache."""

    audio: AudioKind | None
    splits: dict[str, str]
    indices: list[int] = field(default_factory=list)


class Layout:
    def __init__(self, builds: Sequence[SourceBuild], settings: BuildSettings, subsets: Subsets | None) -> None:
        self.settings, self.subsets = settings, subsets
        steps: list[Step] = [step for build in builds for step in build.steps.values()]
        added = {name: kind for step in steps for name, kind in step.writes.items() if name not in COLUMNS}
        columns = _PUBLISHED | dict(sorted(added.items()))
        rates = {dict(build.steps["clean"])["sample_rate"] for build in builds}
        self.schemas: dict[AudioKind | None, pa.Schema] = {
            "cleaned": with_audio_feature(pa.schema(columns), rates.pop() if len(rates) == 1 else None),
            "raw": with_audio_feature(pa.schema(_RAW), None),
            None: pa.schema({name: kind for name, kind in columns.items() if name != "audio"}),
        }

    def write(self, build: SourceBuild, shard: Shard) -> tuple[list[Row], list[DataFile]]:
        """Bring a shard's files up to date. Returns them, and the columns of its rows that a summary needs."""
        rows = shard.table(_SORTING).to_pylist()
        files = {self._path(shard, folder, file, rows): file for folder, file in self._sort(build, shard, rows).items()}
        if missing := {path: file for path, file in files.items() if path not in shard.files}:
            self._write(shard, missing, rows)
        shard.remove([path for path in shard.files if path not in files and path not in shard.layers])
        return rows, [_describe(shard, path, file, rows) for path, file in files.items() if file.splits]

    def _sort(self, build: SourceBuild, shard: Shard, rows: list[Row]) -> dict[str, _File]:
        """Settle each row's id, licence and verdict, and return the files by folder."""
        # Audio in no config is kept, so that a removal can be undone. Even empty, such a file shows the shard is whole.
        kinds: list[AudioKind] = ["cleaned", "raw"] if self.settings.raw else ["cleaned"]
        files: dict[str, _File] = {kind: _File(kind, {}) for kind in kinds}
        for index, row in enumerate(rows):
            places = self._places(build, row)
            row |= {"id": build.public_id(shard, row["id"]), "license": row["license"] or build.job.source.license}
            row["rejected"] = row["rejected"] and without_paths(row["rejected"])
            for folder, audio, splits in places:
                files.setdefault(folder, _File(audio, splits)).indices.append(index)
        stored = {file.audio for file in files.values() if file.splits}
        return {folder: file for folder, file in files.items() if file.indices or file.audio not in stored}

    def _places(self, build: SourceBuild, row: Row) -> list[tuple[str, AudioKind | None, dict[str, str]]]:
        own, removed = row["split"] or "train", is_removed(row)
        places: list[tuple[str, AudioKind | None, dict[str, str]]] = []
        if self.settings.raw:
            places.append(("raw", "raw", {}) if removed else (f"raw-{own}", "raw", {"raw": own}))
        if has_cleaned_audio(row):
            folder, splits = ("cleaned", {}) if removed else self._cleaned_place(build, row, own)
            places.append((folder, "cleaned", splits))
        if row["rejected"]:
            places.append(("rejects", None, {"rejects": "train"}))
        return places

    def _cleaned_place(self, build: SourceBuild, row: Row, own: str) -> tuple[str, dict[str, str]]:
        split, leak = build.place(row)
        if leak:
            reject(row, "split", leak)
        splits = {"cleaned": own}
        trains = split == "train" and not leak and self.settings.extended != "none"
        if row["rejected"]:
            if trains and row.get("extended") and not row["rejected"].startswith("corrections"):
                return f"extended-{own}", splits | {self.settings.extended_name: "train"}
            return f"cleaned-{own}", splits
        splits |= {"timestamped": own, self.settings.refined_name: split}
        if trains:
            splits[self.settings.extended_name] = "train"
        folder = f"refined-{split}" if split == own else f"refined-{split}-from-{own}"
        subsets = self.subsets.configs(build, row, split) if self.subsets else []
        if subsets and split == "train":
            folder += f"-{subsets[0]}"
        return folder, splits | dict.fromkeys(subsets, split)

    def _path(self, shard: Shard, folder: str, file: _File, rows: list[Row]) -> str:
        settled = ("id", "license") if file.audio == "raw" else ("id", "license", "rejected")
        key = digest(
            shard.layers[0] if file.audio == "raw" else shard.key,
            self.schemas[file.audio].serialize().to_pybytes().hex(),
            [[rows[index][column] for column in settled] for index in file.indices],
        )
        if not file.splits:
            return shard.cache_path(folder, key)
        part = f"-{shard.number // _FOLDER_SHARDS}" if shard.number >= _FOLDER_SHARDS else ""
        return f"data/{shard.source}/{folder}{part}/{shard.number:05}-{key}.parquet"

    def _write(self, shard: Shard, files: Mapping[str, _File], settled: list[Row]) -> None:
        """All files at once, so that the audio is read once."""
        destinations = defaultdict(list)
        with ExitStack() as stack:
            readers = {kind: stack.enter_context(open_audio(shard, kind)) for kind in ("cleaned", "raw")}
            for path, file in files.items():
                schema = self.schemas[file.audio] if file.splits else AUDIO_ONLY
                writer = stack.enter_context(write_rows(shard.store, path, schema))
                for index in file.indices:
                    destinations[index].append((file.audio, writer))
            first = replace(shard, layers=shard.layers[:1])
            for index, (as_read, stored) in enumerate(
                zip(each_row(first.table()), each_row(shard.table()), strict=True)
            ):
                for kind, writer in destinations[index]:
                    audio = readers[kind][stored["id"]] if kind else None
                    if kind == "raw":
                        writer.add(_raw_row(as_read, settled[index], audio))
                    else:
                        writer.add(_processed_row(stored | settled[index], audio))


def _raw_row(as_read: Row, settled: Row, audio: Row | None) -> Row:
    return as_read | {"id": settled["id"], "license": settled["license"], "audio": audio, "text": as_read["raw_text"]}


def _processed_row(row: Row, audio: Row | None) -> Row:
    if audio is None:
        return {column: row[column] for column in _ANONYMOUS} if is_removed(row) else row
    # Trainers read `extended`, where a rejected row's times would pass for good ones.
    words = None if row["rejected"] and row.get("extended") else row["words"]
    # The name tells readers and the Hub's viewer the format.
    return row | {"audio": audio | {"path": f"{row['audio_hash']}.flac"}, "words": words}


def _describe(shard: Shard, path: str, file: _File, all_rows: list[Row]) -> DataFile:
    rows = [all_rows[index] for index in file.indices]
    seconds: Counter[str | None] = Counter()
    for row in rows:
        seconds[row["region"]] += row["duration"] or 0
    return DataFile(
        path=path,
        source=shard.source,
        splits=file.splits,
        rows=len(rows),
        hours=seconds.total() / 3600,
        bytes=shard.files.get(path) or shard.store.size(path),
        licenses=sorted({row["license"] for row in rows}, key=str),
        regions={region: total / 3600 for region, total in seconds.items() if region},
    )
