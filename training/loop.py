"""The one training loop."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from accelerate.utils import set_seed
from torch import OutOfMemoryError
from transformers.utils import logging

from phoasr.core.errors import PhoasrError
from phoasr.core.loading import OpenedDataset
from phoasr.core.metrics import interval, ratio
from phoasr.core.models.checkpoints import model_commit
from phoasr.core.progress import note, progress
from phoasr.core.rows import stable_rank
from phoasr.model_cards.model_card import Scores
from phoasr.training import model_release
from phoasr.training.corpus import Data, open_corpora
from phoasr.training.examples import Pick
from phoasr.training.history import History
from phoasr.training.learner import Learner, new_accelerator
from phoasr.training.plan import Plan
from phoasr.training.run_folder import RunFolder
from phoasr.training.settings import Settings
from phoasr.training.task import Batch, Task


def train(kind: type[Task], settings: Settings, opened: OpenedDataset | None = None) -> dict[str, Any]:
    """Train, or resume, until `settings.out` holds the best model and its card; push it if asked; return the scores.

    `opened` stands in for `settings.dataset`, which is then only its name.
    """
    logging.disable_progress_bar()
    # Whisper's own `generate` sets off a deprecation warning there, about which a user can do nothing.
    logging.get_logger("transformers.generation.utils").setLevel(logging.ERROR)
    folder = RunFolder(settings.out)
    folder.refuse_other_files()
    accelerator = new_accelerator(settings)
    model_release.check_push(settings, folder)
    with accelerator.local_main_process_first():
        corpora = open_corpora(kind, settings, opened)
        set_seed(settings.seed)
        task = kind(settings, chain.from_iterable(corpus.labels() for corpus in corpora))
    data = Data.checked(corpora, task)
    task.languages = data.languages()
    identity = settings.decisive() | {
        "model": model_commit(settings.model),
        "dataset": [examples.digest for examples in (*data.trained_on, data.validation)],
    }
    accelerator.wait_for_everyone()
    with folder.claimed(identity) if accelerator.is_main_process else nullcontext():
        accelerator.wait_for_everyone()
        run = Run(Learner(task, accelerator), data, folder)
        if result := folder.result():
            run.history = History(**result)
            note(f"The run in {folder.out} has already finished.")
        else:
            run.complete()
        if accelerator.is_main_process:
            model_release.release(run.learner, data, run.history, folder)
    accelerator.wait_for_everyone()
    return run.summary()


class Run:
    def __init__(self, learner: Learner, data: Data, folder: RunFolder) -> None:
        self.learner, self.data, self.folder = learner, data, folder
        self.task, self.accelerator = learner.task, learner.accelerator
        self.settings: Settings = learner.task.settings
        self.plan = Plan(self.settings, data.train, data.mixed, by_length=self.task.by_length)
        if self.plan.smallest_step < self.accelerator.num_processes:
            raise PhoasrError(
                "Each process needs a row in each step. Add data, raise --batch-size or use fewer processes."
            )
        self.history = History()
        self._main = self.accelerator.is_main_process

    def complete(self) -> None:
        self._begin()
        self._train()
        self.accelerator.wait_for_everyone()
        if self.settings.test_rows:
            best = type(self.task.model).from_pretrained(self.folder.out).to(self.accelerator.device)
            self.history.tuned = self._test(best, "scoring the tuned model")
        if self._main:
            self.folder.finish(asdict(self.history))
        for tracker in self.accelerator.trackers:
            tracker.finish()

    def summary(self) -> dict[str, Any]:
        history = self.history
        return {
            "out": str(self.folder.out),
            "steps": self.plan.steps,
            "training_seconds": round(history.training_seconds, 1),
            "best": next(scores for scores in history.validations if scores["step"] == history.best_step),
            "base": history.base,
            "tuned": history.tuned,
        }

    def _begin(self) -> None:
        if state := self.folder.state():
            self.learner.restore(state["learner"])
            self.history = History(**state["history"])
            self._note(f"Resuming after step {len(self.history.losses):,}.")
        elif self.settings.test_rows and self.task.scores_as_base():
            self.history.base = self._test(self.task.model, "scoring the base model")
        if self._main:
            self.folder.save_set_aside(self.data.set_aside())
        plain = {key: str(value) for key, value in self.settings.decisive().items()}
        self.accelerator.init_trackers("phoasr", plain)
        self._note(
            f"Training on {len(self.data.train):,} rows for {self.plan.steps:,} steps, "
            f"at a peak rate of {self.learner.peak_rate:.3g}, on {self.accelerator.device}."
        )

    def _train(self) -> None:
        history, plan = self.history, self.plan
        done = len(history.losses)
        validation = self.data.validation.sample(self.settings.validation_rows)
        bar = progress(self._batches(done), "training", total=plan.steps - done, unit="steps")
        bar.disable = not self._main
        saved = started = time.monotonic()
        for step, batches in enumerate(bar, done + 1):
            # Seeding each step makes dropout the same after a resume, with no generator's state to save.
            set_seed(self._seed(step))
            try:
                loss = self.learner.step(batches, plan.rate_share(step))
            except OutOfMemoryError as error:
                raise PhoasrError(
                    "The GPU ran out of memory. Run it again with --gradient-checkpointing or a smaller micro-batch."
                ) from error
            history.losses.append(loss)
            history.training_seconds += time.monotonic() - started
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            self.accelerator.log({"loss": loss, "learning_rate": self.learner.peak_rate * plan.rate_share(step)}, step)
            if plan.validates_after(step):
                self._validate(step, validation)
            due = time.monotonic() - saved >= 60 * self.settings.save_minutes
            if self._main and (due or plan.validates_after(step)):
                self.folder.save_state({"learner": self.learner.state(), "history": asdict(history)})
                saved = time.monotonic()
            started = time.monotonic()

    def _batches(self, done: int) -> Iterator[list[Batch]]:
        """This process's batches for each step that is left, prepared ahead by threads."""

        def prepare(step: int, picks: list[Pick]) -> list[Batch]:
            own = picks[self.accelerator.process_index :: self.accelerator.num_processes]
            return self.task.batches([pick.read() for pick in own], np.random.default_rng(self._seed(step)))

        ahead: deque[Future[list[Batch]]] = deque()
        with ThreadPoolExecutor(self.settings.workers) as threads:
            for step, picks in enumerate(self.plan.steps_after(done), done + 1):
                ahead.append(threads.submit(prepare, step, picks))
                if len(ahead) > self.settings.workers:
                    yield ahead.popleft().result()
            yield from (batches.result() for batches in ahead)

    def _validate(self, step: int, picks: list[Pick]) -> None:
        model, metric = self.learner.plain_model(), self.task.metric
        scored = self.learner.score(model, picks, "validating", final=False)
        scores = {name: ratio(counts) for name, counts in scored.counts.items()}
        is_best = all(scores[metric] <= earlier[metric] for earlier in self.history.validations)
        self.history.validations.append({"step": step, "rows": len(scored.outputs)} | scores)
        self.accelerator.log({f"validation/{name}": value for name, value in scores.items()}, step)
        middle = len(picks) // 2
        self._note(
            f"Step {step:,}: {', '.join(f'{name} {value:.1%}' for name, value in scores.items())}"
            f"{' (the best so far)' if is_best else ''}\n"
            f"  label:  {picks[middle].read()['text']}\n  output: {scored.outputs[middle]}"
        )
        if is_best:
            self.history.best_step = step
            if self._main:
                self.folder.save_model(partial(self.task.save, model))

    def _test(self, model: Any, label: str) -> dict[str, Scores]:
        results = {}
        for name, (_, examples) in self.data.tests.items():
            scored = self.learner.score(model, examples.sample(self.settings.test_rows), label, final=True)
            results[name] = {metric: [ratio(counts), *interval(counts)] for metric, counts in scored.counts.items()}
        return results

    def _seed(self, step: int) -> int:
        return stable_rank(self.settings.seed, f"{step}:{self.accelerator.process_index}") % 2**32

    def _note(self, message: str) -> None:
        if self._main:
            note(message)
