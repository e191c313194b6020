"""A model-free build of several made-up sources."""

import numpy as np
import soundfile

import phoasr
from support.builds import NO_MODELS, write_corpus

# A row that `clean` rejects.
SILENT = {"audio": "silent.wav"}


def build_sources(folder, sources, settings=None, seconds=0.5, **options):
    """Build {name: rows} into `folder`/build, and return that folder."""
    specs = [write_corpus(folder / name, rows, seed, seconds) for seed, (name, rows) in enumerate(sources.items())]
    for name in sources:
        soundfile.write(folder / name / SILENT["audio"], np.zeros(3 * 16_000), 16_000)
    phoasr.build(specs, folder / "build", recipe="light", settings=NO_MODELS | (settings or {}), **options)
    return folder / "build"
