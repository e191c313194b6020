"""XTTS-v2, which clones a voice from one clip."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from phoasr.core.audio import Samples, resample
from phoasr.core.errors import PhoasrError, import_extra
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.voices import Voice

LANGUAGES = ("ar", "cs", "de", "en", "es", "fr", "hi", "hu", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "zh")
_MODEL = "tts_models/multilingual/multi-dataset/xtts_v2"


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        name = "Vietnamese" if language == "vi" else f"the language {language}"
        raise PhoasrError(
            f"XTTS-v2 does not speak {name}, only {', '.join(LANGUAGES)}. For Vietnamese, set speak.engine=vieneu."
        )


class Xtts:
    """`model` is a folder with other weights. The library asks you to accept the licence before it fetches its own."""

    title = "XTTS-v2"
    # The Coqui Public Model Licence allows no commercial use of the speech either.
    license: str | None = "cpml"

    def __init__(self, model: str | None) -> None:
        self._library, self._model = import_extra("TTS.api", "xtts"), model
        self._cloned = lru_cache(256)(self._clone)

    def voices(self) -> list[Voice]:
        return []

    def speak(self, voice: Voice, texts: Sequence[str], language: str, seed: int) -> list[Samples]:
        import torch

        synthesizer, cloned = self._synthesizer, self._cloned(voice.clip)
        torch.manual_seed(seed)
        clips = (synthesizer.tts_model.inference(text, language, *cloned)["wav"] for text in texts)
        return [resample(np.asarray(clip, np.float32), synthesizer.output_sample_rate) for clip in clips]

    @cached_property
    def _synthesizer(self) -> Any:
        from phoasr.core.models.device import best_device

        if self._model is None:
            loaded = self._library.TTS(_MODEL)
        else:
            folder = model_folder(self._model)
            loaded = self._library.TTS(model_path=str(folder), config_path=str(folder / "config.json"))
        return loaded.to("cuda" if best_device().type == "cuda" else "cpu").synthesizer

    def _clone(self, clip: Path | None) -> tuple[Any, Any]:
        return self._synthesizer.tts_model.get_conditioning_latents(audio_path=str(clip))
