"""An opened source: what is known about it, and its rows in the shared schema."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from phoasr.core.errors import BadRow
from phoasr.core.licenses import license_id
from phoasr.core.rows import Row, new_row, reject
from phoasr.dataset_builders.corpora import Corpus
from phoasr.dataset_builders.layouts.base import Estimate, Layout
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.marks import without_marks
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import REGION_OF

if TYPE_CHECKING:
    from datasets import Dataset

# Raise this when the same input gives other rows, so that builds read it again.
_VERSION = 1
# How `segment` names the clips of a row.
_CLIP_ID = re.compile(r"(.+)-\d{5,}")


@dataclass
class Source:
    """`origin` tells sources apart. It may be a local path, so it is never published."""

    name: str
    origin: str
    layout: Layout
    options: SourceOptions
    corpus: Corpus | None = None
    license: str | None = None
    credit: str | None = None
    url: str | None = None
    commit: str | None = None
    local_only: bool = False
    # Settings of steps that suit this kind of source, where a recipe says nothing about this one.
    step_defaults: dict[str, Any] = field(default_factory=dict)
    # Whether its speakers are those of other sources, under the same names.
    borrows_speakers: bool = False

    @classmethod
    def of(cls, origin: str, layout: Layout, corpus: Corpus | None, license: str | None = None) -> Self:
        """`license` is what the source's own card says. The user's word and a known corpus's come before it."""
        options = layout.options
        known = corpus.license if corpus else license
        license = license_id(options.license) or known or license_id(options.default_license)
        credit, url = (corpus.credit, corpus.page) if corpus else (None, None)
        return cls(str(options.name), origin, layout, options, corpus, license, credit, url, None, options.local_only)

    def rows(self) -> Iterator[Row]:
        """Every row, lazily and in a fixed order. One that cannot be used has its reason in `rejected`."""
        ids = _Ids()
        with self.layout.tree.explaining():
            for entry in itertools.islice(self.layout.rows(), self.options.limit):
                row = self._complete(entry)
                row["id"] = ids.unique(row["id"])
                yield row

    def fingerprint(self) -> str:
        """Changes when the rows would. It reads no audio."""
        settings = self.options.model_dump_json(exclude={"path", "revision"})
        digest = hashlib.blake2b(f"{_VERSION} {self.name} {self.license} {settings}".encode(), digest_size=16)
        for stamp in self.layout.stamps():
            digest.update(stamp.encode(errors="backslashreplace") + b"\0")
        return digest.hexdigest()

    def estimate(self) -> Estimate:
        """The size of the source, from listings and a sample of headers."""
        with self.layout.tree.explaining():
            rows, hours, download = self.layout.estimate()
        if hours is None and self.corpus and self.commit and not self.options.split:
            hours = self.corpus.hours
        limit = self.options.limit
        if limit is None or (rows is not None and rows <= limit):
            return Estimate(rows, hours, download)
        if rows is None:
            return Estimate(limit, None, None)
        return Estimate(limit, hours and hours * limit / rows, download and download * limit // rows)

    def as_dataset(self, cache_dir: str | None = None) -> "Dataset":
        """The same rows as one `datasets.Dataset`, with the audio left encoded."""
        from phoasr.dataset_builders.builder import SourceBuilder

        builder = SourceBuilder(self, cache_dir)
        builder.download_and_prepare()
        return builder.as_dataset("train")

    def _complete(self, entry: Row) -> Row:
        key = entry.pop("key", None)
        row = new_row(**entry)
        row["id"] = row["id"] or f"{self.name}/{key}"
        row["source"] = row["source"] or self.name
        row["license"] = row["license"] or self.license
        for column in ("language", "speaker", "gender") if self.corpus else ():
            row[column] = row[column] or getattr(self.corpus, column)
        row["language"] = row["language"] or self.options.language
        row["region"] = row["region"] or REGION_OF.get(row["province"])
        if self.options.allow_outside:
            row.pop("outside", None)
        row["raw_text"] = row["raw_text"] or row["text"]
        if row["raw_text"]:
            row["text"] = row["text"] or row["raw_text"]
            row["text_origin"] = row["text_origin"] or (self.corpus.text_origin if self.corpus else "source")
            self._handle_marks(row)
        return row

    def _handle_marks(self, row: Row) -> None:
        # Timed words and cues stand for the text as it is.
        if row["words"] or row.get("cues"):
            return
        own = (self.corpus.marks, self.corpus.upper_case) if self.corpus else ()
        try:
            if "\ufffd" in row["text"]:
                raise BadRow(f"unknown text encoding (save as UTF-8, or {self.options.flag('encoding=cp1258')})")
            row["text"] = without_marks(row["text"], *own)
        except BadRow as reason:
            reject(row, "source", str(reason))


class _Ids:
    """Ids that stay unique when rows are cut: of `talk` and `talk-00001`, the later one is renamed."""

    def __init__(self) -> None:
        self._taken, self._parents = Ledger(), Ledger()

    def unique(self, id: str) -> str:
        clip = _CLIP_ID.fullmatch(id)
        if self._parents.get(id) or (clip and self._taken.get(clip[1])):
            self._taken.add(id)
        elif clip:
            self._parents.add(clip[1], id)
        return self._taken.unique(id)
