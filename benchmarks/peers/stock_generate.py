"""`stock_generate.py MANIFEST OUT MODEL`: transformers' `generate` at batch 64 on each `audio` of a JSONL manifest."""

import json
import sys
from pathlib import Path

import torch
from faster_whisper import decode_audio
from transformers import WhisperForConditionalGeneration, WhisperProcessor

manifest, out = map(Path, sys.argv[1:3])
device, dtype = ("cuda", torch.float16) if torch.cuda.is_available() else ("cpu", torch.float32)
model = WhisperForConditionalGeneration.from_pretrained(sys.argv[3]).to(device, dtype)
processor = WhisperProcessor.from_pretrained(sys.argv[3])
paths = [json.loads(line)["audio"] for line in manifest.read_text("utf-8").splitlines()]

with out.open("w", encoding="utf-8") as results:
    for start in range(0, len(paths), 64):
        clips = [decode_audio(path) for path in paths[start : start + 64]]
        features = processor(clips, sampling_rate=16_000, return_tensors="pt", device=device).input_features
        tokens = model.generate(features.to(device, dtype), language="vi", task="transcribe")
        for text in processor.batch_decode(tokens, skip_special_tokens=True):
            print(json.dumps({"heard": text}), file=results)
