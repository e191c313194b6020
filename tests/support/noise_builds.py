"""Real builds of made-up clips, with the steps that need no model."""

import json
import zlib

import numpy as np
import soundfile

import phoasr

NO_MODELS = {f"{step}.enabled": False for step in ("segment", "transcribe", "verify", "punctuate", "align")}


def write_source(folder, name, rows):
    """A manifest whose clips are noise. A row may give its `seconds` and `level`, or name other `audio`."""
    (folder / name).mkdir(parents=True, exist_ok=True)
    lines = []
    for number, given in enumerate(rows):
        row = {"id": f"{name}-{number}", "audio": f"{number}.wav", "text": "Xin chào các bạn."} | given
        noise = np.random.default_rng(zlib.crc32(row["id"].encode()))
        samples = noise.normal(0, row.pop("level", 0.05), round(16_000 * row.pop("seconds", 0.5)))
        soundfile.write(folder / name / f"{number}.wav", samples, 16_000)
        lines.append(json.dumps(row))
    manifest = folder / name / "manifest.jsonl"
    manifest.write_text("\n".join(lines))
    return f"{name}={manifest}"


def build_sources(folder, sources, settings=None, **options):
    """Build {name: rows} into `folder`/build, and return that folder."""
    specs = [write_source(folder, name, rows) for name, rows in sources.items()]
    phoasr.build(specs, folder / "build", recipe="light", settings=NO_MODELS | (settings or {}), **options)
    return folder / "build"
