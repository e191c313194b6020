"""The first pass: a source's rows become shards of cleaned clips."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

from tqdm import tqdm

from phoasr.core.build_record import RECORD_FILE
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_commit
from phoasr.core.progress import progress
from phoasr.core.rows import COLUMNS, Row, digest, to_table
from phoasr.runner.decoding import Decoders, Preparation, batches
from phoasr.runner.keys import content_key, rows_key, settings_key
from phoasr.runner.planning import Job
from phoasr.runner.safeguards import other_source, refuse_smaller_limit, refuse_vanished_audio
from phoasr.runner.shards import (
    AUDIO_ONLY,
    Shard,
    cache_folder,
    is_layer,
    list_files,
    refreshed,
    shard_number,
    write_rows,
)
from phoasr.runner.store import Store

# Of the source's own audio. It ends a shard of long recordings early.
_SHARD_BYTES = 256 << 20


class Ingest:
    """Each shard is keyed by its own rows, so that a changed input redoes only the shards that differ."""

    def __init__(self, store: Store, job: Job, preparation: Preparation, shard_rows: int) -> None:
        self.store, self.job, self.preparation, self.shard_rows = store, job, preparation, shard_rows
        steps = [step for step in (preparation.segment, preparation.clean) if step]
        self.settings = digest([settings_key(step) for step in steps])
        written = {name: kind for step in steps for name, kind in step.writes.items()}
        self.columns = {name: kind for name, kind in (COLUMNS | written).items() if name != "audio"}
        self._index = f"{cache_folder(job.name)}/index.json"
        self._models = f"{cache_folder(job.name)}/segment-models.json"
        self._input = digest(job.source.fingerprint(), self.settings, shard_rows)
        self._files = list_files(store, job.name)
        # How many rows have their audio outside their manifest's folder.
        self.outside = 0
        # What the last complete reading of this source gave.
        self._last = store.read_json(self._index) or {}
        refuse_smaller_limit(store, job.source, self._last.get("rows", 0))
        self._forget_if_cut_by_other_weights()

    def finished(self) -> list[Shard] | None:
        """The shards, if the source is unchanged since all of them were made."""
        index = self._last
        if index.get("input") != self._input or index.get("origin") != self.job.source.origin:
            return None
        shards = [shard for number, key in enumerate(index["shards"]) if (shard := self._find(number, key))]
        self.outside = index["outside"]
        return shards if len(shards) == len(index["shards"]) else None

    def run(self, decoders: Decoders) -> list[Shard]:
        shards, keys, self.outside = [], [], 0
        count, first = 0, None
        with progress(None, f"{self.job.name}: clean") as bar:
            for number, rows in enumerate(batches(self._rows(), self.shard_rows, _SHARD_BYTES)):
                count, first = count + len(rows), first or content_key(rows[0])
                self._refuse_losses(number, rows, first)
                keys.append(key := digest(self.settings, rows_key(rows)))
                clips = _counted(decoders.clips(rows, self.preparation), bar)
                shards.append(self._find(number, key) or self._make(number, key, clips, decoders))
        if not shards:
            raise PhoasrError(f"The source {self.job.name} has no rows.")
        read = {"origin": self.job.source.origin, "first": first, "rows": count, "outside": self.outside}
        self.store.write_json(self._index, {"input": self._input, "shards": keys} | read)
        return refreshed(shards)

    def models(self) -> dict[str, str]:
        """The models that cut this source, with their commits."""
        return self.store.read_json(self._models) or {}

    def _rows(self) -> Iterator[Row]:
        """Without what decides only whether they may be published, so that settling that later redoes no step."""
        for row in self.job.source.rows():
            self.outside += bool(row.pop("outside", False))
            yield row | {"license": None} if row["license"] == self.job.source.license else row

    def _refuse_losses(self, number: int, rows: list[Row], first: str) -> None:
        """A source in a new place is taken for the same one, moved, if it starts with the same row."""
        source = self.job.source
        if self._last.get("origin", source.origin) != source.origin and self._last["first"] != first:
            raise other_source(self.store, source, self._last["origin"])
        for layer in filter(_is_first_layer, self._files.get(number, ())):
            refuse_vanished_audio(Shard(self.store, source.name, number, "", {}, (layer,)), source, rows)

    def _shard(self, number: int, key: str, result: str) -> Shard:
        """Later steps go by the result alone, so they are not redone when another input gives the same clips."""
        shard = Shard(self.store, self.job.name, number, result, self._files.get(number, {}))
        return replace(shard, layers=(shard.cache_path("columns", f"clean-{key}_{result}"),))

    def _find(self, number: int, key: str) -> Shard | None:
        for path in self._files.get(number, ()):
            if result := path.partition(f"-clean-{key}_")[2].removesuffix(".parquet"):
                shard = self._shard(number, key, result)
                if shard.audio_files("cleaned") and (shard.audio_files("raw") or not self.preparation.raw):
                    return shard
        return None

    def _make(self, number: int, key: str, clips: Iterable[Row], decoders: Decoders) -> Shard:
        shard = self._shard(number, key, "")
        # Later steps' columns stay, in case the clips come out the same.
        shard.remove([path for path in shard.files if not is_layer(path) or _is_first_layer(path)])
        decoders.models.clear()
        rows = []
        with ExitStack() as stack:
            kinds = {"audio": "cleaned", "original": "raw"} if self.preparation.raw else {"audio": "cleaned"}
            writers = {
                column: stack.enter_context(write_rows(self.store, shard.cache_path(kind, "new"), AUDIO_ONLY))
                for column, kind in kinds.items()
            }
            for clip in clips:
                for column, writer in writers.items():
                    writer.add({"id": clip["id"], "audio": clip.pop(column, None)})
                rows.append(clip)
        if decoders.models:
            self.store.write_json(self._models, {model: model_commit(model) for model in decoders.models})
        shard = self._shard(number, key, digest([[row.get(column) for column in self.columns] for row in rows]))
        shard.save(to_table(rows, self.columns))
        return shard

    def _forget_if_cut_by_other_weights(self) -> None:
        """Shards' keys leave out `segment`'s weights, or every build would have to download them."""
        used, named = self.models(), self.preparation.segment.models() if self.preparation.segment else []
        if any(model not in named or model_commit(model) != commit for model, commit in used.items()):
            self.store.remove([*filter(_is_first_layer, chain(*self._files.values())), self._models])
            self._files = list_files(self.store, self.job.name)


def forget_damaged_shards(store: Store) -> None:
    """A shard of a finished build that has lost a data file has lost audio, and must be cleaned again."""
    present = store.sizes("data")
    listed = (store.read_json(RECORD_FILE) or {}).get("files", [])
    damaged = [file for file in listed if present.get(file["path"]) != file["bytes"]]
    for source in {file["source"] for file in damaged}:
        files = list_files(store, source)
        for number in {shard_number(file["path"]) for file in damaged if file["source"] == source}:
            store.remove(filter(_is_first_layer, files[number]))
    if damaged:
        store.unpublish()


def _is_first_layer(path: str) -> bool:
    """Whether this is the file without which a shard is cut and cleaned again."""
    return "-clean-" in path.rpartition("/")[2]


def _counted(clips: Iterable[Row], bar: tqdm) -> Iterator[Row]:
    for clip in clips:
        bar.update()
        yield clip
