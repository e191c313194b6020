"""Writes a dataset's audio as files, which every format then describes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import soundfile

from phoasr.core import audio
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.loading import open_dataset
from phoasr.core.progress import note, progress
from phoasr.core.rows import Row, new_row
from phoasr.dataset_builders.ledger import Ledger


@dataclass(frozen=True)
class Clip:
    """A row whose audio is now the file at `path`. No two clips' files have the same stem."""

    row: Row
    split: str
    path: Path
    rate: int
    frames: int

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


def write_clips(
    name: str | Path, folder: Path, config: str | None, split: str | None, as_ljspeech: bool
) -> Iterator[Clip]:
    """One split after another, to `SPLIT/ID.flac`, or for LJSpeech to `wavs/ID.wav`."""
    dataset = open_dataset(name, config=config, streaming=True)
    if split and split not in dataset.splits:
        raise PhoasrError(f"{dataset.config} has no split {split}. Choose from: {', '.join(dataset.splits)}.")
    stems, unusable = Ledger(), 0
    for part in [split] if split else dataset.splits:
        rows = dataset.splits[part]
        if not {"id", "audio", "text"} <= set(rows.features):
            raise PhoasrError(f"The config {dataset.config} lacks id, audio or text. Export a config that has them.")
        place = folder / ("wavs" if as_ljspeech else part)
        place.mkdir(exist_ok=True)
        for row in progress(rows, f"exporting {part}"):
            path = place / f"{_stem(str(row['id']), stems)}.{'wav' if as_ljspeech else 'flac'}"
            try:
                yield Clip(new_row(**row), part, path, *_write_audio((row["audio"] or {}).get("bytes"), path))
            except BadRow:
                unusable += 1
    if unusable:
        note(f"{unusable:,} rows are left out, since their audio is missing or broken.")


def _stem(id: str, used: Ledger) -> str:
    """A name that is one harmless path component, and distinct also where case is ignored."""
    stem = re.sub(r"[^\w.-]+", "_", id).strip(".-").encode()[-200:].decode(errors="ignore") or "clip"
    return stem + used.unique(stem.lower()).removeprefix(stem.lower())


def _write_audio(encoded: bytes | None, path: Path) -> tuple[int, int]:
    """Write mono audio, and return its rate and number of frames. A build's FLAC is copied as it is."""
    with audio.open_audio(encoded or "") as stream:
        if encoded and encoded.startswith(b"fLaC") and path.suffix == ".flac" and stream.channels == 1:
            path.write_bytes(encoded)
            return stream.rate, round((stream.seconds or 0) * stream.rate)
    channels, rate = audio.decode(encoded or "")
    soundfile.write(path, audio.to_mono(channels), rate, "PCM_16")
    return rate, len(channels)
