"""Silero VAD, run on ONNX Runtime over a stream of samples."""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from phoasr.core.audio import Samples

# The model hears 32 ms of 16 kHz samples at a time, after the last 4 ms of the frame before.
FRAME = 512
_CONTEXT = 64


class Detector:
    """Hears one recording, block after block."""

    def __init__(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._context = np.zeros(_CONTEXT, np.float32)

    def probabilities(self, block: Samples) -> Samples:
        """How likely each frame is to be speech. Only the last block may end inside a frame."""
        samples = np.concatenate([self._context, block, np.zeros(-len(block) % FRAME, np.float32)])
        frames = np.lib.stride_tricks.sliding_window_view(samples, _CONTEXT + FRAME)[::FRAME].copy()
        speech, self._hidden, self._cell = _session().run(None, {"input": frames, "h": self._hidden, "c": self._cell})
        self._context = samples[-_CONTEXT:]
        return speech.ravel()


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Importing silero_vad would load torch and take all but one of its threads away.
    weights = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
