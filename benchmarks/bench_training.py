"""Training's speed beside transformers' trainers, and what a tuned whisper-tiny gains.

`python -m benchmarks.bench_training PART...` runs some of the parts: whisper_speed, ctc_speed, packing, default_run.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from transformers import pipeline

from benchmarks import tuning
from benchmarks.clips import pipeline_words
from benchmarks.harness import missed, seconds, show
from benchmarks.peers import stock_trainers
from benchmarks.tuning import TINY
from phoasr import export
from phoasr.core import audio
from phoasr.core.loading import open_dataset
from phoasr.core.metrics import mean_iou, n_wer, paired_test, ratio, word_f1
from phoasr.core.models.device import best_device, fastest_dtype
from phoasr.core.rows import Row
from phoasr.core.text import plain_words
from phoasr.processors.align import Align
from phoasr.training.cpu_speed import ATTENTION
from phoasr.training.train_wav2vec2 import train_wav2vec2
from phoasr.training.train_whisper import train_whisper

CTC = "facebook/wav2vec2-base-960h"
CLIPS_A_STEP = 32
_ON_CPU = best_device().type == "cpu"
_TIMED_ROWS = 64 if _ON_CPU else 896


def whisper_speed(folder: Path) -> None:
    model = TINY if _ON_CPU else "openai/whisper-small"
    rows = Align().run(tuning.common_voice(_TIMED_ROWS)[0])
    stock = stock_trainers.tune_whisper(model, rows, folder / "stock", CLIPS_A_STEP)
    ours = train_whisper(model=model, epochs=3, **tuning.run_settings(rows, folder / "ours"))
    _show_speeds("Whisper", "Seq2SeqTrainer", rows, ours["training_seconds"] / 3, stock, 4)


def ctc_speed(folder: Path) -> None:
    rows = tuning.common_voice(_TIMED_ROWS)[0]
    stock = stock_trainers.tune_ctc(CTC, rows, folder / "stock", CLIPS_A_STEP)
    ours = train_wav2vec2(model=CTC, epochs=1, **tuning.run_settings(rows, folder / "ours"))
    _show_speeds("CTC", "Trainer", rows, ours["training_seconds"], stock, 1.5)


def packing(folder: Path) -> None:
    """One epoch each. The stock trainer gets phoasr's attention, which gives the same result sooner."""
    rows, unseen = tuning.common_voice()
    stock_trainers.tune_whisper(TINY, rows, folder / "stock", CLIPS_A_STEP, ATTENTION)
    train_whisper(model=TINY, epochs=1, **tuning.run_settings(Align().run(rows), folder / "ours"))
    ours, stock = (tuning.errors(folder / name, unseen) for name in ("ours", "stock"))
    test = paired_test(ours, stock)
    show("N-WER after one epoch, Seq2SeqTrainer", 100 * ratio(stock), "%")
    show("N-WER after one epoch, phoasr", 100 * ratio(ours), "%")
    show(f"  difference ({100 * test.low:+.1f} to {100 * test.high:+.1f})", 100 * test.difference, "points", at_most=1)


def default_run(folder: Path) -> None:
    tuning.built(folder, test_share=0.12)
    result = {}
    taken = seconds(
        lambda: result.update(train_whisper(model=TINY, dataset=str(folder / "build"), out=folder / "ours"))
    )
    base, tuned = (result[name][str(folder / "build")]["n_wer"][0] for name in ("base", "tuned"))
    show("A default run of whisper-tiny", taken / 60, "min", at_most=20)
    show(f"N-WER lost, from {base:.1%} to {tuned:.1%}", 100 * (1 - tuned / base), "%", at_least=100 / 3)
    rows = list(open_dataset(folder / "build").splits["test"])
    before, after = (stock_decoding(model, rows) for model in (TINY, str(folder / "ours")))
    for name, value in after.items():
        target = before[name] if name == "word F1" else 0.9 if "words out" in name else None
        show(f"{name}, untuned {before[name]:.3f}", value, at_least=target)


def stock_decoding(model: str, rows: list[Row]) -> dict[str, float]:
    """Word times through `transformers.pipeline`, and long audio through that and faster-whisper."""
    device = best_device()
    recognise = pipeline("automatic-speech-recognition", model=model, device=device, dtype=fastest_dtype(device))
    greedy = {"language": "vi", "num_beams": 1}
    clips, said = [audio.load(row["audio"]) for row in rows], [row["words"] for row in rows]
    timed = [
        recognise(clip, return_timestamps="word", generate_kwargs=greedy | {"max_new_tokens": 100}) for clip in clips
    ]
    heard = list(map(pipeline_words, timed))
    count = int(np.searchsorted(np.cumsum([row["duration"] for row in rows]), 90)) + 1
    long, text = np.concatenate(clips[:count]), " ".join(row["text"] for row in rows[:count])
    with tempfile.TemporaryDirectory() as folder:
        converted = WhisperModel(str(export(model, folder, "ctranslate2", quantization="int8")))
        wholes = {
            "pipeline": recognise(long, return_timestamps=True, generate_kwargs=greedy)["text"],
            "faster-whisper": "".join(part.text for part in converted.transcribe(long, language="vi")[0]),
        }
    scores = {
        "word F1": word_f1(said, heard, "vi"),
        "word mIoU": mean_iou(said, heard, "vi"),
        "N-WER with word times": n_wer([row["text"] for row in rows], [result["text"] for result in timed], "vi"),
    }
    for name, whole in wholes.items():
        scores[f"90 s, {name}, N-WER"] = n_wer([text], [whole], "vi")
        scores[f"90 s, {name}, words out for each said"] = len(plain_words(whole, "vi")) / len(plain_words(text, "vi"))
    return scores


def _show_speeds(name: str, peer: str, rows: list[Row], ours: float, stock: float, target: float) -> None:
    heard = sum(row["duration"] for row in rows)
    show(f"{name} training, {peer}", heard / stock, "s of audio a second")
    show(f"{name} training, phoasr", heard / ours, "s of audio a second")
    show(f"{name} training, phoasr against {peer}", stock / ours, "x", at_least=target)


def main(parts: tuple[str, ...] = ()) -> None:
    # Each part has a process of its own, since phoasr's trainer changes how memory is allocated, for its peer too.
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            missed.extend(process.submit(_run, part, Path(folder)).result())


def _run(part: str, folder: Path) -> list[str]:
    PARTS[part](folder)
    return missed


PARTS = {part.__name__: part for part in (whisper_speed, ctc_speed, packing, default_run)}

if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
