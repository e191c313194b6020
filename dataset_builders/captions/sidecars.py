"""Matches caption files to recordings."""

from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from phoasr.core.rows import Row
from phoasr.dataset_builders.captions.formats import read_cues

CAPTION_SUFFIXES = (".json3", ".srt", ".vtt", ".ass", ".ssa", ".json")


class Sidecars:
    def __init__(self, files: Iterable[str], read: Callable[[str], bytes], language: str) -> None:
        self._files, self._read, self._language = set(files), read, language

    def files(self, recording: str) -> list[str]:
        stem = PurePosixPath(recording).with_suffix("")
        names = [f"{stem}{tag}{suffix}" for tag in (f".{self._language}", "") for suffix in CAPTION_SUFFIXES]
        return [name for name in names if name in self._files]

    def columns(self, recording: str) -> Row:
        if not (files := self.files(recording)):
            return {}
        cues = read_cues(self._read(files[0]))
        text = " ".join(cue["text"] for cue in cues)
        return {"cues": cues, "raw_text": text, "text": text, "text_origin": "captions"}
