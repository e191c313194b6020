"""The corpora known by name, which corpora.yaml lists."""

import fnmatch
import posixpath
import re
from functools import cache
from importlib import resources
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from phoasr.core.progress import note
from phoasr.dataset_builders.spellings import squash
from phoasr.dataset_builders.trees import Tree


class Corpus(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    title: str
    aliases: list[str] = []
    repo: str | None = None
    url: str | None = None
    access: str = "open"
    hours: float
    license: str
    credit: str

    # A copy is recognised by a file that only it has, or by the pattern of all its audio files' names.
    marker: str | None = None
    signature: re.Pattern[str] | None = None
    # Where its repository keeps the data, if the card and the names do not say: Parquet by split, or one archive.
    shards: dict[str, str] = {}
    archive: str | None = None
    # For its Parquet files: our column's name to its own, words for a column's codes, and the speaker within a value.
    columns: dict[str, str | None] = {}
    labels: dict[str, dict[Any, str | None]] = {}
    speaker_pattern: re.Pattern[str] | None = None

    # What is in its transcripts without being said, and whether they have lost their case.
    marks: re.Pattern[str] | None = None
    upper_case: bool = False
    # What is true of every row.
    language: str | None = "vi"
    text_origin: str = "source"
    speaker: str | None = None
    gender: str | None = None

    @property
    def page(self) -> str:
        return self.url or f"https://huggingface.co/datasets/{self.repo}"

    def markers(self, tree: Tree) -> list[str]:
        return fnmatch.filter(tree.names, f"*{self.marker}") if self.marker else []

    def is_in(self, tree: Tree) -> bool:
        if self.signature and tree.media:
            return all(self.signature.fullmatch(posixpath.basename(name)) for name in tree.media)
        return bool(self.markers(tree))


@cache
def corpora() -> dict[str, Corpus]:
    text = resources.files(__package__).joinpath("corpora.yaml").read_text("utf-8")
    return {name: Corpus(name=name, **entry) for name, entry in yaml.safe_load(text).items()}


def corpus_named(name: str) -> Corpus | None:
    """By its name, title, alias or repository, however it is cased or hyphenated."""
    for corpus in corpora().values():
        if squash(name) in map(squash, (corpus.name, corpus.title, corpus.repo or corpus.name, *corpus.aliases)):
            return corpus
    return None


def corpus_in(tree: Tree) -> Corpus | None:
    """The corpus that a tree is a copy of: by its files, or where those say nothing by the folder's name."""
    if found := next((corpus for corpus in corpora().values() if corpus.is_in(tree)), None):
        return found
    named = corpus_named(tree.label)
    if not named or named.signature or tree.is_remote:
        return None
    note(f"{tree.label} is taken for {named.title} ({named.license}) by its name. If it is not, rename it.")
    return named
