"""A task with its optimiser, spread over the processes: one step, one scoring, and the state between them."""

import copy
import math
import os
from datetime import timedelta
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers
from accelerate.utils import gather_object, send_to_device

from phoasr.core.errors import PhoasrError
from phoasr.core.metrics import Counts
from phoasr.core.models.device import best_device, fastest_dtype
from phoasr.core.progress import progress
from phoasr.training.cpu_speed import reuse_freed_memory
from phoasr.training.examples import Pick
from phoasr.training.settings import Settings
from phoasr.training.task import Batch, Scored, Task

_LORA_RATE = 5e-4
_MAX_GRADIENT_NORM = 1.0
_ROWS_SCORED_TOGETHER = 32


def new_accelerator(settings: Settings) -> Accelerator:
    device, precision = best_device(), settings.precision
    if precision == "auto":
        bf16 = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else fastest_dtype(device) == torch.bfloat16
        fastest = "bf16" if bf16 else "fp16" if device.type == "cuda" else "no"
        launcher = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
        precision = fastest if launcher == "no" else launcher  # type: ignore[assignment]
    # Accelerate would refuse a second run in one process with another precision.
    AcceleratorState._reset_state()
    # Accelerate would skip a tracker that is not installed, and the run would log nothing.
    if missing := set(settings.trackers) - set(map(str, get_available_trackers())):
        raise PhoasrError(f"The tracker {', '.join(sorted(missing))} is unknown or not installed. Install it with pip.")
    try:
        return Accelerator(
            cpu=device.type == "cpu",
            mixed_precision="no" if precision == "fp32" else precision,
            log_with=settings.trackers or None,
            project_dir=settings.out / "run" / "logs",
            kwargs_handlers=[
                # Layer drop leaves some weights out of a step.
                DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False),
                # The others wait while the first process downloads or uploads.
                InitProcessGroupKwargs(backend=None, timeout=timedelta(days=1)),
            ],
        )
    except ValueError as error:
        raise PhoasrError(f"Accelerate cannot start: {error}. Try another --precision.") from error


class Learner:
    def __init__(self, task: Task, accelerator: Accelerator) -> None:
        settings = task.settings
        self.task, self.accelerator = task, accelerator
        if settings.gradient_checkpointing:
            task.model.gradient_checkpointing_enable({"use_reentrant": False})
        self._adapted = _add_lora(task, settings.lora_rank) if settings.lora_rank else None
        self.peak_rate = settings.learning_rate or (_LORA_RATE if settings.lora_rank else task.learning_rate)
        task.to(accelerator.device)
        if accelerator.device.type == "cpu":
            reuse_freed_memory()
        if settings.compile:
            for layer in task.model.modules():
                if type(layer).__name__.endswith(("EncoderLayer", "EncoderLayerStableLayerNorm")):
                    layer.compile()
        self._weights = {name: weight for name, weight in task.named_parameters() if weight.requires_grad}
        groups = [
            {"params": [w for w in self._weights.values() if w.dim() > 1], "weight_decay": settings.weight_decay},
            {"params": [w for w in self._weights.values() if w.dim() <= 1], "weight_decay": 0.0},
        ]
        self._loss, self._optimizer = accelerator.prepare(task, torch.optim.AdamW(groups, fused=True))

    def step(self, batches: list[Batch], rate_share: float) -> float:
        """Learn from this process's batches, and return the mean loss of a target over all processes."""
        accelerator = self.accelerator
        self._loss.train()
        targets = self._total(torch.tensor(float(sum(batch.targets for batch in batches)))).clamp(min=1)
        total = torch.zeros((), device=accelerator.device)
        for batch in batches:
            with accelerator.no_sync(self._loss) if batch is not batches[-1] else torch.enable_grad():
                loss = self._loss(**send_to_device(batch.inputs, accelerator.device)) / targets
                # Gradients are averaged over the processes, and should be summed.
                accelerator.backward(loss * accelerator.num_processes)
            total += loss.detach()
        mean = self._total(total).item()
        if not math.isfinite(mean):
            raise PhoasrError(f"The loss became {mean}. Lower --learning-rate or use --precision fp32, in a new --out.")
        accelerator.clip_grad_norm_(self._weights.values(), _MAX_GRADIENT_NORM)
        for group in self._optimizer.param_groups:
            group["lr"] = self.peak_rate * rate_share
        self._optimizer.step()
        self._optimizer.zero_grad()
        return mean

    def plain_model(self) -> Any:
        """The model as it would be released: any adapters are merged into a copy."""
        return self.task.model if self._adapted is None else copy.deepcopy(self._adapted).merge_and_unload()

    @torch.no_grad()
    def score(self, model: Any, picks: list[Pick], label: str, *, final: bool) -> Scored:
        """Each row is scored once, by one process, and every process gets all results in the rows' order."""
        model.eval()
        starts = range(0, len(picks), _ROWS_SCORED_TOGETHER)
        parts = []
        for start in progress(
            starts[self.accelerator.process_index :: self.accelerator.num_processes], label, unit="batches"
        ):
            rows = [pick.read() for pick in picks[start : start + _ROWS_SCORED_TOGETHER]]
            with torch.no_grad() if final else self.accelerator.autocast():
                parts.append((start, self.task.score(model, rows, final=final)))
        ordered = [scored for _, scored in sorted(gather_object(parts))]
        counts: dict[str, Counts] = {
            metric: np.concatenate([scored.counts[metric] for scored in ordered]) for metric in ordered[0].counts
        }
        return Scored([output for scored in ordered for output in scored.outputs], counts)

    def state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        return {
            "weights": {name: weight.detach() for name, weight in self._weights.items()}
            | dict(self.task.named_buffers()),
            "optimizer": self._optimizer.state_dict(),
            "scaler": scaler.state_dict() if scaler else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        try:
            self.task.load_state_dict(state["weights"], strict=False)
        except RuntimeError as error:
            raise PhoasrError(
                "The unfinished run has weights of other shapes, so it cannot go on with this phoasr. "
                "Its best model so far stays usable; train in a new --out."
            ) from error
        self._optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])

    def _total(self, value: torch.Tensor) -> torch.Tensor:
        return self.accelerator.reduce(value.to(self.accelerator.device), "sum")


def _add_lora(task: Task, rank: int) -> Any:
    from peft import LoraConfig, get_peft_model

    # No task type: peft's wrapper for sequence-to-sequence models passes arguments that Whisper does not take.
    config = LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules="all-linear", exclude_modules=list(task.new_modules) or None
    )
    adapted = get_peft_model(task.model, config)
    for name in task.new_modules:
        task.model.get_submodule(name).requires_grad_(True)
    return adapted
