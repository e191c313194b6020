"""Time, memory and disk of builds of 1, 10 and 100 hours with no model, and the fits on 3 million rows."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import DATA, show
from phoasr.core.build_record import BuildRecord
from phoasr.dataset_builders import open_source
from phoasr.processors import Corpus
from phoasr.processors.balance import Balance
from phoasr.processors.split import Split

HOURS = (1, 10, 100)
# Of the Common Voice clips, on average.
ROWS_AN_HOUR = 920
METADATA_ROWS = 3_000_000
SETTINGS = [f"{step}.enabled=false" for step in ("transcribe", "verify", "punctuate", "align")]
SETTINGS += ["build.raw=false", "balance.speaker_minutes=600"]


@dataclass
class Run:
    core_seconds: float = 0
    peak_memory: int = 0
    peak_disk: int = 0


def main() -> None:
    costs = []
    for hours in HOURS:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            run = watch_build(write_manifest(Path(scratch), hours * ROWS_AN_HOUR), out)
            record = BuildRecord.read(out)
            flac, real_hours = cleaned_bytes(out, record), record.sources[0].read.hours
            costs.append(run.core_seconds / real_hours)
            label = f"{real_hours:.1f} hours:"
            show(f"{label} core-seconds an hour", costs[-1])
            show(f"{label} peak memory of all processes", run.peak_memory / 1e9, "GB", at_most=2)
            show(f"{label} finished build / cleaned FLAC", disk_bytes(out) / flac, "x", at_most=1.3)
            show(f"{label} peak on disk / cleaned FLAC", run.peak_disk / flac, "x", at_most=2)
    show("cost of an hour, largest build / the one before", costs[-1] / costs[-2], "x", at_most=1.15)
    show(f"balance and split, fitted and applied to {METADATA_ROWS:,} rows", fit_seconds(), "core-s", at_most=60)


def write_manifest(folder: Path, rows: int) -> Path:
    """The Common Voice clips over and over, each time under a new id."""
    clips = [row for row in open_source(DATA / "commonvoice-vi").rows() if not row["rejected"]]
    with (folder / "growth.jsonl").open("w") as file:
        for index, clip in zip(range(rows), cycle(clips)):
            row = {"id": f"{index}", "audio": clip["audio"]["path"], "text": clip["text"], "speaker": clip["speaker"]}
            file.write(json.dumps(row) + "\n")
    return folder / "growth.jsonl"


def watch_build(manifest: Path, out: Path) -> Run:
    command = [sys.executable, "-m", "phoasr", "build", manifest, "--out", out, *(f"--set={each}" for each in SETTINGS)]
    run, before = Run(), children_seconds()
    build = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while build.poll() is None:
        with suppress(psutil.Error):
            memory = sum(process.memory_info().rss for process in (build, *build.children(recursive=True)))
            run.peak_memory = max(run.peak_memory, memory)
        run.peak_disk = max(run.peak_disk, disk_bytes(out))
        time.sleep(0.05 + run.peak_disk / 5e9)
    if build.returncode:
        raise subprocess.CalledProcessError(build.returncode, command)
    run.core_seconds = children_seconds() - before
    return run


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def disk_bytes(folder: Path) -> int:
    total = 0
    # Files come and go while a build runs.
    with suppress(FileNotFoundError):
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
    return total


def cleaned_bytes(out: Path, record: BuildRecord) -> int:
    files = (file for files in record.configs()["cleaned"].values() for file in files)
    clips = (pq.read_table(out / file.path, columns=["audio"]).flatten()["audio.bytes"] for file in files)
    return sum(pc.sum(pc.binary_length(column)).as_py() for column in clips)


def fit_seconds() -> float:
    random = np.random.default_rng(0)

    def named(numbers: np.ndarray) -> pa.Array:
        return pa.array(numbers).cast(pa.string())

    speaker = random.integers(20_000, size=METADATA_ROWS)
    numbers = {
        "id": np.arange(METADATA_ROWS),
        "speaker": speaker,
        "channel": speaker // 10,
        "recording": speaker * 10 + random.integers(10, size=METADATA_ROWS),
        "audio_hash": random.integers(1 << 62, size=METADATA_ROWS),
    }
    columns = {name: named(values) for name, values in numbers.items()}
    nulls = dict.fromkeys(("split", "rejected"), pa.nulls(METADATA_ROWS, pa.string()))
    table = pa.table(columns | nulls | {"duration": random.uniform(1, 10, METADATA_ROWS)})
    corpus = Corpus(table, lambda ids: [])
    start = time.process_time()
    steps = [Balance(speaker_minutes=10, channel_minutes=90).fit(corpus), Split().fit(corpus)]
    for batch in table.to_batches(1000):
        rows = batch.to_pylist()
        for step in steps:
            step.run(rows)
    return time.process_time() - start
