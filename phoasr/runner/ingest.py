"""The first pass: a source's rows become shards of cleaned clips."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain

from tqdm import tqdm

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_commit
from phoasr.core.progress import progress
from phoasr.core.rows import COLUMNS, Row, to_table
from phoasr.runner.decoding import Decoders, Preparation, batches
from phoasr.runner.keys import rows_key, settings_key
from phoasr.runner.planning import Job
from phoasr.runner.shards import AUDIO_ONLY, Shard, cache_folder, list_files, refreshed, write_rows
from phoasr.runner.store import Store, digest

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
        self._forget_if_cut_by_other_weights()

    def finished(self) -> list[Shard] | None:
        """The shards, if the source is unchanged since all of them were made."""
        index = self.store.read_json(self._index)
        if not index or index["input"] != self._input:
            return None
        shards = [self._shard(number, key) for number, key in enumerate(index["shards"])]
        self.outside = index["outside"]
        return shards if all(map(self._whole, shards)) else None

    def run(self, decoders: Decoders) -> list[Shard]:
        shards, self.outside = [], 0
        with progress(None, f"{self.job.name}: clean") as bar:
            for number, rows in enumerate(batches(self._rows(), self.shard_rows, _SHARD_BYTES)):
                shards.append(shard := self._shard(number, digest(self.settings, rows_key(rows))))
                if not self._whole(shard):
                    self._make(shard, _counted(decoders.clips(rows, self.preparation), bar), decoders)
        if not shards:
            raise PhoasrError(f"The source {self.job.name} has no rows.")
        keys = [shard.key for shard in shards]
        self.store.write_json(self._index, {"input": self._input, "shards": keys, "outside": self.outside})
        return refreshed(shards)

    def models(self) -> dict[str, str]:
        """The models that cut this source, with their commits."""
        return self.store.read_json(self._models) or {}

    def _rows(self) -> Iterator[Row]:
        """Without what decides only whether they may be published, so that settling that later redoes no step."""
        for row in self.job.source.rows():
            self.outside += bool(row.pop("outside", False))
            yield row | {"license": None} if row["license"] == self.job.source.license else row

    def _shard(self, number: int, key: str) -> Shard:
        return Shard(self.store, self.job.name, number, key, self._files.get(number, {})).after("clean", key)

    def _whole(self, shard: Shard) -> bool:
        has_raw = not self.preparation.raw or shard.audio_files("raw")
        return shard.done and bool(shard.audio_files("cleaned") and has_raw)

    def _make(self, shard: Shard, clips: Iterable[Row], decoders: Decoders) -> None:
        # Later steps' columns stay, so that going back to a setting costs only this pass.
        shard.remove([path for path in shard.files if "/columns/" not in path or "-clean-" in path.rpartition("/")[2]])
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
        shard.save(to_table(rows, self.columns))

    def _forget_if_cut_by_other_weights(self) -> None:
        """Shards' keys leave out `segment`'s weights, or every build would have to download them."""
        used, named = self.models(), self.preparation.segment.models() if self.preparation.segment else []
        if any(model not in named or model_commit(model) != commit for model, commit in used.items()):
            cached: Mapping[str, int] = self.store.sizes(cache_folder(self.job.name))
            self.store.remove(chain((path for path in cached if path != self._models), [self._models]))
            self._files = list_files(self.store, self.job.name)


def _counted(clips: Iterable[Row], bar: tqdm) -> Iterator[Row]:
    for clip in clips:
        bar.update()
        yield clip
