"""Which rows make each step, and at what learning rate. All of it follows from the seed and the step's number."""

import math
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from phoasr.training.examples import Examples, Pick
from phoasr.training.settings import Settings

_STEPS_SORTED_TOGETHER = 16
_ENOUGH_STEPS = 100


class Plan:
    def __init__(
        self, settings: Settings, train: Examples, mixed: list[tuple[Examples, float]], *, by_length: bool
    ) -> None:
        self.settings, self.train, self.mixed, self.by_length = settings, train, mixed, by_length
        self.own_share = 1 - sum(share for _, share in mixed)
        self.steps_per_epoch = min(len(train), math.ceil(len(train) / (settings.batch_size * self.own_share)))
        epochs = settings.epochs or min(10, max(3, math.ceil(_ENOUGH_STEPS / self.steps_per_epoch)))
        self.steps = epochs * self.steps_per_epoch
        if settings.max_steps:
            self.steps = min(self.steps, settings.max_steps) if settings.epochs else settings.max_steps
        self.warmup = min(settings.warmup_steps, self.steps // 10)
        self.validate_every = settings.validate_every or min(2_000, max(25, self.steps_per_epoch))

    @property
    def smallest_step(self) -> int:
        return len(self.train) // self.steps_per_epoch

    def rate_share(self, step: int) -> float:
        """The share of the peak learning rate for a step, counted from 1."""
        if step <= self.warmup:
            return step / self.warmup
        done = (step - 1 - self.warmup) / (self.steps - self.warmup)
        return 1 - done if self.settings.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2

    def validates_after(self, step: int) -> bool:
        # A validation just before the last one would say nothing new.
        return step == self.steps or (
            step % self.validate_every == 0 and 2 * (self.steps - step) >= self.validate_every
        )

    def steps_after(self, done: int) -> Iterator[list[Pick]]:
        """The rows of each step that is left."""
        first, skipped = divmod(done, self.steps_per_epoch)
        steps = (step for epoch in count(first) for step in self._epoch(epoch))
        return islice(steps, skipped, skipped + self.steps - done)

    def _epoch(self, epoch: int) -> Iterator[list[Pick]]:
        rng = np.random.default_rng([self.settings.seed, epoch])
        # Steps of nearly equal size, so that no last step is left with a row or two.
        sources = [(self.train.shuffled(rng), _even_sizes(len(self.train), self.steps_per_epoch))]
        for examples, share in self.mixed:
            rows = round(len(self.train) * share / self.own_share)
            sources.append((_endless(examples, rng), _even_sizes(rows, self.steps_per_epoch)))
        steps = (
            [pick for picks, sizes in sources for pick in islice(picks, sizes[step])]
            for step in range(self.steps_per_epoch)
        )
        return _regrouped_by_length(steps, rng) if self.by_length else steps


def _even_sizes(total: int, parts: int) -> list[int]:
    return np.diff(np.arange(parts + 1) * total // parts).tolist()


def _endless(examples: Examples, rng: np.random.Generator) -> Iterator[Pick]:
    while True:
        yield from examples.shuffled(rng)


def _regrouped_by_length(steps: Iterator[list[Pick]], rng: np.random.Generator) -> Iterator[list[Pick]]:
    while some := list(islice(steps, _STEPS_SORTED_TOGETHER)):
        picks = iter(sorted((pick for step in some for pick in step), key=lambda pick: pick.length))
        regrouped = [list(islice(picks, len(step))) for step in some]
        yield from (regrouped[index] for index in rng.permutation(len(some)))
