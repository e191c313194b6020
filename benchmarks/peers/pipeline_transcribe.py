"""MODEL LANGUAGE AUDIO OUT: text and word times from `transformers.pipeline`, greedy as phoasr is."""

import json
import sys
from pathlib import Path

import soundfile
from transformers import pipeline

model, language, recording, out = sys.argv[1:]
samples, _ = soundfile.read(recording, dtype="float32")
recognise = pipeline("automatic-speech-recognition", model=model)
options = {"language": language, "task": "transcribe", "num_beams": 1}
Path(out).write_text(json.dumps(recognise(samples, return_timestamps="word", generate_kwargs=options)))
