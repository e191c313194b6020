"""accelerate launch training/train_classifier.py --label province --dataset ID|DIR --out DIR [--push ORG/NAME]"""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from phoasr.core.loading import OpenedDataset
from phoasr.training.command_line import run_script
from phoasr.training.settings import SpeechSettings


class ClassifierSettings(SpeechSettings):
    """Train a classifier for the `classify` step."""

    model: str = "nguyenvulebinh/wav2vec2-base-vi"
    """Any speech encoder that `AutoModelForAudioClassification` loads. The default is the PhoASR paper's."""
    label: Literal["province", "region", "gender", "age"] = "province"
    """The column to predict. It is also where the labels are, unless --text-column names another."""
    crop_seconds: float = Field(6.0, ge=1, le=30)
    """The most that a step hears of a clip, from a random place."""

    @model_validator(mode="before")
    @classmethod
    def _labels_from_their_column(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"text_column": values.get("label", cls.model_fields["label"].default)} | values


def train_classifier(
    config: str | Path | None = None, *, opened: OpenedDataset | None = None, **options: Any
) -> dict[str, Any]:
    """Train a classifier of province, region, gender or age, and return its scores.

    `options` are `ClassifierSettings`, and override those of `config`.
    `opened` stands in for the dataset, whose setting is then only its name.
    """
    settings = ClassifierSettings.read(config, **options)
    from phoasr.training.classifier_task import ClassifierTask
    from phoasr.training.loop import train

    return train(ClassifierTask, settings, opened)


if __name__ == "__main__":
    run_script(train_classifier, ClassifierSettings)
