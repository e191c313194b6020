"""accelerate launch training/train_speecht5.py --dataset ID|DIR --out DIR [--push ORG/NAME]"""

from pathlib import Path
from typing import Any

from pydantic import Field

from phoasr.core.loading import OpenedDataset
from phoasr.training.command_line import run_script
from phoasr.training.settings import SpeechSettings


class SynthesisSettings(SpeechSettings):
    """Fine-tune SpeechT5 to speak."""

    model: str = "microsoft/speecht5_tts"
    """The SpeechT5 text-to-speech model to start from."""
    speaker_model: str = "microsoft/wavlm-base-plus-sv"
    """The model that turns a clip into a speaker embedding: any that `AutoModelForAudioXVector` loads."""
    vocoder: str = "microsoft/speecht5_hifigan"
    """What makes the sample audio: a SpeechT5 HiFi-GAN, or `griffin-lim`, which sounds rough and needs no download."""
    noise: float = Field(0.0, ge=0, le=0)
    """Always 0, since the model would learn to make the noise."""
    telephone: float = Field(0.0, ge=0, le=0)
    """Always 0, for the same reason."""


def train_speecht5(
    config: str | Path | None = None, *, opened: OpenedDataset | None = None, **options: Any
) -> dict[str, Any]:
    """Fine-tune SpeechT5 and return its scores.

    `options` are `SynthesisSettings`, and override those of `config`.
    `opened` stands in for the dataset, whose setting is then only its name.
    """
    settings = SynthesisSettings.read(config, **options)
    from phoasr.training.loop import train
    from phoasr.training.synthesis_task import SynthesisTask

    return train(SynthesisTask, settings, opened)


if __name__ == "__main__":
    run_script(train_speecht5, SynthesisSettings)
