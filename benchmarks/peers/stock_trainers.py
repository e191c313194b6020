"""transformers' trainers, as in the standard fine-tuning recipes. They run in phoasr's own environment.

Features are made beforehand and are not timed, and gradient checkpointing is off: both favour these trainers.
"""

import time
from pathlib import Path

import torch
from transformers import (
    AutoModelForCTC,
    AutoProcessor,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    WhisperForConditionalGeneration,
    WhisperProcessor,
)

from phoasr.core import audio
from phoasr.core.models.device import best_device, fastest_dtype
from phoasr.core.rows import Row
from phoasr.core.text import spoken_words, strip_accents

_CLIPS_A_PASS = 8  # TrainingArguments' default


class _Clock(TrainerCallback):
    def on_train_begin(self, *_, **__) -> None:
        self.start = time.perf_counter()

    def on_step_end(self, *_, **__) -> None:
        self.seconds = time.perf_counter() - self.start


def tune_whisper(model: str, rows: list[Row], out: Path, batch_size: int, attention: str = "sdpa") -> float:
    """One epoch. Saves the model, and returns the seconds that its steps took."""
    processor = WhisperProcessor.from_pretrained(model, language="vi", task="transcribe")
    weights = WhisperForConditionalGeneration.from_pretrained(model, attn_implementation=attention)
    examples = [
        {
            "input_features": processor.feature_extractor(audio.load(row["audio"]), sampling_rate=16_000)[
                "input_features"
            ][0],
            "labels": processor.tokenizer(row["text"]).input_ids[1:],
        }
        for row in rows
    ]
    arguments = Seq2SeqTrainingArguments(**_arguments(out, batch_size))
    seconds = _train(Seq2SeqTrainer, weights, arguments, examples, processor, "input_features")
    weights.save_pretrained(out)
    processor.save_pretrained(out)
    return seconds


def tune_ctc(model: str, rows: list[Row], out: Path, batch_size: int) -> float:
    """One epoch, on the letters of an English model. Returns the seconds that its steps took."""
    processor = AutoProcessor.from_pretrained(model)
    weights = AutoModelForCTC.from_pretrained(model, ctc_loss_reduction="mean", ctc_zero_infinity=True)
    weights.freeze_feature_encoder()
    examples = [
        {
            "input_values": processor(audio.load(row["audio"]), sampling_rate=16_000).input_values[0],
            "labels": processor.tokenizer(strip_accents(" ".join(spoken_words(row["text"], "vi"))).upper()).input_ids,
        }
        for row in rows
    ]
    return _train(
        Trainer, weights, TrainingArguments(**_arguments(out, batch_size)), examples, processor, "input_values"
    )


def _arguments(out: Path, batch_size: int) -> dict:
    device = best_device()
    return {
        "output_dir": str(out),
        "num_train_epochs": 1,
        "per_device_train_batch_size": _CLIPS_A_PASS,
        "gradient_accumulation_steps": batch_size // _CLIPS_A_PASS,
        "learning_rate": 1e-4,
        "warmup_steps": 0.1,
        "bf16": device.type == "cuda" or fastest_dtype(device) == torch.bfloat16,
        "use_cpu": device.type == "cpu",
        "save_strategy": "no",
        "report_to": "none",
    }


def _train(kind, weights, arguments, examples: list[dict], processor, name: str) -> float:
    def collate(chosen: list[dict]) -> dict:
        batch = processor.feature_extractor.pad([{name: one[name]} for one in chosen], return_tensors="pt")
        labels = processor.tokenizer.pad([{"input_ids": one["labels"]} for one in chosen], return_tensors="pt")
        return dict(batch) | {"labels": labels.input_ids.masked_fill(labels.attention_mask == 0, -100)}

    clock = _Clock()
    kind(weights, arguments, data_collator=collate, train_dataset=examples, callbacks=[clock]).train()
    return clock.seconds
