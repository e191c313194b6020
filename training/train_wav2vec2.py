"""accelerate launch training/train_wav2vec2.py --model ID --dataset ID|DIR --out DIR [--push ORG/NAME]"""

from pathlib import Path
from typing import Any

from phoasr.core.loading import OpenedDataset
from phoasr.training.command_line import run_script
from phoasr.training.settings import CtcSettings


def train_wav2vec2(
    config: str | Path | None = None, *, opened: OpenedDataset | None = None, **options: Any
) -> dict[str, Any]:
    """Fine-tune a CTC model and return its scores.

    `options` are `CtcSettings`, and override those of `config`.
    `opened` stands in for the dataset, whose setting is then only its name.
    """
    settings = CtcSettings.read(config, **options)
    from phoasr.training.ctc_task import CtcTask
    from phoasr.training.loop import train

    return train(CtcTask, settings, opened)


if __name__ == "__main__":
    run_script(train_wav2vec2, CtcSettings)
