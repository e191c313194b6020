"""phoasr: messy speech corpora in; clean, word-timed Hub datasets and fine-tuned models out."""

import importlib
import pkgutil
from typing import Any

# Inside the checkout this folder shadows the install, which is where the other folders are joined to it.
__path__ = pkgutil.extend_path(__path__, __name__)

# Imported on first use, so that starting a command costs only what it needs.
_PUBLIC = {
    "PhoasrError": "core.errors",
    "build": "runner",
    "estimate": "runner",
    "run_step": "runner",
    "open_source": "dataset_builders",
    "push": "publishing",
    "report": "reporting",
    "train_whisper": "training.train_whisper",
    "train_wav2vec2": "training.train_wav2vec2",
    "train_punctuation": "training.train_punctuation",
    "train_classifier": "training.train_classifier",
    "train_speecht5": "training.train_speecht5",
    "evaluate": "evaluation",
    "score": "evaluation",
    "transcribe": "transcription",
    "normalize": "core.text",
    "expand_words": "core.text",
    "download": "dataset_builders.downloading",
    "converse": "conversing",
    "export": "exporting",
}

__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_PUBLIC[name]}"), name)
