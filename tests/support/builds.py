"""Small made-up corpora, and builds of them that need no model."""

import json

import numpy as np
import pyarrow.parquet as pq
import soundfile

from phoasr.core.build_record import BuildRecord

NO_MODELS = {f"{step}.enabled": False for step in ("transcribe", "verify", "punctuate", "align")}


def write_corpus(folder, rows, seed=0, seconds=0.5):
    """A manifest whose rows get a burst of noise each, unless they name their `audio`."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    with (folder / "manifest.jsonl").open("w", encoding="utf-8") as manifest:
        for index, row in enumerate(rows):
            noise = random.normal(0, 0.1, int(16_000 * seconds))
            if "audio" not in row and not (folder / f"{index}.wav").exists():
                soundfile.write(folder / f"{index}.wav", noise, 16_000)
            row = {"id": f"{folder.name}-{index}", "audio": f"{index}.wav", "text": f"Có {index} con mèo."} | row
            manifest.write(json.dumps(row) + "\n")
    return f"{folder.name}={folder / 'manifest.jsonl'}"


def speakers(count, each=3, **columns):
    return [{"speaker": f"s{index}", **columns} for index in range(count) for _ in range(each)]


def read_config(folder, config):
    """A config's rows by id, each with the `split` that it is in."""
    splits = BuildRecord.read(folder).configs().get(config, {})
    files = [(split, file) for split, files in splits.items() for file in files]
    rows = [row | {"split": split} for split, file in files for row in pq.read_table(folder / file.path).to_pylist()]
    assert len(rows) == len({row["id"] for row in rows})
    return {row["id"]: row for row in rows}


def read_build(folder):
    return {config: read_config(folder, config) for config in BuildRecord.read(folder).configs()}


def stamps(folder, pattern="**/*.parquet"):
    """Files with the times at which they were written."""
    return {(path.relative_to(folder).as_posix(), path.stat().st_mtime_ns) for path in folder.glob(pattern)}
