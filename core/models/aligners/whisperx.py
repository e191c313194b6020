"""WhisperX as an aligner. Its dependencies exclude ours, so it runs with the Python of its own environment."""

import base64
import json
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.models.aligners.grid import settle
from phoasr.core.models.aligners.interface import Alignment, Readings, Span, each_clip
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.ctc_vocabulary import Vocabulary
from phoasr.core.models.recognisers import is_whisper

_FIX = "Set align.python to the Python of an environment that has whisperx."


class WhisperXAligner:
    """WhisperX's own times for each word's default reading, put on the grid. One process serves every clip."""

    def __init__(self, model: str, python: str) -> None:
        folder = model_folder(model)
        if is_whisper(model) or not (folder / "vocab.json").is_file():
            raise PhoasrError(f"WhisperX aligns with a wav2vec2 CTC model, which {model} is not. Set align.model.")
        self._vocabulary = Vocabulary.read(folder)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        # -I keeps this folder, with its own whisperx.py, off the worker's path.
        command: list[str | Path] = [
            Path(python).expanduser(),
            "-I",
            Path(__file__).with_name("whisperx_worker.py"),
            folder,
        ]
        try:
            self._worker: Any = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
            )
        except OSError as error:
            raise PhoasrError(f"Could not run {python}: {error.strerror}. {_FIX}") from error
        weakref.finalize(self, self._worker.terminate)

    def align(self, clips: Sequence[Samples], readings: Sequence[Readings], language: str) -> list[Alignment | BadRow]:
        return each_clip(partial(self._align, language=language), clips, readings)

    def _align(self, clip: Samples, words: Readings, language: str) -> Alignment:
        spoken = [self._vocabulary.spell(word[0], language) for word in words]
        if not any(spoken):
            raise BadRow("letters that the model does not have")
        timed = self._ask(clip, " ".join(part for parts in spoken for part in parts))
        if len(timed) != sum(map(len, spoken)) or not all("score" in word for word in timed):
            raise BadRow("WhisperX found no alignment")
        remaining = iter(timed)
        folded = (list(islice(remaining, len(parts))) for parts in spoken)
        spans = [Span(own[0]["start"], own[-1]["end"], _score(own)) if own else None for own in folded]
        return Alignment(settle(spans, words, len(clip) / SAMPLE_RATE), _score(timed))

    def _ask(self, clip: Samples, text: str) -> list[dict[str, Any]]:
        request = {"samples": base64.b64encode(clip.astype("float32").tobytes()).decode(), "text": text}
        try:
            self._worker.stdin.write(json.dumps(request).encode() + b"\n")
            self._worker.stdin.flush()
            return json.loads(self._worker.stdout.readline())
        except (OSError, ValueError) as error:
            self._log.seek(0)
            cause = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise PhoasrError(f"WhisperX stopped: {cause or 'no message'}. {_FIX}") from error


def _score(words: list[dict[str, Any]]) -> float:
    return fmean(word["score"] for word in words)
