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
# All that a build does with a source before its first step. It prints its CPU time, and its memory at the last row.
LISTING = """
import itertools, sys, time, psutil, phoasr
source = phoasr.open_source(sys.argv[1])
source.fingerprint()
rows = source.rows()
assert sum(row["rejected"] is None for row in itertools.islice(rows, int(sys.argv[2]))) == int(sys.argv[2])
print(time.process_time(), psutil.Process().memory_info().rss)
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


def show_listing(label: str, source: Path, rows: int) -> float:
    """Time a new process, start-up included, and return its memory."""
    printed: list[bytes] = []
    command = [sys.executable, "-c", LISTING, str(source), str(rows)]
    wall = seconds(lambda: printed.append(subprocess.check_output(command)))
    cpu, memory = map(float, printed[0].split())
    show(f"Listing {rows:,} rows of {label} ({cpu:.1f} s of CPU, {memory / 1e6:.0f} MB)", wall, "s", at_most=10)
    return memory


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_manifests(folder, write_clips(folder))
        small = show_listing("JSON lines", folder / "few.jsonl", ROWS // 10)
        large = show_listing("JSON lines", folder / "clips.jsonl", ROWS)
        show("Memory for ten times the rows", large / small, "x", at_most=1.2)
        show_listing("UTF-16 CSV", folder / "clips.csv", ROWS)
        show_listing("a folder of clips", folder / "wavs", ROWS)
