"""The report's time, memory and size as a build grows. Larger builds repeat the files of a real one."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import DATA, run_phoasr, seconds, show
from phoasr.core.build_record import RECORD_FILE, BuildRecord

NO_MODELS = [f"--set={step}.enabled=false" for step in ("segment", "transcribe", "verify", "punctuate", "align")]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        build = Path(scratch, "build")
        run_phoasr("build", DATA / "commonvoice-vi", "--recipe=light", "--out", build, *NO_MODELS)
        peaks = [measure(repeated(build, times)) for times in (1, 100, 2000)]
        show("report: peak memory at 2,000 times the rows against 100 times", peaks[2] / peaks[1], "x", at_most=1.5)


def repeated(build: Path, times: int) -> Path:
    folder, record = build.with_name(f"times-{times}"), BuildRecord.read(build)
    files = []
    for copy in range(times):
        for file in record.files:
            path = Path(file.path).with_name(f"{copy:04}{Path(file.path).name}")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).hardlink_to(build / file.path)
            files.append(file.model_copy(update={"path": path.as_posix()}))
    record.files = files
    record.sources[0].read.rows *= times
    (folder / RECORD_FILE).write_text(record.model_dump_json(), "utf-8")
    return folder


def measure(build: Path) -> float:
    """Show the figures of one report, and return its peak memory in MB."""
    label, usage = f"report of {BuildRecord.read(build).sources[0].read.rows:,} rows", []
    process = subprocess.Popen([sys.executable, "-m", "phoasr", "report", build], stdout=subprocess.DEVNULL)
    show(f"{label}: time", seconds(lambda: usage.append(os.wait4(process.pid, 0)[2])), "s")
    show(f"{label}: size", (build / "report.html").stat().st_size / 1e6, "MB", at_most=15)
    peak = usage[0].ru_maxrss / 1024
    show(f"{label}: peak memory", peak, "MB")
    return peak
