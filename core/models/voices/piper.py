"""Piper: small, fixed voices that are quick on a CPU."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from phoasr.core.audio import Samples, resample
from phoasr.core.errors import PhoasrError, import_extra
from phoasr.core.models.checkpoints import model_file
from phoasr.core.models.voices import Voice

REPOSITORY = "rhasspy/piper-voices"
# By language. Their cards say that they were trained on speech in the public domain.
USUAL_VOICES = {
    "en": [
        Voice(name, gender, license="public-domain", origin=name)
        for name, gender in (
            ("en_US-ljspeech-medium", "female"),
            ("en_US-john-medium", "male"),
            ("en_GB-cori-high", "female"),
        )
    ]
}

_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<voice>\w+)-(?P<quality>\w+)")
_PAUSE_SECONDS = 0.2


class Piper:
    """A voice's `origin` is its name on the Hub, or an `.onnx` file."""

    title = "Piper"
    license: str | None = "public-domain"

    def __init__(self, voices: list[Voice], language: str) -> None:
        self._library, self._voices = import_extra("piper", "piper"), voices
        for model, speaker in ((voice.origin, voice.speaker) for voice in voices):
            config = _files(model)[1]
            if (code := config.get("language", {}).get("family", language)) != language:
                raise PhoasrError(f"The Piper voice {model} speaks {code}, not {language}. Change speak.voices.")
            if (speaker or 0) >= config["num_speakers"]:
                raise PhoasrError(f"The Piper voice {model} has no speaker {speaker}. They count from 0.")

    def voices(self) -> list[Voice]:
        return self._voices

    def speak(self, voice: Voice, texts: Sequence[str], language: str, seed: int) -> list[Samples]:
        import onnxruntime

        weights, config = _files(voice.origin)
        # A session takes its seed when it is made. Optimising its graph would triple that time, and gains nothing.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        onnxruntime.set_seed(seed)
        session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        piper = self._library.PiperVoice(session=session, config=self._library.PiperConfig.from_dict(config))
        rate, style = piper.config.sample_rate, self._library.SynthesisConfig(speaker_id=voice.speaker, volume=0.8)
        pause = np.zeros(round(_PAUSE_SECONDS * rate), np.float32)
        clips = []
        for text in texts:
            sentences = (sentence.audio_float_array for sentence in piper.synthesize(text, style))
            clips.append(
                resample(np.concatenate([pause, *(part for said in sentences for part in (said, pause))]), rate)
            )
        return clips


@cache
def _files(model: str) -> tuple[Path, dict]:
    """A voice's weights, and its config."""
    if found := _NAME.fullmatch(model):
        path = "{language}/{locale}/{voice}/{quality}".format(**found.groupdict()) + f"/{model}.onnx"
        weights, config = model_file(REPOSITORY, path), model_file(REPOSITORY, f"{path}.json")
    else:
        weights, config = Path(model).expanduser(), Path(f"{model}.json").expanduser()
        if not (weights.is_file() and config.is_file()):
            raise PhoasrError(
                f"{model} is neither a Piper voice's name, such as en_US-john-medium, nor a file with its .json."
            )
    return weights, json.loads(config.read_bytes())
