"""How long a source takes to list, and whether memory stays flat as it grows."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import seconds, show

ROWS = 100_000
TEXT = "Hôm nay trời đẹp, chúng tôi đi dạo quanh hồ."
# All that a build does with a source before its first step. It prints its peak memory in MB.
LISTING = """
import resource, sys, phoasr
source = phoasr.open_source(sys.argv[1])
source.fingerprint()
assert sum(row["rejected"] is None for row in source.rows()) == int(sys.argv[2])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
"""


def write_clips(folder: Path) -> list[str]:
    names = [f"wavs/{number // 1000}/{number}.wav" for number in range(ROWS)]
    for number, name in enumerate(names):
        if number % 1000 == 0:
            (first := folder / name).parent.mkdir(parents=True)
            soundfile.write(first, np.zeros(160), 16_000)
        else:
            os.link(first, folder / name)
    return names


def write_manifests(folder: Path, names: list[str]) -> None:
    lines = [json.dumps({"audio": name, "text": TEXT, "speaker": name.split("/")[1]}) + "\n" for name in names]
    (folder / "clips.jsonl").write_text("".join(lines))
    (folder / "few.jsonl").write_text("".join(lines[: ROWS // 10]))
    rows = "".join(f"{name};{TEXT};{name.split('/')[1]}\r\n" for name in names)
    (folder / "clips.csv").write_text("Tên file;Nội dung;Người nói\r\n" + rows, "utf-16")


def listing(source: Path, rows: int) -> tuple[float, float]:
    """Seconds, start-up included, and peak memory."""
    printed: list[bytes] = []
    command = [sys.executable, "-c", LISTING, str(source), str(rows)]
    return seconds(lambda: printed.append(subprocess.check_output(command))), float(printed[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_manifests(folder, write_clips(folder))
        time, memory = listing(folder / "clips.jsonl", ROWS)
        show(f"Listing {ROWS:,} rows of JSON lines", time, "s", at_most=10)
        show(f"Listing {ROWS:,} rows of UTF-16 CSV", listing(folder / "clips.csv", ROWS)[0], "s", at_most=10)
        show(f"Listing a folder of {ROWS:,} clips", listing(folder / "wavs", ROWS)[0], "s")
        show(
            "Peak memory against a tenth of the rows",
            memory / listing(folder / "few.jsonl", ROWS // 10)[1],
            "x",
            at_most=1.2,
        )
