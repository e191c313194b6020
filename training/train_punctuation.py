"""accelerate launch training/train_punctuation.py --dataset FILE|DIR|ID --out DIR [--model ID] [--push ORG/NAME]"""

from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from phoasr.training.command_line import run_script
from phoasr.training.settings import Settings


class PunctuationSettings(Settings):
    """Train a model that restores capitals and marks."""

    model: str = "vinai/bartpho-syllable-base"
    """A sequence-to-sequence model, or for a tagger an encoder such as FacebookAI/xlm-roberta-base."""
    dataset: str
    """Punctuated text: a .txt or .jsonl file, a folder of them, a build folder or a Hub dataset id."""
    text_license: str | None = None
    """The licence of text files, such as cc-by-sa-4.0, for the card."""
    micro_batch_tokens: PositiveInt = 4096
    """Padded tokens in one forward pass; gradients accumulate over a step."""


def train_punctuation(config: str | Path | None = None, **options: Any) -> dict[str, Any]:
    """Train a model that restores capitals and marks, and return its scores.

    `options` are `PunctuationSettings`, and override those of `config`.
    A sequence-to-sequence `model` learns to rewrite the text, and an encoder becomes a token tagger.
    """
    settings = PunctuationSettings.read(config, **options)
    from phoasr.core.models.pretrained import model_config
    from phoasr.training.loop import train
    from phoasr.training.passages import open_prose
    from phoasr.training.punctuation_tasks import RewriterTask, TaggerTask

    kind = RewriterTask if model_config(settings.model).is_encoder_decoder else TaggerTask
    return train(kind, settings, open_prose(settings))


if __name__ == "__main__":
    run_script(train_punctuation, PunctuationSettings)
