"""Silero VAD, run on ONNX Runtime over a stream of samples."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from phoasr.core.audio import Samples

# The model hears 32 ms of 16 kHz samples at a time, after the last 4 ms of the frame before.
FRAME = 512
_CONTEXT = 64


def speech_probabilities(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """For each block, how likely each of its frames is to be speech. Only the last block may end inside a frame."""
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    context = np.zeros(_CONTEXT, np.float32)
    for block in blocks:
        samples = np.concatenate([context, block, np.zeros(-len(block) % FRAME, np.float32)])
        frames = np.lib.stride_tricks.sliding_window_view(samples, _CONTEXT + FRAME)[::FRAME].copy()
        probabilities, hidden, cell = _session().run(None, {"input": frames, "h": hidden, "c": cell})
        context = samples[-_CONTEXT:]
        yield probabilities.ravel()


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Importing silero_vad would load torch and take all but one of its threads away.
    weights = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
