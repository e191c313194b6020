"""The `split` step: train, validation and test, with nothing leaking between them."""

from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from pydantic import Field

from phoasr.core.errors import BadRow
from phoasr.core.rows import COLUMNS, SPLITS, Row
from phoasr.processors import groups
from phoasr.processors.groups import Codes, Mask
from phoasr.processors.step import Corpus, Step

TRAIN, VALIDATION, TEST = range(3)
# What must not cross between splits, and what a rejection calls it.
_KEYS = {"speaker": "speaker", "recording": "recording", "audio_hash": "same audio"}
# A source whose own splits would cost more than this share of its training rows was not split by speaker.
_MOST_LOST = 0.75
# How many times its target a made split may be, where there is a choice.
_MOST_OVER = 1.5


class Split(Step):
    """Keep a source's own splits and make those that it lacks, from whole speakers and recordings.

    Where a speaker, a recording or the same audio is in two splits, test keeps its rows before validation and
    validation before train; the others are rejected. Model-labelled rows stay out of test, and synthetic ones in train.
    """

    name: ClassVar[str] = "split"
    version: ClassVar[int] = 2
    writes: ClassVar[dict[str, pa.DataType]] = {"split": COLUMNS["split"]}
    reads: ClassVar[tuple[str, ...]] = ("id", "split", "duration", "text_origin", "rejected", "stated_speaker", *_KEYS)

    # The share of the training hours that a split takes when it has to be made; 0 makes none.
    validation: float = Field(0.05, ge=0, le=0.3)
    test: float = Field(0.05, ge=0, le=0.3)
    # The most that a made split aims for. It exceeds this only to hold out a whole speaker or recording.
    max_hours: float = Field(10.0, gt=0)
    seed: int = 0

    def fit(self, corpus: Corpus, earlier: pa.Table | None = None) -> Self:
        """Place every row, also those that the table marks `rejected`, which count for no split's size.

        `earlier` has the `audio_hash` and `split` of other sources' rows. Those stay, so a row here gives way.
        """
        placing = _Placing(corpus.table, self, earlier)
        placing.keep_own_splits()
        placing.make_missing_splits()
        return self.model_copy(update={"fitted": placing.result()})

    def notes(self) -> list[str]:
        return self.fitted["notes"] if self.fitted else []

    def place(self, row: Row) -> tuple[str, str | None]:
        """A row's split, and the reason why it cannot be there if it would leak or was kept only for test."""
        fitted = groups.fit_for(row, self.fitted, self.name)
        own = row["split"] if row["split"] in SPLITS else "train"
        split, leak = fitted["moved"].get(str(row["id"]), own), fitted["leaks"].get(str(row["id"]))
        if not leak and split != "test" and row.get("waived"):
            return split, f"fit only for test, and moved out of it ({row['waived']})"
        return split, leak

    def process_row(self, row: Row) -> None:
        split, leak = self.place(row)
        if leak:
            raise BadRow(leak)
        row["split"] = split


class _Placing:
    """The work of one fit. Every array has one value a row."""

    def __init__(self, table: pa.Table, settings: Split, earlier: pa.Table | None) -> None:
        import pyarrow.compute as pc

        self.table, self.settings = table, settings
        self.names = {key: groups.strings(table, key) for key in (*_KEYS, "id")}
        # Either side of a call may be the speaker that its source names.
        self.names["speaker"] = pc.coalesce(groups.strings(table, "stated_speaker"), self.names["speaker"])
        self.keys = {key: groups.encode(self.names[key])[0] for key in _KEYS}
        self.kept = groups.strings(table, "rejected").is_null().to_numpy(zero_copy_only=False)
        self.by_model = groups.among(groups.strings(table, "text_origin"), "model", "synthetic")
        self.synthetic = groups.among(groups.strings(table, "text_origin"), "synthetic")
        self.seconds = np.nan_to_num(table["duration"].to_numpy().astype(float), nan=1.0) * self.kept
        self.own = _split_codes(groups.strings(table, "split"))
        # The most guarded split that each row may be in.
        self.highest = np.select([self.synthetic, self.by_model], [TRAIN, VALIDATION], TEST)
        self.split = np.minimum(self.own, self.highest)
        self.elsewhere = np.full(len(table), -1) if earlier is None else _splits_elsewhere(table, earlier)
        self.leaking = np.zeros(len(table), bool)
        self.reasons: dict[str, Mask] = {}
        self.notes: list[str] = []

    def keep_own_splits(self) -> None:
        keys = list(_KEYS)
        for key in ("speaker", "recording"):
            if groups.count_groups(self.keys[key]) < len(SPLITS) and self._costs_most_of_train([key]):
                keys.remove(key)
                self.notes.append(f"Too few {key}s to keep apart: the source's own splits share them.")
        if self._costs_most_of_train(keys[:-1]):
            self.split[:] = TRAIN
            self.notes.append("The source's own splits share most speakers or recordings, so new ones were made.")
        else:
            moved = self.kept & (self.split != self.own)
            for kind, split in (("test rows with a model's text", VALIDATION), ("synthetic rows", TRAIN)):
                if count := np.count_nonzero(moved & (self.split == split)):
                    self.notes.append(f"{count} {kind} went to {SPLITS[split]}.")
        self._reject_crossing(keys, ~self.leaking)
        crossing = (self.elsewhere >= 0) & (self.elsewhere != self.split)
        self._reject(crossing, "same audio is in another split of an earlier source")

    def make_missing_splits(self) -> None:
        pool = (self.split == TRAIN) & ~self.leaking
        usable = pool & self.kept
        shares = {TEST: self.settings.test, VALIDATION: self.settings.validation}
        present = set(np.unique(self.split[self.kept & ~self.leaking]))
        missing = [split for split, share in shares.items() if share and split not in present]
        for split, cause in ((TEST, "has a model's text or voice"), (VALIDATION, "is synthetic")):
            if split in missing and usable.any() and (self.highest[usable] < split).all():
                missing.remove(split)
                self.notes.append(f"No {SPLITS[split]} split was made, since every row {cause}.")
        # Train comes first, then validation.
        missing = missing[max(0, len(missing) + 1 - groups.count_groups(self.keys["audio_hash"][usable])) :]
        if not missing:
            return
        keys = [key for key in _KEYS if groups.count_groups(self.keys[key][usable]) > len(missing)]
        group = self._group(keys, pool, len(missing) + 1)
        rank, total = self._group_ranks(group, keys), self.seconds[usable].sum()
        targets = {split: min(shares[split] * total, self.settings.max_hours * 3600) for split in missing}
        for done, (split, wanted) in enumerate(targets.items()):
            free = pool & (self.split == TRAIN)
            taken = free & np.isin(group, self._choose(split, group, rank, free, wanted, spare=len(missing) - done))
            self.split[taken & (self.highest >= split)] = split
        self._reject_crossing(keys, pool)
        self._note_grouping(missing, keys, usable)
        self._note_excess(targets, usable & ~self.leaking)

    def result(self) -> dict[str, Any]:
        ids = self.names["id"]
        moved = self.split != self.own
        return {
            "moved": dict(
                zip(ids.filter(moved).to_pylist(), (SPLITS[code] for code in self.split[moved]), strict=True)
            ),
            "leaks": {id: reason for reason, rows in self.reasons.items() for id in ids.filter(rows).to_pylist()},
            "notes": self.notes,
        }

    def _highest_split(self, key: str, rows: Mask) -> Codes:
        """For each row, the most guarded split in which one of `rows` shares its key."""
        codes = self.keys[key]
        # The last place is that of code -1, and stays TRAIN.
        highest = np.full(codes.max(initial=-1) + 2, TRAIN)
        for split in (VALIDATION, TEST):
            highest[codes[rows & (self.split == split) & (codes >= 0)]] = split
        return highest[codes]

    def _costs_most_of_train(self, keys: list[str]) -> bool:
        train = self.kept & (self.split == TRAIN)
        lost = np.any([self._highest_split(key, ~self.leaking) > TRAIN for key in keys], axis=0)
        return bool(np.count_nonzero(train & lost) > _MOST_LOST * np.count_nonzero(train))

    def _reject_crossing(self, keys: list[str], rows: Mask) -> None:
        for split in (TEST, VALIDATION):
            for key in keys:
                crossing = (self._highest_split(key, rows & ~self.leaking) == split) & (self.split < split)
                self._reject(rows & crossing, f"{_KEYS[key]} is in {SPLITS[split]}")

    def _reject(self, rows: Mask, reason: str) -> None:
        self.reasons[reason] = self.reasons.get(reason, False) | (rows & ~self.leaking)
        self.leaking |= rows

    def _group(self, keys: list[str], pool: Mask, needed: int) -> Codes:
        """Rows that move together. Where links chain too much together, the later keys are left to rejection."""
        for count in range(len(keys), 0, -1):
            group = groups.connect([np.where(pool, self.keys[key], -1) for key in keys[:count]])
            if groups.count_groups(group[pool & self.kept]) >= needed:
                break
        return group

    def _group_ranks(self, group: Codes, keys: list[str]) -> np.ndarray:
        """Ranked by name where there is one, so that a speaker's place does not depend on which clips were kept."""
        import pyarrow.compute as pc

        codes, names = groups.encode(pc.coalesce(*(self.names[key] for key in [*keys, "id"])))
        rank = np.full(group.max() + 1, np.iinfo(np.uint64).max, np.uint64)
        np.minimum.at(rank, group, groups.ranks(names, self.settings.seed)[codes])
        return rank

    def _choose(self, split: int, group: Codes, rank: np.ndarray, free: Mask, wanted: float, spare: int) -> list[int]:
        """Groups that add up to about `wanted` seconds, at least one, leaving `spare` of them."""

        def per_group(values: np.ndarray) -> np.ndarray:
            return np.bincount(group[free], values[free], len(rank))

        seconds, by_model = per_group(self.seconds), per_group(self.seconds * self.by_model)
        allowed = (per_group(self.seconds * (self.highest >= split)) > 0) & (per_group(self.elsewhere == TRAIN) == 0)
        preferred = allowed & (by_model == 0)
        (candidates,) = np.nonzero(preferred if preferred.any() else allowed)
        candidates = candidates[np.argsort(rank[candidates])]
        chosen: list[int] = []
        total, most = 0.0, np.count_nonzero(seconds) - spare
        for candidate in candidates.tolist():
            if total >= wanted or len(chosen) >= most:
                break
            if total + seconds[candidate] <= _MOST_OVER * wanted:
                chosen.append(candidate)
                total += seconds[candidate]
        return chosen or candidates[np.argsort(seconds[candidates], kind="stable")[:1]].tolist()

    def _note_grouping(self, made: list[int], keys: list[str], rows: Mask) -> None:
        known = [key for key in keys[:-1] if (self.keys[key][rows] >= 0).any()]
        names = " and ".join(SPLITS[split] for split in sorted(made) if (self.split[rows] == split).any())
        if names and "speaker" not in known:
            unit = "recording" if known else "clip"
            self.notes.append(f"Too few known speakers: {names} made by {unit}, so voices may also be in train.")
        rows = rows & ~self.leaking
        if (rows & (self._highest_split("recording", rows) > self.split)).any():
            self.notes.append("Too few recordings to keep whole: parts of one are in different splits.")

    def _note_excess(self, targets: dict[int, float], rows: Mask) -> None:
        for split, wanted in sorted(targets.items()):
            if (seconds := self.seconds[rows & (self.split == split)].sum()) > _MOST_OVER * wanted:
                self.notes.append(
                    f"Holding out whole speakers, recordings or clips gave {SPLITS[split]} {seconds / 3600:,.3f} "
                    f"hours, not {wanted / 3600:,.3f}. With split.{SPLITS[split]}=0 they stay in train."
                )


def _split_codes(names: pa.Array) -> Codes:
    return VALIDATION * groups.among(names, "validation") + TEST * groups.among(names, "test")


def _splits_elsewhere(table: pa.Table, earlier: pa.Table) -> Codes:
    """The split that each row's audio has in an earlier source, or -1."""
    import pyarrow.compute as pc

    found = pc.index_in(groups.strings(table, "audio_hash"), groups.strings(earlier, "audio_hash"), skip_nulls=True)
    return np.append(_split_codes(groups.strings(earlier, "split")), -1)[found.fill_null(-1).to_numpy()]
