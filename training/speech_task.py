"""What the speech recognisers' tasks share: reading clips, and scoring transcripts."""

from typing import Any

import numpy as np
import torch
from datasets import IterableDataset

from phoasr.core import audio
from phoasr.core.audio import MAX_CLIP_SECONDS, SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.metrics import cer_counts, n_wer_counts, o_wer_counts
from phoasr.core.progress import note, progress
from phoasr.core.rows import Row
from phoasr.training.augmentation import add_noise, telephone
from phoasr.training.settings import SpeechSettings
from phoasr.training.task import Scored, Task

_SHARED_MEMORY_BYTES = 2**31
_USABLE_SHARE = 0.6
_BYTES_A_WEIGHT = 18  # with its half-precision copy, its gradient and AdamW's two moments
_SILENCE = np.zeros(SAMPLE_RATE, np.float32)


class SpeechTask(Task):
    pipeline_tag = "automatic-speech-recognition"
    settings: SpeechSettings

    @classmethod
    def prepare(cls, split: Any, settings: SpeechSettings) -> Any:
        if "audio" not in split.column_names:
            raise PhoasrError(
                "The dataset has no `audio` column. Choose another --dataset-config, or `phoasr build` it."
            )
        if "duration" in split.column_names:
            return split
        if isinstance(split, IterableDataset):
            raise PhoasrError("A streamed dataset needs a `duration` column. Leave out --streaming.")
        sounds = progress(split.select_columns("audio"), "measuring clips")
        return split.add_column("duration", [_seconds(row["audio"]) for row in sounds])

    def check(self, row: Row, *, training: bool) -> None:
        if not row["duration"]:
            raise BadRow("no audio that can be read")
        if row["duration"] > MAX_CLIP_SECONDS:
            raise BadRow(f"longer than {MAX_CLIP_SECONDS} s ({row['duration']:.1f} s)")
        if not (row["text"] or "").strip():
            raise BadRow("no text")

    def length(self, row: Row) -> float:
        return row["duration"]

    def language(self, row: Row) -> str:
        return row.get("language") or self.settings.language

    def pass_seconds(self, bytes_a_second: float) -> float:
        """How much padded audio one forward pass takes, given what the activations of a second weigh."""
        if self.settings.micro_batch_seconds:
            return self.settings.micro_batch_seconds
        if self.model.device.type != "cuda":
            return _SHARED_MEMORY_BYTES / bytes_a_second
        total = torch.cuda.get_device_properties(self.model.device).total_memory
        return _USABLE_SHARE * (total - _BYTES_A_WEIGHT * self.model.num_parameters()) / bytes_a_second

    def heard(self, rows: list[Row], rng: np.random.Generator) -> list[tuple[Row, Samples]]:
        """Training rows with their augmented clips."""
        heard = []
        for row in rows:
            if (samples := read_clip(row)) is None:
                continue
            if rng.random() < self.settings.noise:
                samples = add_noise(samples, rng)
            if rng.random() < self.settings.telephone:
                samples = telephone(samples)
            heard.append((row, samples))
        # The other processes wait for this one's gradients, so it needs something to learn from.
        return heard or [({"text": ""}, _SILENCE)]

    def clips(self, rows: list[Row]) -> list[Samples]:
        """Clips to score. One that cannot be read is silence, and its words count as errors."""
        return [_SILENCE if samples is None else samples for samples in map(read_clip, rows)]

    def scored(self, rows: list[Row], transcripts: list[str]) -> Scored:
        pairs = [([row["text"]], [text], self.language(row)) for row, text in zip(rows, transcripts, strict=True)]
        counts = {
            "n_wer": [n_wer_counts(*pair) for pair in pairs],
            "o_wer": [o_wer_counts(*pair[:2]) for pair in pairs],
            "cer": [cer_counts(*pair) for pair in pairs],
        }
        return Scored(transcripts, {metric: np.concatenate(parts) for metric, parts in counts.items()})


def read_clip(row: Row) -> Samples | None:
    try:
        return audio.load_clip(row["audio"])
    except BadRow as reason:
        note(f"Skipped the row {row.get('id', row['text'])}: {reason}.")
        return None


def _seconds(sound: audio.Encoded | None) -> float:
    try:
        samples, rate = audio.decode(sound or {})
    except BadRow:
        return 0.0
    return len(samples) / rate
