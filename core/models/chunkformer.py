"""ChunkFormer, the PhoASR paper's first labeller, through its makers' package."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import import_extra
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.device import best_device
from phoasr.core.models.pretrained import loading_as
from phoasr.core.models.recognisers import Hypothesis

# The paper's settings, in frames of 80 ms.
_CONTEXT = {"chunk_size": 64, "left_context_size": 128, "right_context_size": 128}
# The package puts half of this much audio in a batch.
_BATCH_SECONDS = 600
# The subsampling needs 15 frames of 10 ms for its first output.
_LEAST_SAMPLES = SAMPLE_RATE // 5


class ChunkFormer:
    def __init__(self, model: str) -> None:
        package = import_extra("chunkformer", "chunkformer")
        with loading_as(model, "ChunkFormer"):
            self._model = package.ChunkFormerModel.from_pretrained(str(model_folder(model))).to(best_device())

    def transcribe(self, clips: Sequence[Samples], language: str) -> list[Hypothesis]:
        """Greedy decoding, which gives no confidence. The package reads only files."""
        with tempfile.TemporaryDirectory() as folder:
            files = [str(Path(folder, f"{number}.wav")) for number in range(len(clips))]
            for file, clip in zip(files, clips, strict=True):
                soundfile.write(file, np.pad(clip, (0, max(0, _LEAST_SAMPLES - len(clip)))), SAMPLE_RATE, "PCM_16")
            # It would draw a bar of its own for each call.
            with redirect_stderr(io.StringIO()):
                texts = self._model.batch_decode(files, total_batch_duration=_BATCH_SECONDS, **_CONTEXT)
        return [Hypothesis(text, None) for text in texts]


@cache
def load_chunkformer(model: str) -> ChunkFormer:
    return ChunkFormer(model)
