"""What a training run can be told. Each field is also an option of the scripts and a key of a config file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_text

CONFIGS = Path(__file__).parent / "configs"

Share = Annotated[float, Field(ge=0, le=1)]

# These change where results go or how much memory and time a step takes, so they may differ when a run resumes.
_INCIDENTAL = {
    *("out", "push", "tag", "public", "trackers", "save_minutes", "workers"),
    *("gradient_checkpointing", "micro_batch_seconds", "micro_batch_tokens", "compile"),
}


class Settings(BaseModel):
    """The settings that every trainer has."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    model: str
    """The model to start from: a Hub id, `id@revision` or a folder."""
    dataset: str
    """A Hub dataset id, `id@revision` or a build folder."""
    out: Path
    """A new folder for the best model, or that of an unfinished run to resume."""
    dataset_config: str | None = None
    """The dataset's config, such as `extended`, if not its default."""
    streaming: bool = False
    """Read the dataset as it is needed instead of downloading it first."""
    mix: dict[str, Annotated[float, Field(ge=0, lt=1)]] = {}
    """DATASET=SHARE: fill that share of each step from another dataset, and score on it too (0: only score)."""
    subset: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Train on this share of the dataset's training rows."""
    text_column: str = "text"
    """The column that holds the labels."""
    language: str = "vi"
    """The language of rows that name none."""
    epochs: PositiveInt | None = None
    """Passes over the dataset. By default 3, or up to 10 where that is needed to reach 100 steps."""
    max_steps: PositiveInt | None = None
    """Stop after this many steps. Without `epochs`, run exactly this many."""
    batch_size: PositiveInt = 32
    """Rows in a step, over all processes."""
    learning_rate: PositiveFloat | None = None
    """The peak rate. By default it follows the model's size, or is 5e-4 with LoRA."""
    schedule: Literal["linear", "cosine"] = "linear"
    """How the rate falls to zero after the warm-up."""
    warmup_steps: NonNegativeInt = 5000
    """Steps of warm-up, and never more than a tenth of the run."""
    weight_decay: NonNegativeFloat = 0.0
    """AdamW's decay of the weight matrices."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    """Mixed precision. `auto` takes the launcher's, or else the fastest that the device has."""
    gradient_checkpointing: bool = False
    """Recompute activations to save memory."""
    compile: bool = False
    """Compile the model's repeated layers with torch.compile."""
    lora_rank: NonNegativeInt = 0
    """Train LoRA adapters of this rank instead of all weights. They are merged into the saved model."""
    validate_every: PositiveInt | None = None
    """Steps between validations. By default an epoch, kept between 25 and 2,000 steps."""
    validation_rows: PositiveInt = 500
    """The most rows that a validation scores."""
    test_rows: NonNegativeInt = 2000
    """The most test rows on which the base and the tuned model are scored for the card (0: none)."""
    save_minutes: NonNegativeFloat = 5
    """Minutes between saves of the state that a run resumes from."""
    trackers: list[str] = []
    """Accelerate's trackers to log to, such as tensorboard or wandb."""
    workers: PositiveInt = 4
    """Threads of each process that prepare batches."""
    seed: NonNegativeInt = 0
    """Decides the order of rows, and every other draw."""
    push: str | None = None
    """ORG/NAME: upload the finished model with its card."""
    tag: str = "v1"
    """The tag of the pushed version."""
    public: bool = False
    """Make a new Hub repository public."""

    @classmethod
    def read(cls, config: str | Path | None = None, **values: Any) -> Self:
        """Validated settings from a shipped config's name or a YAML file, overridden by `values`."""
        try:
            return cls(**(_read_config(config) if config else {}) | values)
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise PhoasrError(f"These settings cannot be used: {faults}. --help lists the settings.") from error

    def decisive(self) -> dict[str, Any]:
        """The settings that decide the weights."""
        return self.model_dump(mode="json", exclude=_INCIDENTAL)


class SpeechSettings(Settings):
    """The settings of trainers that listen."""

    micro_batch_seconds: PositiveFloat | None = None
    """Seconds of padded audio in one forward pass; gradients accumulate over a step. The default fits the model."""
    noise: Share = 0.0
    """The share of clips that get noise, at 5 to 30 dB below the speech."""
    telephone: Share = 0.0
    """The share of clips that are passed through a telephone band."""


class WhisperSettings(SpeechSettings):
    """Fine-tune Whisper."""

    timestamp_share: Share = 0.5
    """The share of clips labelled with a time token before and after each word, drawn anew each epoch."""
    segment_share: Share = 0.5
    """Of the other clips, the share labelled with Whisper's usual segment times, which long-form decoding needs."""
    attention_weight: NonNegativeFloat = 0.05
    """The weight of the loss that points the alignment heads at each word's time."""
    pack: bool = True
    """Fill each 30 s window with several clips."""
    spec_augment: bool = False
    """Mask stretches of time and bands of frequency."""


class CtcSettings(SpeechSettings):
    """Fine-tune wav2vec2, XLS-R or another CTC model."""

    vocabulary: Literal["auto", "data", "model"] = "auto"
    """Build the letters from the data, or keep the model's. `auto` keeps them if they can spell the data."""
    mask_time_prob: Share = 0.05
    """The share of frames that are masked."""
    mask_feature_prob: Share = 0.0
    """The share of feature channels that are masked."""
    mask_feature_length: PositiveInt = 10
    """Channels in one mask."""


def _read_config(config: str | Path) -> dict[str, Any]:
    shipped = {file.stem: file for file in sorted(CONFIGS.glob("*.yaml"))}
    file = shipped.get(str(config), Path(config))
    if not file.is_file():
        raise PhoasrError(f"The config {config} is neither a file nor one of {', '.join(shipped)}.")
    try:
        values = yaml.safe_load(read_text(file)) or {}
    except yaml.YAMLError as error:
        raise PhoasrError(f"The config {config} is not valid YAML: {error}") from error
    if not isinstance(values, dict):
        raise PhoasrError(f"The config {config} must hold lines such as `epochs: 3`.")
    return {str(key).replace("-", "_"): value for key, value in values.items()}
