"""One source on its way through a build."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import SPLITS, Row, speakers_of
from phoasr.processors import Corpus, Step
from phoasr.processors.balance import Balance
from phoasr.processors.split import Split
from phoasr.recipes import BuildSettings
from phoasr.runner.decoding import Decoders
from phoasr.runner.devices import Devices
from phoasr.runner.ingest import Ingest
from phoasr.runner.passes import PASSES, fit_path, fit_steps, run_pass
from phoasr.runner.planning import Job
from phoasr.runner.second_chances import Extend
from phoasr.runner.shards import Shard, each_row, read_table
from phoasr.runner.store import Store


@dataclass
class SourceBuild:
    job: Job
    shards: list[Shard]
    # The job's steps, each replaced by its fitted self in turn.
    steps: dict[str, Step]
    cut_by: dict[str, str]
    outside_rows: int
    # The files of the fits in use.
    fits: list[str] = field(default_factory=list)
    # Ids that an earlier source has too.
    clashing: frozenset[str] = frozenset()
    # By id, the rows with a speaker whom another source has in another split.
    crossing: dict[str, str] = field(default_factory=dict)

    def run_steps(self, devices: Devices, extended: str = "none") -> None:
        for names in PASSES:
            steps = [self.steps[name] for name in names if name in self.steps and not _is_idle(self.steps[name])]
            self.fits += [fit_path(step, self.shards) for step in steps]
            steps = fit_steps(steps, self.shards, devices)
            self.steps |= {step.name: step for step in steps}
            if names == PASSES[-1] and extended != "none":
                # Before `align`, whose settings then do not redo it.
                steps.insert(len(steps) - ("align" in self.steps), Extend.of(self.steps, doubtful=extended == "all"))
            self.shards = run_pass([(shard, steps) for shard in self.shards], devices)

    def join(self, earlier: Sequence["SourceBuild"]) -> None:
        """Find this source's splits and ids, giving way to the sources that came before it."""
        if earlier:
            ids = read_table(self.shards, {"id"})["id"].combine_chunks()
            theirs = (read_table(build.shards, {"id"})["id"] for build in earlier)
            self.clashing = frozenset(id for each in theirs for id in each.filter(pc.is_in(each, ids)).to_pylist())
        if "split" not in self.steps:
            return
        split, store = cast(Split, self.steps["split"]), self.shards[0].store
        path = fit_path(split, self.shards, [(build.fits, [shard.key for shard in build.shards]) for build in earlier])
        if not store.exists(path):
            taken = pa.concat_tables(build._audio_splits() for build in earlier) if earlier else None
            table = self._cleaned(Split.reads)
            store.write_json(path, split.fit(Corpus(table, lambda ids: []), taken).fitted)
        self.fits.append(path)
        self.steps["split"] = split.model_copy(update={"fitted": store.read_json(path)})

    def keep_apart(self, others: Sequence["SourceBuild"]) -> None:
        """Conversations give way to the sources whose speakers they may have been made from."""
        if not self.job.source.borrows_speakers or "split" not in self.steps:
            return
        places = {
            (row["speaker"], placed[0])
            for other in others
            if not other.job.source.borrows_speakers
            for row in each_row(other._cleaned(("id", "split", "speaker")))
            if not (placed := other.place(row))[1]
        }
        for row in each_row(self._cleaned(("id", "split", "speaker", "words"))):
            for split in set(SPLITS) - {self.place(row)[0]}:
                if any((speaker, split) in places for speaker in speakers_of(row)):
                    self.crossing[row["id"]] = "speaker is in another split of another source"

    def place(self, row: Row) -> tuple[str, str | None]:
        """A cleaned row's split, and the reason why it would leak there."""
        step = self.steps.get("split")
        split, leak = cast(Split, step).place(row) if step else (row["split"] or "train", None)
        return split, leak or self.crossing.get(row["id"])

    def public_id(self, shard: Shard, id: str) -> str:
        return shard.public_id(id) if id in self.clashing else id

    def _cleaned(self, columns: Sequence[str]) -> pa.Table:
        table = read_table(self.shards, {*columns, "audio_hash"})
        return table.filter(table["audio_hash"].is_valid())

    def _audio_splits(self) -> pa.Table:
        table = self._cleaned(("id", "split"))
        places = map(self.place, each_row(table))
        splits = pa.array([None if leak else split for split, leak in places], pa.string())
        return pa.table({"audio_hash": table["audio_hash"], "split": splits}).drop_null()


def start_builds(store: Store, jobs: Sequence[Job], settings: BuildSettings, *, in_build: bool) -> list[SourceBuild]:
    """Cut and clean every source. Outside a build no raw audio is kept, and only what a source marks is cut."""
    builds = []
    with ExitStack() as stack:
        decoders = None
        for job in jobs:
            if "clean" not in job.steps:
                raise PhoasrError("clean cannot be turned off: the other steps and the dataset use its audio.")
            preparation = job.preparation(settings, raw=settings.raw and in_build, only_hinted=not in_build)
            ingest = Ingest(store, job, preparation, settings.shard_rows)
            if (shards := ingest.finished()) is None:
                decoders = decoders or stack.enter_context(Decoders(settings.workers, store.scratch()))
                shards = ingest.run(decoders)
            builds.append(SourceBuild(job, shards, dict(job.steps), ingest.models(), ingest.outside))
    return builds


def _is_idle(step: Step) -> bool:
    return isinstance(step, Balance) and not step.caps()
