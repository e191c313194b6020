"""XTTS-v2, which clones a voice from one clip."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from phoasr.core.audio import Samples, load, resample
from phoasr.core.errors import BadRow, PhoasrError, import_extra
from phoasr.core.models.checkpoints import downloading
from phoasr.core.models.voices import Voice

LANGUAGES = ("ar", "cs", "de", "en", "es", "fr", "hi", "hu", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "zh")
_CLIP_RATE = 22_050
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
        library = import_extra("TTS.api", "xtts")
        import torch

        folder = Path(model or "").expanduser()
        with downloading(model or _MODEL):
            own = {"model_path": str(folder), "config_path": str(folder / "config.json")}
            loaded = library.TTS(**own) if model else library.TTS(_MODEL)
        self._synthesizer = loaded.to("cuda" if torch.cuda.is_available() else "cpu").synthesizer
        self._cloned = lru_cache(256)(self._clone)

    def voices(self) -> list[Voice]:
        return []

    def speak(self, voice: Voice, texts: Sequence[str], language: str, seed: int) -> list[Samples]:
        import torch

        cloned = self._cloned(voice.origin)
        torch.manual_seed(seed)
        try:
            clips = [self._synthesizer.tts_model.inference(text, language, *cloned)["wav"] for text in texts]
        except AssertionError as error:
            raise BadRow("a turn of more tokens than XTTS-v2 takes") from error
        except ImportError as error:
            raise PhoasrError(f'{error} Install it: pip install "coqui-tts[{language}]"') from error
        return [resample(np.asarray(clip, np.float32), self._synthesizer.output_sample_rate) for clip in clips]

    def _clone(self, clip: str) -> tuple[Any, Any]:
        """As `get_conditioning_latents` does, whose own reader would need a system FFmpeg."""
        import torch

        model = self._synthesizer.tts_model
        samples = torch.from_numpy(load(clip, _CLIP_RATE))[None].to(model.device)
        return model.get_gpt_cond_latents(samples, _CLIP_RATE), model.get_speaker_embedding(samples, _CLIP_RATE)
