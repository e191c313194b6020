"""The stage `mix`: spoken scripts, or real clips, become conversations and training rows."""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from phoasr.conversing.run import SPOKEN_BUILD, Run, kept_any, rejects_of
from phoasr.core.errors import PhoasrError
from phoasr.core.licenses import strictest
from phoasr.core.progress import note, progress
from phoasr.core.rows import Row, digest
from phoasr.dataset_builders import Source, open_source
from phoasr.dataset_builders.conversations.clips import Clips, as_reject
from phoasr.dataset_builders.conversations.folder import Products
from phoasr.dataset_builders.conversations.mixing import ALONE, Mixer
from phoasr.dataset_builders.conversations.ordering import deal
from phoasr.dataset_builders.conversations.record import RECORD_FILE, ROWS_FILE, Amount, ConversationRecord
from phoasr.dataset_builders.conversations.rooms import acoustics
from phoasr.dataset_builders.conversations.rttm import read_rttm
from phoasr.dataset_builders.conversations.timing import Timing, shipped_timing
from phoasr.runner.planning import open_job
from phoasr.runner.workers import Pool, Process, WorkerDied, core_count, in_order

# Raise this when the same clips and settings give another conversation.
_VERSION = 1
_ALIGNED_BUILD = "aligned"


class Simulation:
    def __init__(self, run: Run, source: str | Path | None) -> None:
        self.run, self.settings, self.spec = run, run.recipe.mix, source
        self.timing = Timing.fit(read_rttm(self.settings.rttm)) if self.settings.rttm else shipped_timing()
        if self.settings.rooms:
            acoustics()
        self.source = None if source is None else open_job(str(source), run.recipe, ()).source
        if self.source and Path(self.source.origin).is_relative_to(run.folder.path.resolve()):
            raise PhoasrError(f"{run.folder.path} holds the source, which is never changed. Give another --out.")

    def __call__(self) -> ConversationRecord:
        folder, recipe = self.run.folder, self.run.recipe
        source, rejects = self._with_word_times(self.source) if self.source else (self._spoken(), [])
        products = Products(folder, "mix")
        with tempfile.TemporaryFile(dir=folder.work) as scratch:
            clips = Clips(source, scratch, needs_word_times=bool(recipe.steps(None, ["align"])))
            if plans := self._dealt(clips) if self.source else clips.by_recording():
                (folder.path / RECORD_FILE).unlink(missing_ok=True)
                self._mix_all(plans, clips, products, source.fingerprint())
                products.keep_only(plans)
        local_only = source.local_only or clips.outside or bool(recipe.source_options(None).get("local_only"))
        credit = source.credit or f"Clips of {(self.source or source).name}"
        return self._finish(list(plans), products, rejects + clips.rejects, credit, local_only)

    def _spoken(self) -> Source:
        folder = self.run.folder
        if not (spoken := folder.journal("state").get("spoken")):
            raise PhoasrError(f"Nothing has been spoken in {folder.path}. Run `speak` first, or name a SOURCE.")
        source = open_source(folder.work / SPOKEN_BUILD)
        return replace(source, credit=spoken["credit"], local_only=spoken["local_only"] or source.local_only)

    def _with_word_times(self, source: Source) -> tuple[Source, list[Row]]:
        """The source itself if its rows have word times. Otherwise a build of it, and the rows that this set aside."""
        first = next((row for row in source.rows() if row["text"] and not row["rejected"]), None)
        if first and first["words"] and not first.get("span"):
            return source, []
        if not self.run.options["settings"].get("verify.enabled"):
            note(f"The transcripts of {source.name} are not verified. For that, mix a build of it.")
        build = self.run.build(str(self.spec), _ALIGNED_BUILD, {"verify.enabled": False, "align.keep_test": False})
        rejects = rejects_of(build)
        if not kept_any(build):
            self.run.folder.set_aside(
                "mix", rejects, f"No clip of {source.name} can be used: each needs audio and text."
            )
        return open_source(build), rejects

    def _dealt(self, clips: Clips) -> dict[str, list[str]]:
        groups = clips.by_speaker()
        dealt = deal(list(groups.values()), self.timing.stay, self.settings, self.run.seed)
        if self.settings.conversations is None or not dealt:
            clips.set_aside_others({id for ids in dealt for id in ids}, ALONE)
        if dealt and all(len(speakers) < 2 for (split, _), speakers in groups.items() if split == "train"):
            note(
                "None of these conversations is for training: speakers stay in their splits, and train has fewer than "
                "two. To train on them, give a list of clips without splits, such as Common Voice's validated.tsv."
            )
        return {f"mixed-{self.run.seed}-{number:05}": ids for number, ids in enumerate(dealt, 1)}

    def _mix_all(self, plans: Mapping[str, list[str]], clips: Clips, products: Products, fingerprint: str) -> None:
        shaping = self.settings.model_dump(exclude={"conversations", "speakers", "turns", "rttm"})
        common = digest(_VERSION, shaping, self.timing.model_dump(), self.run.seed, fingerprint)
        keys = {id: digest(common, ids) for id, ids in plans.items()}
        left = [id for id in plans if not products.has(id, keys[id])]
        clips.fetch_audio(clip for id in left for clip in plans[id])
        orders = ((id, list(map(clips.row, plans[id]))) for id in left)
        count = min(core_count(), len(left) or 1)
        with closing(Pool([Process(fork=sys.platform == "linux") for _ in range(count)])) as pool:
            mix = partial(_mix_in, pool, Mixer(self.timing, self.settings, self.run.seed))
            made = zip(left, in_order(mix, orders, 2 * count, ahead=4 * count), strict=True)
            for id, (files, rows) in progress(made, "mixing", total=len(left), unit="conversations"):
                products.save(id, keys[id], files, rows)

    def _finish(
        self, ids: list[str], products: Products, rejects: list[Row], credit: str, local_only: bool
    ) -> ConversationRecord:
        splits: dict[str, Amount] = defaultdict(Amount)
        licenses: set[str | None] = set()

        def kept_rows() -> Iterator[Row]:
            for id in ids:
                rows = products.rows(id)
                rejects.extend(as_reject(row) for row in rows if "rejected" in row)
                for number, row in enumerate(row for row in rows if "rejected" not in row):
                    amount = splits[row["split"]]
                    amount.conversations += not number
                    amount.rows += 1
                    amount.hours += row["duration"] / 3600
                    licenses.add(row["license"])
                    yield {"id": row["id"], "audio": row["audio"]} | row

        folder = self.run.folder
        if ids:
            folder.write_rows(ROWS_FILE, kept_rows())
        failure = "No conversation could be mixed. One needs the clips of two named speakers of one split and language."
        folder.set_aside("mix", rejects, None if splits else failure)
        record = ConversationRecord(
            seed=self.run.seed,
            license=strictest(licenses),
            credit=f"{credit}. Simulated conversations, with gaps fitted on {self.timing.credit}",
            local_only=local_only,
            splits=splits,
        )
        folder.write(RECORD_FILE, [record.model_dump_json(indent=1).encode()])
        return record


def _mix_in(pool: Pool, mixer: Mixer, order: tuple[str, list[Row]]) -> tuple[dict[str, bytes], list[Row]]:
    try:
        return pool.call(mixer, *order)
    except WorkerDied:
        raise PhoasrError(f"Mixing {order[0]} crashed. Run it again, or mix a build, whose audio is sound.") from None
