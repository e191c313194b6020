"""`phoasr transcribe` against `transformers.pipeline` on ten minutes of speech, both with word times."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.clips import common_voice_table, marked_ljspeech, pipeline_words
from benchmarks.harness import run_peer, run_phoasr, show
from phoasr.core import audio
from phoasr.core.metrics import mean_iou, n_wer, word_f1

MODEL = "openai/whisper-tiny"
SECONDS = 600


def write_recording(file: Path) -> str:
    """Join Common Voice's Vietnamese test clips at one level, and return their text."""
    clips, sentences = [], []
    for row in common_voice_table(name="test"):
        samples = audio.load(row["file"])
        clips.append(audio.apply_gain(samples, -23 - audio.speech_level(samples)))
        sentences.append(row["sentence"])
        if sum(map(len, clips)) >= SECONDS * audio.SAMPLE_RATE:
            break
    soundfile.write(file, np.concatenate(clips), audio.SAMPLE_RATE)
    return " ".join(sentences)


def both(recording: Path, language: str) -> tuple[list[float], list[dict]]:
    """The seconds and the result of the pipeline, and then of phoasr."""
    theirs, ours = (recording.with_suffix(f".{name}.json") for name in ("theirs", "ours"))
    seconds = [
        run_peer("pipeline_transcribe.py", MODEL, language, recording, theirs, python=sys.executable),
        run_phoasr("transcribe", recording, "--model", MODEL, "--language", language, "--out", ours),
    ]
    return seconds, [json.loads(file.read_bytes()) for file in (theirs, ours)]


def speed(folder: Path) -> None:
    reference = write_recording(folder / "talk.wav")
    (their_seconds, our_seconds), results = both(folder / "talk.wav", "vi")
    their_wer, our_wer = (n_wer([reference], [result["text"]]) for result in results)
    show("transcribe: transformers.pipeline", their_seconds, "s")
    show("transcribe: phoasr", our_seconds, "s")
    show("transcribe: speed against the pipeline", their_seconds / our_seconds, "x", at_least=2)
    show("transcribe: N-WER of the pipeline", 100 * their_wer, "%")
    show("transcribe: N-WER of phoasr", 100 * our_wer, "%", at_most=100 * their_wer)


def word_times(folder: Path) -> None:
    """Of each one's own transcript of LJSpeech's clips, joined by pauses."""
    clips, said, offset = [], [], 0.0
    for samples, _, marked in marked_ljspeech():
        said += [
            {"word": word, "start": offset + float(start), "end": offset + float(end)} for start, end, word in marked
        ]
        clips.append(np.pad(samples, (0, round(0.75 * audio.SAMPLE_RATE))))
        offset += len(clips[-1]) / audio.SAMPLE_RATE
    soundfile.write(folder / "book.wav", np.concatenate(clips), audio.SAMPLE_RATE)
    _, (theirs, ours) = both(folder / "book.wav", "en")
    for name, metric in (("word F1", word_f1), ("word mIoU", mean_iou)):
        show(f"transcribe: {name} of the pipeline", peer := metric([said], [pipeline_words(theirs)], "en"))
        show(f"transcribe: {name} of phoasr", metric([said], [ours["words"]], "en"), at_least=peer)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
        word_times(Path(folder))
