"""Opens a run's datasets and sorts their rows into training, validation and test."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from phoasr.core.errors import PhoasrError
from phoasr.core.loading import OpenedDataset, open_dataset
from phoasr.core.progress import note
from phoasr.core.rows import SPLITS, Row, reason_kind, speakers_of
from phoasr.training.examples import Examples, label_rows
from phoasr.training.settings import Settings
from phoasr.training.task import Task


@dataclass(frozen=True)
class Corpus:
    """One of a run's datasets. The main one has no `share`: it fills what the mixed-in ones leave of each step."""

    name: str
    opened: OpenedDataset
    splits: dict[str, Any]
    share: float | None = None

    @classmethod
    def open(
        cls, name: str, kind: type[Task], settings: Settings, share: float | None, opened: OpenedDataset | None = None
    ) -> Self:
        config = settings.dataset_config if share is None else None
        opened = opened or open_dataset(name, config=config, streaming=settings.streaming)
        splits = {
            split: kind.prepare(_with_text(rows, settings.text_column, name), settings)
            for split, rows in opened.splits.items()
            if split in SPLITS
        }
        if share != 0 and "train" not in splits:
            raise PhoasrError(
                f"{name} has no train split, only {', '.join(opened.splits)}. "
                "Choose another --dataset-config, or build it from a source that has training rows."
            )
        return cls(name, opened, splits, share)

    def labels(self) -> Iterator[Row]:
        if self.share != 0:
            yield from label_rows(self.splits["train"])

    def can_score(self, split: str) -> bool:
        rows = label_rows(self.splits[split]) if split in self.splits else ()
        return any(row.get("text_origin") != "synthetic" for row in rows)

    def examples(self, split: str, task: Task, held_out: Iterable[str] = ()) -> Examples:
        """Conversations are often made from the main dataset's own speakers, so those in `held_out` are left out."""
        examples = Examples.checked(self.splits[split], task, training=split == "train")
        if examples.has_turns and (speakers := set(held_out)):
            examples = examples.without_speakers(speakers)
        reasons = Counter(reason_kind(row["rejected"]) for row in examples.set_aside)
        summary = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
        if not examples:
            raise PhoasrError(f"No row in the {split} split of {self.name} can be used ({summary or 'it is empty'}).")
        if reasons:
            note(f"Set aside {reasons.total():,} rows in the {split} split of {self.name} ({summary}).")
        return examples


@dataclass(frozen=True)
class Data:
    """A run's checked rows. `tests` maps a dataset's name to the split that the card's scores are for."""

    corpora: list[Corpus]
    train: Examples
    mixed: list[tuple[Examples, float]]
    validation: Examples
    tests: dict[str, tuple[str, Examples]]

    @classmethod
    def checked(cls, corpora: list[Corpus], task: Task) -> Self:
        main, *others = corpora
        train = main.examples("train", task)
        if "validation" in main.splits:
            validation = main.examples("validation", task)
        elif len(train) == 1:
            raise PhoasrError(f"{main.name} has one usable row, which cannot serve both training and validation.")
        else:
            train, validation, by_group = train.hold_out(task.settings.validation_rows)
            unit = "whole speakers or recordings" if by_group else "single rows, so their speakers may be in both"
            note(f"{main.name} has no validation split. Holding out {len(validation):,} training rows: {unit}.")
        tests = {} if main.can_score("test") else {main.name: ("validation", validation)}
        for corpus in corpora if task.settings.test_rows else []:
            # A dataset that is not trained on can be scored on any split.
            for split in ("test", "validation", "train") if corpus.share == 0 else ("test", "validation"):
                if corpus.name not in tests and corpus.can_score(split):
                    tests[corpus.name] = split, corpus.examples(split, task)

        def held_out() -> Iterator[str]:
            for examples in (validation, *(examples for _, examples in tests.values())):
                yield from examples.speakers()
            for row in label_rows(main.splits["test"], also="words") if "test" in main.splits else ():
                yield from speakers_of(row)

        mixed = [(corpus.examples("train", task, held_out()), corpus.share) for corpus in others if corpus.share]
        return cls(corpora, train.subset(task.settings.subset), mixed, validation, tests)

    @property
    def trained_on(self) -> list[Examples]:
        return [self.train, *(examples for examples, _ in self.mixed)]

    def languages(self) -> list[str]:
        counts = sum((examples.languages for examples in self.trained_on), Counter[str]())
        return [language for language, _ in counts.most_common()]

    def set_aside(self) -> list[Row]:
        parts = [*self.trained_on, self.validation, *(examples for _, examples in self.tests.values())]
        return [row for examples in {id(part): part for part in parts}.values() for row in examples.set_aside]


def open_corpora(kind: type[Task], settings: Settings, main: OpenedDataset | None) -> list[Corpus]:
    if sum(settings.mix.values()) >= 1:
        raise PhoasrError("The shares of --mix must add up to less than 1, since --dataset fills the rest of a step.")
    mixed = (Corpus.open(name, kind, settings, share) for name, share in settings.mix.items())
    return [Corpus.open(settings.dataset, kind, settings, None, main), *mixed]


def _with_text(split: Any, column: str, name: str) -> Any:
    if column not in split.column_names:
        raise PhoasrError(
            f"{name} has no column `{column}`, only {', '.join(split.column_names)}. Name one with --text-column."
        )
    if column == "text":
        return split
    return split.remove_columns([name for name in split.column_names if name == "text"]).rename_column(column, "text")
