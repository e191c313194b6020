"""What the training loop needs to know about one kind of model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from phoasr.core.metrics import Counts
from phoasr.core.rows import Row


class Batch(NamedTuple):
    """One forward pass: the keyword arguments of `Task.forward`, and how many targets its loss sums over."""

    inputs: dict[str, torch.Tensor]
    targets: int


class Scored(NamedTuple):
    """A model's output for each row, and for each metric the rows' counts (see `core.metrics`)."""

    outputs: list[str]
    counts: dict[str, Counts]


class Task(torch.nn.Module):
    """A model with its labels, loss and metrics. `loop.train(TaskClass, settings)` does everything else.

    The loop owns the data's order, processes, precision, accumulation, LoRA, resuming, the best checkpoint, the
    card and the push. It calls, in this order:

    1. `prepare` on each split, and then the constructor, which sets `model` and `processor`;
    2. `check` on every row, before the first step;
    3. for each step, `batches` on this process's rows, and `forward` on each batch;
    4. `score` to validate, `save` when `metric` is the lowest so far, and `usage` for the card.
    """

    metric: ClassVar[str] = "n_wer"  # of those that `score` gives, the one to minimise
    pipeline_tag: ClassVar[str]  # the Hub's name for the task
    decoding: ClassVar[str]  # a sentence for the card, on how the final scores come about
    by_length: ClassVar[bool] = False  # whether a step should hold rows of like `length`

    model: Any  # a transformers model in float32
    processor: Any  # whatever is saved beside it
    learning_rate: float  # the peak rate for all weights, unless the settings give one
    languages: list[str]  # of the training rows, the commonest first; the loop sets this after the checks
    new_modules: tuple[str, ...] = ()  # untrained parts of `model`

    def __init__(self, settings: Any, labels: Iterable[Row]) -> None:
        """`labels` are the training rows without audio and word times, for building a vocabulary."""
        super().__init__()
        self.settings = settings

    def scores_as_base(self) -> bool:
        """Whether `model`, before training, answers as the base model does."""
        return not self.new_modules

    @classmethod
    def prepare(cls, split: Any, settings: Any) -> Any:
        """A Dataset or IterableDataset with the columns that this task reads. Labels are in `text` by now."""
        return split

    def check(self, row: Row, *, training: bool) -> None:
        """Raise `BadRow` if a row (without audio and word times) cannot be learnt, or else cannot be scored."""
        raise NotImplementedError

    def length(self, row: Row) -> float:
        return len(row["text"])

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        """At least one batch. This runs in a thread, ahead of its step, so all chance must come from `rng`."""
        raise NotImplementedError

    def forward(self, *inputs: Any, **named_inputs: Any) -> torch.Tensor:
        """The loss of a batch's `inputs`, summed over its targets."""
        raise NotImplementedError

    def score(self, model: Any, rows: list[Row], *, final: bool) -> Scored:
        """Run `model` (`self.model`, or a plain copy) on some rows. `final` scores must be those that users get."""
        raise NotImplementedError

    def save(self, model: Any, folder: Path) -> None:
        """Write all that is needed to use `model`."""
        model.save_pretrained(folder)
        self.processor.save_pretrained(folder)

    def samples(self, folder: Path) -> dict[str, str]:
        """For the card, the audio files that `save` wrote to `folder`, each with the text that it speaks."""
        return {}

    def usage(self, name: str) -> str:
        """Python code for the card that runs the model called `name`."""
        raise NotImplementedError
