"""A dataset's rows as a trainer sees them: checked before the first step, and read in a seeded order."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from datasets import IterableDataset

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.progress import progress
from phoasr.core.rows import Row, speakers_of, stable_rank
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.training.task import Task

_BULKY_COLUMNS = {"audio", "words", "readings"}
_SHUFFLE_BUFFER = 2_000
_HELD_OUT_SHARE = 0.05


class Label(NamedTuple):
    """What is remembered of a usable row. `key` finds it again: its position, or in a stream its id."""

    key: int | str
    length: float
    group: str | None
    synthetic: bool = False


class Pick(NamedTuple):
    """A row that is read only by the process that needs it."""

    length: float
    read: Callable[[], Row]


@dataclass(frozen=True)
class Examples:
    """The usable rows of one split. `set_aside` has the others' ids and reasons; `digest` changes with any label.

    `has_turns` says whether any row has a change of speaker.
    """

    split: Any
    labels: list[Label]
    digest: str
    set_aside: list[Row] = field(default_factory=list)
    languages: Counter[str] = field(default_factory=Counter)
    has_turns: bool = False

    @classmethod
    def checked(cls, split: Any, task: Task, *, training: bool) -> Self:
        streamed = isinstance(split, IterableDataset)
        if streamed and "id" not in split.column_names:
            raise PhoasrError("A streamed dataset needs an `id` column. Leave out --streaming.")
        labels, set_aside, languages, digest = [], [], Counter[str](), hashlib.sha256()
        has_turns = False
        for position, row in enumerate(progress(label_rows(split), "checking labels")):
            digest.update(repr((row.get("id"), row["text"], row.get("duration"))).encode())
            synthetic = row.get("text_origin") == "synthetic"
            try:
                if row.get("rejected"):
                    raise BadRow(f"rejected by the build ({row['rejected']})")
                if synthetic and not training:
                    raise BadRow("synthetic, and so never scored")
                task.check(row, training=training)
            except BadRow as reason:
                set_aside.append({"id": row.get("id", position), "rejected": str(reason)})
                continue
            group = row.get("speaker") or row.get("recording")
            labels.append(Label(row["id"] if streamed else position, task.length(row), group, synthetic))
            has_turns |= SPEAKER_CHANGE in str(row["text"])
            languages[row.get("language") or task.settings.language] += 1
        return cls(split, labels, digest.hexdigest(), set_aside, languages, has_turns)

    def __len__(self) -> int:
        return len(self.labels)

    def shuffled(self, rng: np.random.Generator) -> Iterator[Pick]:
        """Every row once."""
        if isinstance(self.split, IterableDataset):
            lengths = {label.key: label.length for label in self.labels}
            for row in self.split.shuffle(seed=int(rng.integers(2**31)), buffer_size=_SHUFFLE_BUFFER):
                if row["id"] in lengths:
                    yield Pick(lengths[row["id"]], row.copy)
        else:
            for index in rng.permutation(len(self)):
                label = self.labels[index]
                yield Pick(label.length, partial(self.split.__getitem__, label.key))

    def sample(self, most: int) -> list[Pick]:
        """The same rows whatever the run's seed, so that runs compare; shortest first, so that they batch well."""
        return sorted(islice(self.shuffled(np.random.default_rng(0)), most), key=lambda pick: pick.length)

    def subset(self, share: float) -> Self:
        """The same rows whatever the run's seed."""
        if share == 1:
            return self
        ranked = sorted(self.labels, key=lambda label: stable_rank(0, str(label.key)))
        return replace(self, labels=ranked[: math.ceil(share * len(self))])

    def hold_out(self, most: int) -> tuple[Self, Self, bool]:
        """Training rows, validation rows, and whether these could be whole speakers or recordings."""
        real = replace(self, labels=[label for label in self.labels if not label.synthetic])
        if not real:
            raise PhoasrError(
                "Every row is synthetic, and those never serve for validation. "
                "Give real speech as --dataset, and this as --mix DATASET=SHARE."
            )
        wanted = min(most, max(1, round(len(real) * _HELD_OUT_SHARE)))
        sizes = Counter(label.group for label in real.labels if label.group)
        groups, size = set(), 0
        for group in sorted(sizes, key=partial(stable_rank, 0)):
            if size < wanted and size + sizes[group] <= 2 * wanted:
                groups.add(group)
                size += sizes[group]
        by_group = 2 * size >= wanted
        if by_group:
            held = [label for label in real.labels if label.group in groups]
        else:
            held = real.subset(wanted / len(real)).labels
        keys = {label.key for label in held}
        rest = [label for label in self.labels if label.key not in keys]
        return replace(self, labels=rest), replace(self, labels=held, set_aside=[]), by_group

    def speakers(self) -> set[str]:
        return {speaker for _, row in self._with_speakers() for speaker in speakers_of(row)}

    def without_speakers(self, held_out: set[str]) -> Self:
        """Sets aside the rows in which one of these speaks."""
        leaking = {key: row.get("id", key) for key, row in self._with_speakers() if speakers_of(row) & held_out}
        listed = [{"id": id, "rejected": "a speaker of validation or test"} for id in leaking.values()]
        kept = [label for label in self.labels if label.key not in leaking]
        return replace(self, labels=kept, set_aside=self.set_aside + listed)

    def _with_speakers(self) -> Iterator[tuple[int | str, Row]]:
        keys, streamed = {label.key for label in self.labels}, isinstance(self.split, IterableDataset)
        for position, row in enumerate(label_rows(self.split, also="words")):
            if (key := row["id"] if streamed else position) in keys:
                yield key, row


def label_rows(split: Any, also: str | None = None) -> Iterator[Row]:
    """A split's rows without the columns that are slow to read."""
    light = split.select_columns([name for name in split.column_names if name not in _BULKY_COLUMNS - {also}])
    for columns in light.iter(batch_size=1_000):
        for values in zip(*columns.values(), strict=True):
            yield dict(zip(columns, values, strict=True))
