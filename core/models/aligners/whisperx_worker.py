"""Runs in WhisperX's own environment, where phoasr is not installed: a request a line in, its words a line out."""

import base64
import json
import os
import sys
from types import SimpleNamespace


def main() -> None:
    # Libraries print, so replies get stdout to themselves.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    import numpy as np
    import torch
    from whisperx import alignment

    # A clip is one span; WhisperX would download NLTK's data to split it into sentences.
    alignment.nltk_load = lambda _: SimpleNamespace(span_tokenize=lambda text: [(0, len(text))])
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # The language only says that words are set apart by spaces, as they are in every request.
    model, metadata = alignment.load_align_model("en", device, model_name=sys.argv[1])
    for request in map(json.loads, sys.stdin):
        samples = np.frombuffer(base64.b64decode(request["samples"]), np.float32).copy()
        segment = {"start": 0.0, "end": len(samples) / alignment.SAMPLE_RATE, "text": request["text"]}
        print(json.dumps(alignment.align([segment], model, metadata, samples, device)["word_segments"]), file=replies)


if __name__ == "__main__":
    main()
