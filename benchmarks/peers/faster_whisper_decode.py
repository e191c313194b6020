"""`faster_whisper_decode.py MANIFEST OUT MODEL`: greedy int8 decoding of each `audio` of a JSONL manifest."""

import json
import os
import sys
from pathlib import Path

from faster_whisper import WhisperModel

manifest, out = map(Path, sys.argv[1:3])
model = WhisperModel(sys.argv[3], device="cpu", compute_type="int8", cpu_threads=os.cpu_count())

with out.open("w", encoding="utf-8") as results:
    for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
        segments, _ = model.transcribe(row["audio"], language="vi", beam_size=1, temperature=0, without_timestamps=True)
        print(json.dumps(row | {"heard": "".join(segment.text for segment in segments)}), file=results)
