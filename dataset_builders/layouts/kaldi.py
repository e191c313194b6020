"""Kaldi data directories: `wav.scp`, and optionally `text`, `segments`, `utt2spk` and `spk2gender`."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from phoasr.core.errors import BadRow
from phoasr.core.rows import Row, reject
from phoasr.dataset_builders.cells import keyed_lines
from phoasr.dataset_builders.fields import make_span, seconds
from phoasr.dataset_builders.layouts.base import FileLayout
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.locating import RECIPE_LEVELS
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import SPLIT_ORDER, folder_split
from phoasr.dataset_builders.trees import Tree, is_media

# Commands that only convert a format, and the arguments with which they would also cut, mix or change the sound.
_CONVERTERS = ("sox", "ffmpeg", "flac", "sph2pipe", "cat", "mpg123", "lame", "opusdec")
_EFFECTS = re.compile(r"trim|speed|tempo|pad|remix|reverse|-ss|-to|-af|-filter.*|-map.*|--skip.*|--until.*")


class Kaldi(FileLayout):
    kind = "kaldi"

    def __init__(self, tree: Tree, options: SourceOptions, lists: list[str]) -> None:
        super().__init__(tree, options)
        self._lists = lists

    def entries(self) -> Iterator[Row]:
        listed = Ledger()
        splits = {name: folder_split(posixpath.dirname(f"{self.tree.label}/{name}")) for name in self._lists}
        # A directory such as `all` repeats the splits.
        for name in sorted(self._lists, key=lambda name: SPLIT_ORDER[splits[name]]):
            for entry in self._directory(name):
                clip = ascii((entry["id"], entry.get("file"), entry.get("span")))
                if listed.add(clip, name) or listed.get(clip) == name:
                    yield entry | {"split": splits[name]}

    def _directory(self, scp: str) -> Iterator[Row]:
        folder = posixpath.dirname(scp)
        paths, texts, speakers = (Ledger(self._pairs(folder, name)) for name in ("wav.scp", "text", "utt2spk"))
        has_segments = self.tree.find(posixpath.join(folder, "segments"))
        outside = any(self.tree.is_outside(posixpath.join(folder, name)) for name in ("text", "utt2spk", "segments"))
        used = Ledger()
        for utterance, value in self._pairs(folder, "segments" if has_segments else "wav.scp"):
            used.add(utterance)
            speaker = speakers.get(utterance)
            entry: Row = {"id": utterance, "text": texts.get(utterance) or None, "speaker": speaker}
            if speaker == utterance:
                # Kaldi's way to say that the speaker is unknown.
                entry["speaker"] = None
            try:
                if has_segments:
                    entry["recording"], entry["span"] = _segment(value)
                    value = paths.get(entry["recording"]) or ""
                path, channel = _audio_path(value)
                if channel is not None:
                    entry["span"] = entry.get("span", make_span(0.0, None)) | {"audio_channel": channel}
                self.with_audio(entry, path, scp, RECIPE_LEVELS)
            except BadRow as reason:
                reject(entry, "source", str(reason))
            yield entry | ({"outside": True} if outside else {})
        for utterance, text in self._pairs(folder, "text"):
            if used.add(utterance):
                yield {"id": utterance, "text": text or None, "rejected": "source: no audio file is named"}

    def _pairs(self, folder: str, name: str) -> Iterator[tuple[str, str]]:
        if file := self.tree.find(posixpath.join(folder, name)):
            yield from keyed_lines(self.tree.lines(file, self.options.encoding))


def _segment(value: str) -> tuple[str, dict[str, Any]]:
    try:
        recording, start, end, *_ = value.split()
        return recording, make_span(seconds(start) or 0.0, None if end.startswith("-1") else seconds(end))
    except ValueError as error:
        raise BadRow(f"bad line in segments ({value[:60]})") from error


def _audio_path(value: str) -> tuple[str, int | None]:
    """The file and channel that an entry of `wav.scp` reads. A command is never run."""
    if not value.endswith("|"):
        return value.strip("\"'"), None
    try:
        program, *arguments = shlex.split(value[:-1])
    except ValueError:
        program, arguments = "", []
    files = [argument for argument in arguments if is_media(argument)]
    program = posixpath.basename(program)
    cuts = "|" in value[:-1] or any(map(_EFFECTS.fullmatch, arguments))
    if (
        program not in _CONVERTERS
        or len(files) != 1
        or cuts
        or (program in ("ffmpeg", "sph2pipe") and "-t" in arguments)
    ):
        raise BadRow("wav.scp holds a command, which is never run (write its audio to a file)")
    channel = re.search(r" -c ([12]) ", value) if program == "sph2pipe" else None
    return files[0], int(channel[1]) - 1 if channel else None
