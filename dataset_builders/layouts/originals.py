"""The original downloads of corpora whose layouts are their own."""

import ast
import fnmatch
import posixpath
import tarfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, cast

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.rows import Row
from phoasr.dataset_builders import spellings
from phoasr.dataset_builders.archives import reading, tar_members
from phoasr.dataset_builders.cells import keyed_lines
from phoasr.dataset_builders.fields import match_columns, read_fields
from phoasr.dataset_builders.headers import Record
from phoasr.dataset_builders.layouts.base import Estimate, FileLayout, Layout
from phoasr.dataset_builders.layouts.manifests import Manifests
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import file_split
from phoasr.dataset_builders.tables import Table
from phoasr.dataset_builders.trees import MAX_PACKED_BYTES, Tree, is_media, without_suffix

_LSVSC_REGIONS = {"0": "north", "1": "central", "2": "central", "3": "south"}
_LSVSC_AGES = {"C": "child", "Y": "young", "M": "middle-aged", "O": "old", "S": "old"}


class Lsvsc(Manifests):
    """`helck_finale.json` has the text and a code for the labels. Three other files have the splits."""

    kind = "lsvsc"

    def __init__(self, tree: Tree, options: SourceOptions, markers: list[str]) -> None:
        super().__init__(tree, options)
        self.tables = self.reader.tables(markers[0])
        self._splits = {
            record.get("wav"): file_split(name)
            for name in tree.names
            if fnmatch.fnmatch(name, "*LSVSC_*.json")
            for table in self.reader.tables(name)
            for _, record in table.records()
            if isinstance(record, dict)
        }

    def implied_columns(self, table: Table, record: Record) -> Row:
        gender, region, _, age = list(str(record.get("class") or "").ljust(6)[2:6])
        labels = {"gender": spellings.gender(gender), "region": _LSVSC_REGIONS.get(region), "age": _LSVSC_AGES.get(age)}
        return labels | {"split": self._splits.get(record.get("wav"))}


class VietnamCeleb(FileLayout):
    """Clips without text. Those that the training list leaves out are the test set."""

    kind = "vietnam_celeb"

    def __init__(self, tree: Tree, options: SourceOptions, markers: list[str]) -> None:
        super().__init__(tree, options)
        self._training = {"/".join(pair) for pair in keyed_lines(tree.lines(markers[0]))}

    def entries(self) -> Iterator[Row]:
        for file in self.tree.media:
            yield {"file": file, "split": "train" if "/".join(file.split("/")[-2:]) in self._training else "test"}


class VietMed(FileLayout):
    """Each split's transcripts are a Python literal."""

    kind = "vietmed"

    def __init__(self, tree: Tree, options: SourceOptions, markers: list[str]) -> None:
        super().__init__(tree, options)
        self._lists = markers

    def entries(self) -> Iterator[Row]:
        for name in self._lists:
            part = name.rsplit("_", 2)[1]
            try:
                records = [dict(record) for record in ast.literal_eval(self.tree.text(name).strip())]
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError) as error:
                raise BadRow(f"unreadable file ({name} is not a list of records)") from error
            for number, record in enumerate(records, 1):
                entry = read_fields(record, match_columns(list(record), name, self.options, {"audio": None}))
                entry |= {"key": f"{name}:{number}", "split": spellings.split(part) or "train"}
                yield self.with_audio(entry, f"{part}_audio/{record.get('file')}", "")


class GigaSpeech2(Layout):
    """Streams its tars one by one. Clips that the refined list leaves out are not part of the corpus."""

    kind = "gigaspeech2"
    # The small splits come first, so that a trial does not wait for the training list.
    _PARTS = (
        ("validation", "dev.tsv", "dev.tar.gz"),
        ("test", "test.tsv", "test.tar.gz"),
        ("train", "train_refined.tsv", "train/*.tar.gz"),
    )

    def __init__(self, tree: Tree, options: SourceOptions, markers: list[str]) -> None:
        super().__init__(tree, options)
        folders = [posixpath.dirname(name) for name in markers]
        own = [folder for folder in folders if posixpath.basename(folder) in (options.language, "")]
        if not own:
            raise PhoasrError(f"GigaSpeech 2 has no language {options.language!r} here; it has {', '.join(folders)}.")
        self._parts = [
            (split, posixpath.join(own[0], table), fnmatch.filter(tree.names, posixpath.join(own[0], pattern)))
            for split, table, pattern in self._PARTS
            if self.wants(split)
        ]

    def rows(self) -> Iterator[Row]:
        for split, table, archives in self._parts:
            if not archives:
                continue
            if not self.tree.find(table):
                raise PhoasrError(f"{table}, which has the transcripts of {archives[0]}, is missing. Download it.")
            texts = Ledger(keyed_lines(self.tree.lines(table)))
            shared = {"split": split, "text_origin": "model" if split == "train" else "source"}
            for archive in archives:
                outside = {"outside": True} if self.tree.is_outside(archive) or self.tree.is_outside(table) else {}
                yield from (row | shared | outside for row in self._clips(archive, texts))

    def _clips(self, name: str, texts: Ledger) -> Iterator[Row]:
        opened = self.tree.peek(name) if self.options.limit else self.tree.open(name)
        with opened as file, reading(name), tarfile.open(fileobj=file, mode="r|*") as archive:
            for path, member in tar_members(archive, name, self.tree.size(name)):
                id = without_suffix(file_name := posixpath.basename(path))
                if is_media(path) and member.isfile() and member.size <= MAX_PACKED_BYTES and (text := texts.get(id)):
                    audio = {"bytes": cast(IO[bytes], archive.extractfile(member)).read(), "path": file_name}
                    # An id is its video's, and the clip's number in it.
                    yield {"id": id, "text": text, "audio": audio, "recording": id.rpartition("-")[0] or None}

    def _files(self) -> list[str]:
        return [name for _, table, archives in self._parts for name in (table, *archives) if self.tree.find(name)]

    def stamps(self) -> Iterable[str]:
        return map(self.tree.stamp, self._files())

    def estimate(self) -> Estimate:
        return Estimate(None, None, self.tree.download_bytes(self._files()))


ORIGINALS: dict[str, Callable[[Tree, SourceOptions, list[str]], Layout]] = {
    "lsvsc": Lsvsc,
    "vietnam-celeb": VietnamCeleb,
    "vietmed": VietMed,
    "gigaspeech2": GigaSpeech2,
}
