"""VieNeu-TTS, which speaks Vietnamese in its own voices or in one cloned from a clip."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phoasr.core.audio import Samples, resample
from phoasr.core.errors import PhoasrError, import_extra
from phoasr.core.models.checkpoints import downloading
from phoasr.core.models.voices import Voice

LANGUAGES = ("vi", "en")
_MODEL = "pnnbao-ump/VieNeu-TTS-v3-Turbo"


class VieNeu:
    """It runs on ONNX Runtime. Its PyTorch engine, for a GPU, runs code from the Hub and needs `remote_code`."""

    title = "VieNeu-TTS"
    license: str | None = "apache-2.0"

    def __init__(self, model: str | None, language: str, remote_code: bool) -> None:
        if language not in LANGUAGES:
            raise PhoasrError(
                f"VieNeu speaks Vietnamese and English, not {language}. Set speak.engine to xtts or piper."
            )
        library, model = import_extra("vieneu", "vieneu"), model or _MODEL
        with downloading(model):
            self._model: Any = library.Vieneu(backbone_repo=model, backend="auto" if remote_code else "onnx")

    def voices(self) -> list[Voice]:
        genders = {name: self._model.get_preset_voice(name)["gender"] for _, name in self._model.list_preset_voices()}
        return [Voice(name, gender or None, license=self.license, origin=name) for name, gender in genders.items()]

    def speak(self, voice: Voice, texts: Sequence[str], language: str, seed: int) -> list[Samples]:
        import torch

        # One of its engines samples with NumPy's global generator, and the other with PyTorch's.
        np.random.seed(seed)
        torch.manual_seed(seed)
        who = {"ref_audio" if voice.cloned else "voice": voice.origin}
        clips = (self._model.infer(text, **who) for text in texts)
        return [resample(np.asarray(clip, np.float32), self._model.sample_rate) for clip in clips]
