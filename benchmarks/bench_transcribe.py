"""`phoasr transcribe` against `transformers.pipeline` on ten minutes of speech, both with word times."""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import DATA, run_phoasr, seconds, show
from phoasr.core import audio
from phoasr.core.metrics import n_wer

MODEL = "openai/whisper-tiny"
SECONDS = 600


def write_recording(file: Path) -> str:
    """Join Common Voice's Vietnamese test clips at one level, and return their text."""
    corpus = DATA / "commonvoice-vi"
    clips, sentences = [], []
    with (corpus / "test.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            samples = audio.load(corpus / "clips" / row["path"])
            clips.append(audio.apply_gain(samples, -23 - audio.speech_level(samples)))
            sentences.append(row["sentence"])
            if sum(map(len, clips)) >= SECONDS * audio.SAMPLE_RATE:
                break
    soundfile.write(file, np.concatenate(clips), audio.SAMPLE_RATE)
    return " ".join(sentences)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording, ours, theirs = (Path(folder, name) for name in ("talk.wav", "ours.json", "theirs.json"))
        reference = write_recording(recording)
        our_seconds = run_phoasr("transcribe", recording, "--model", MODEL, "--language", "vi", "--out", ours)
        peer = [sys.executable, Path(__file__).parent / "peers" / "pipeline_transcribe.py", MODEL, recording, theirs]
        their_seconds = seconds(lambda: subprocess.run(peer, check=True))
        our_wer, their_wer = (n_wer([reference], [json.loads(file.read_bytes())["text"]]) for file in (ours, theirs))
    show("transcribe: transformers.pipeline", their_seconds, "s")
    show("transcribe: phoasr", our_seconds, "s")
    show("transcribe: speed against the pipeline", their_seconds / our_seconds, "x", at_least=2)
    show("transcribe: N-WER of the pipeline", 100 * their_wer, "%")
    show("transcribe: N-WER of phoasr", 100 * our_wer, "%", at_most=100 * their_wer)
