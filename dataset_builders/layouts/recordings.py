"""A folder of recordings: alone, or with transcripts or captions of the same name."""

from collections.abc import Iterator

from phoasr.core.errors import BadRow
from phoasr.core.files import parse_json_lines
from phoasr.core.rows import Row, reject
from phoasr.dataset_builders.captions import Sidecars
from phoasr.dataset_builders.fields import NOT_OF_CLIPS, match_columns, read_fields
from phoasr.dataset_builders.layouts.base import FileLayout
from phoasr.dataset_builders.locating import fold, without_kind_folders
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.trees import Tree, is_media, without_suffix

_TEXT_SUFFIXES = (".lab", ".txt")


class Recordings(FileLayout):
    kind = "recordings"

    def __init__(self, tree: Tree, options: SourceOptions, only: str | None = None) -> None:
        super().__init__(tree, options)
        self.files, self.covers_tree = ([only], False) if only else (tree.media, True)
        self._captions = Sidecars(tree.names, tree.read, options.language)
        texts = [name for name in tree.names if name.lower().endswith(_TEXT_SUFFIXES)]
        beside = {_stem(name): name for name in texts}
        self.transcripts = {file: beside[_stem(file)] for file in self.files if _stem(file) in beside}
        paired = set(self.transcripts.values())
        apart = {_loose_stem(name): name for name in texts if name not in paired}
        for file in self.files:
            if file not in self.transcripts and _loose_stem(file) in apart:
                self.transcripts[file] = apart[_loose_stem(file)]
        self._orphans = sorted(set(apart.values()) - set(self.transcripts.values()))

    def sidecars(self) -> set[str]:
        """The files that belong to one recording."""
        return {*self.transcripts.values(), *(name for file in self.files for name in self._captions.files(file))}

    def rows(self) -> Iterator[Row]:
        if self.transcripts and self._orphans and self.covers_tree:
            self.note_once(f"{len(self._orphans):,} text files have no audio, such as {self._orphans[0]}")
        return super().rows()

    def entries(self) -> Iterator[Row]:
        return ({"file": file} | self.beside(file) for file in self.files)

    def beside(self, file: str) -> Row:
        """What the files beside a recording say of it. Captions come before an untimed transcript."""
        entry, read = self._captions.columns(file), self._captions.files(file)
        try:
            if "cues" not in entry and (transcript := self.transcripts.get(file)):
                entry.pop("rejected", None)
                read = [*read, transcript]
                entry["text"] = self.tree.text(transcript, self.options.encoding).strip() or None
            if "cues" not in entry and (record := f"{without_suffix(file)}.json") in read:
                entry = self._record_columns(record) | entry
        except BadRow as reason:
            reject(entry, "source", str(reason))
        return entry | ({"outside": True} if any(map(self.tree.is_outside, read)) else {})

    def _record_columns(self, name: str) -> Row:
        """The clip's own record, as WebDataset keeps it."""
        _, record = next(parse_json_lines([self.tree.text(name, self.options.encoding)], name), (0, None))
        if not isinstance(record, dict):
            return {}
        return read_fields(record, match_columns(list(record), name, self.options, NOT_OF_CLIPS | {"audio": None}))


def _stem(name: str) -> str:
    """Of `a.wav`, `a.txt` and `a.wav.txt` alike."""
    stem = fold(without_suffix(name))
    return without_suffix(stem) if is_media(stem) else stem


def _loose_stem(name: str) -> str:
    """`wav/a.wav` goes with `txt/a.txt`."""
    return without_kind_folders(_stem(name))
