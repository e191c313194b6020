"""How much right speech comes out of faulty captions, and what aligning three hours costs."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
import soundfile

from benchmarks.harness import run_phoasr, show
from benchmarks.splicing import Splice
from phoasr.core.audio import SAMPLE_RATE
from phoasr.core.rows import new_row
from phoasr.processors import Segment

# The limits were tuned on seed 1.
SEED = 2
RECOVERED = {"en": 90, "vi": 70}


def main() -> None:
    for language in RECOVERED:
        with tempfile.TemporaryDirectory() as folder:
            faulty_captions(language, Path(folder))
    # A process of its own, so that its peak memory is this job's.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pace, gigabytes = pool.submit(three_hours, Path(folder)).result()
    show("3 hours, untimed text: CPU time an hour, against 30 minutes'", pace, "x", at_most=1.5)
    show("3 hours, untimed text: memory beyond the model", gigabytes, "GB", at_most=2)


def faulty_captions(language: str, folder: Path) -> None:
    from datasets import load_dataset

    splice = Splice.of(language, minutes=20, seed=SEED)
    source, out = splice.save(folder / "source"), folder / "build"
    run_phoasr("build", source, "--out", out, "--recipe", "light", "--language", language)
    for label, config in (("after segment and clean", "cleaned"), ("after every step", "timestamped")):
        splits = load_dataset(str(out), config, streaming=True).values()
        columns = ["offset", "duration", "raw_text"]
        show_judged(label, splice, [row for split in splits for row in split.select_columns(columns)])


def show_judged(label: str, splice: Splice, clips: list[dict]) -> None:
    recovered, wrong = splice.judge(clips)
    label = f"{splice.language}: {label}"
    show(f"{label}, good speech recovered", 100 * recovered, "%", at_least=RECOVERED[splice.language])
    show(f"{label}, wrong or cut in a word, of {len(clips)} clips", 100 * len(wrong) / len(clips), "%", at_most=2)


def three_hours(folder: Path) -> tuple[float, float]:
    """Five minutes repeated, so that the model's answer to each excerpt is computed once."""
    from phoasr.core.models.ctc import load_ctc

    splice, model = Splice.of("en", minutes=4.7, seed=SEED), load_ctc(Segment().model)
    samples = np.pad(splice.samples, (0, 300 * SAMPLE_RATE - len(splice.samples)))
    text = "".join(f"{one.text}\n" for one in splice.utterances)
    listen, answers, in_model = model.log_probs, {}, [0.0]

    def repeated(clips: list[np.ndarray]) -> list[np.ndarray]:
        start, keys = time.process_time(), [hash(clip.tobytes()) for clip in clips]
        answers.update({key: listen([clip])[0] for key, clip in zip(keys, clips, strict=True) if key not in answers})
        in_model[0] += time.process_time() - start
        return [answers[key] for key in keys]

    def seconds_each(repeats: int) -> float:
        with soundfile.SoundFile(folder / "long.wav", "w", SAMPLE_RATE, 1) as file:
            for _ in range(repeats):
                file.write(samples)
        row = new_row(id="long", language="en", audio={"path": str(folder / "long.wav")}, raw_text=text * repeats)
        start = time.process_time() - in_model[0]
        words = sum(len(clip["text"].split()) for clip in Segment().cut(row) if clip["rejected"] is None)
        took = time.process_time() - in_model[0] - start
        show(f"{5 * repeats} minutes, untimed text: words kept", 100 * words / len(row["raw_text"].split()), "%")
        show(f"{5 * repeats} minutes, untimed text: CPU time beside the model", took, "s")
        return took / repeats

    with_model = psutil.Process().memory_info().rss
    with patch.object(model, "log_probs", repeated):
        _, short, long = map(seconds_each, (1, 6, 36))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return long / short, (peak - with_model) / 1e9
