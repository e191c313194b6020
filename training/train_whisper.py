"""accelerate launch training/train_whisper.py --model ID --dataset ID|DIR --out DIR [--push ORG/NAME]"""

from pathlib import Path
from typing import Any

from phoasr.core.loading import OpenedDataset
from phoasr.training.command_line import run_script
from phoasr.training.settings import WhisperSettings


def train_whisper(
    config: str | Path | None = None, *, opened: OpenedDataset | None = None, **options: Any
) -> dict[str, Any]:
    """Fine-tune Whisper and return its scores.

    `options` are `WhisperSettings`, and override those of `config`.
    `opened` stands in for the dataset, whose setting is then only its name.
    """
    settings = WhisperSettings.read(config, **options)
    from phoasr.training.loop import train
    from phoasr.training.whisper_task import WhisperTask

    return train(WhisperTask, settings, opened)


if __name__ == "__main__":
    run_script(train_whisper, WhisperSettings)
