"""`whisperx_align.py MANIFEST OUT [MODEL]`: `whisperx.align` on each `audio` and `text` of a JSONL manifest."""

import json
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import torch
from whisperx import alignment

manifest, out = map(Path, sys.argv[1:3])
name = sys.argv[3] if len(sys.argv) > 3 else "facebook/wav2vec2-base-960h"
device = "cuda" if torch.cuda.is_available() else "cpu"
# A clip is one span, so NLTK's data is not needed.
alignment.nltk_load = lambda _: SimpleNamespace(span_tokenize=lambda text: [(0, len(text))])
model, metadata = alignment.load_align_model("en", device, model_name=name)


def load(path):
    """Decoded in this process, which is faster than the ffmpeg that whisperx.load_audio starts for every clip."""
    resampler = av.AudioResampler("flt", "mono", alignment.SAMPLE_RATE)
    with av.open(path) as file:
        frames = [part for frame in [*file.decode(audio=0), None] for part in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def without_accents(text):
    letters = unicodedata.normalize("NFD", text.lower().replace("đ", "d"))
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())


with out.open("w", encoding="utf-8") as results:
    for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
        samples = load(manifest.parent / row["audio"])
        segment = {"start": 0.0, "end": len(samples) / alignment.SAMPLE_RATE, "text": without_accents(row["text"])}
        words = alignment.align([segment], model, metadata, samples, device)["word_segments"]
        print(json.dumps(row | {"words": words}), file=results)
