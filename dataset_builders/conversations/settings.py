"""The sections `write`, `speak` and `mix` of a recipe."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

STAGES = ("write", "speak", "mix")
MOST_SPEAKERS = 8
MOST_TURNS = 500


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _named(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def _fewest_and_most(counts: list[int]) -> list[int]:
    return [min(counts), max(counts)]


# One number, or the fewest and the most.
SpeakerCounts = Annotated[
    list[Annotated[int, Field(ge=2, le=MOST_SPEAKERS)]],
    Field(min_length=1, max_length=2),
    BeforeValidator(_listed),
    AfterValidator(_fewest_and_most),
]
Url = Annotated[str, Field(pattern=r"^https?://")]
# The name of an environment variable. A key itself does not fit the pattern, so none ends up in a recipe by mistake.
Variable = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Writer(_Settings):
    """A language model. One with a `url` of its own gets only the key that it names, never another service's."""

    model: str
    url: Url | None = None
    key_variable: Variable | None = None
    weight: PositiveFloat = 1.0


class WriteSettings(_Settings):
    models: Annotated[list[Annotated[Writer, _named("model")]], BeforeValidator(_listed)] = Field(
        [Writer(model="Qwen/Qwen3-4B-Instruct-2507")], min_length=1
    )
    # An OpenAI-compatible endpoint for the models that name none. Without it they run here, with transformers.
    url: Url | None = None
    key_variable: Variable = "OPENAI_API_KEY"
    conversations: int = Field(100, ge=1, le=1_000_000)
    # `share` divides the conversations among the models by weight; with `add`, each model writes that many.
    combine: Literal["share", "add"] = "share"
    # Null takes the recipe's.
    language: str | None = None
    speakers: SpeakerCounts = [2, 3]
    turns: int = Field(20, ge=2, le=MOST_TURNS)
    # What the scenarios are about, in place of the built-in areas of everyday life.
    topics: Annotated[list[str], BeforeValidator(_listed)] = []
    # A file of scripts, the first of which shows the model the style.
    example: Path | None = None
    temperature: PositiveFloat = 0.9
    max_tokens: PositiveInt = 4096
    # Tries for a scenario, and again for its turns, before the script is set aside.
    attempts: PositiveInt = 4
    # Requests at a time, or a local model's batch.
    parallel: int = Field(8, ge=1, le=256)
    # Seconds for one request, and how often one that times out or is refused for now is sent again.
    timeout: PositiveFloat = 120.0
    retries: NonNegativeInt = 5


class FixedVoice(_Settings):
    """A Piper voice: its name on the Hub or its `.onnx` file, and for a model of many voices the speaker's number."""

    name: str
    speaker: NonNegativeInt | None = None
    gender: Literal["female", "male"] | None = None
    age: PositiveInt | None = None
    license: str | None = None


class SpeakSettings(_Settings):
    engine: Literal["vieneu", "xtts", "piper"] = "vieneu"
    # Other weights than the engine's usual ones.
    model: str | None = None
    # A dataset whose speakers are cloned, and the names of its sources to take them from.
    bank: str | None = None
    bank_sources: Annotated[list[str], BeforeValidator(_listed)] = []
    voices: Annotated[list[Annotated[FixedVoice, _named("name")]], BeforeValidator(_listed)] = []
    # VieNeu's GPU engine runs code from its models' repositories.
    remote_code: bool = False


class MixSettings(_Settings):
    # These three are for real clips, since a script has its own. Null uses each clip once.
    conversations: int | None = Field(None, ge=1, le=1_000_000)
    speakers: SpeakerCounts = [2, 3]
    turns: int = Field(20, ge=2, le=MOST_TURNS)
    # RTTM files, or folders of them, to fit the gaps and the order of turns on. Without any, the shipped fit applies.
    rttm: Annotated[list[Path], BeforeValidator(_listed)] = []
    # Draw each gap from those that came before turns of a like length.
    by_length: bool = False
    # In seconds; null leaves overlaps as long as the turns allow.
    max_pause: float = Field(15.0, ge=0.1, le=60)
    max_overlap: NonNegativeFloat | None = None
    # The share of conversations that take place in a simulated room.
    rooms: float = Field(0.0, ge=0, le=1)
    # The longest training row.
    max_seconds: float = Field(30.0, ge=5, le=30)
