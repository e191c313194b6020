"""Tells which layout a tree or a file has."""

import fnmatch
import posixpath
import re

from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders.archives import ARCHIVE_SUFFIXES
from phoasr.dataset_builders.cards import card_shards, read_card
from phoasr.dataset_builders.corpora import Corpus
from phoasr.dataset_builders.layouts.base import FileLayout, Layout
from phoasr.dataset_builders.layouts.common_voice import CommonVoice, is_common_voice
from phoasr.dataset_builders.layouts.kaldi import Kaldi
from phoasr.dataset_builders.layouts.lhotse import Lhotse, manifest_kind
from phoasr.dataset_builders.layouts.manifests import Manifests, has_usual_name, is_named_as_manifest
from phoasr.dataset_builders.layouts.originals import ORIGINALS
from phoasr.dataset_builders.layouts.parquet import Parquet
from phoasr.dataset_builders.layouts.recordings import Recordings
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import file_split
from phoasr.dataset_builders.trees import Tree, is_media

_MEANT_AS_MANIFEST = re.compile(r"\.([ct]sv|jsonl|xlsx?|ods)$|prompts\.txt$", re.IGNORECASE)


def audio_archives(tree: Tree, corpus: Corpus | None) -> list[str]:
    """The archives to read as if they were unpacked, where a tree has no audio outside them."""
    if corpus and corpus.archive and tree.find(corpus.archive):
        return [corpus.archive]
    if tree.media or _shards(tree) or (corpus and corpus.name == "gigaspeech2"):
        return []
    return [name for name in tree.names if name.lower().endswith(ARCHIVE_SUFFIXES)]


def tree_layout(tree: Tree, options: SourceOptions, corpus: Corpus | None) -> Layout:
    if corpus and (markers := corpus.markers(tree)):
        return ORIGINALS[corpus.name](tree, options, markers)
    if shards := _shards(tree):
        return _parquet(tree, shards, options, corpus)
    if lists := [name for name in tree.names if posixpath.basename(name) == "wav.scp"]:
        return Kaldi(tree, options, lists)
    kinds = {name: kind for name in tree.names if (kind := manifest_kind(tree, name))}
    if {"cuts", "recordings"} & {*kinds.values()}:
        return Lhotse(tree, options, kinds)
    return CommonVoice.find_in(tree, options) or _manifests_or_recordings(tree, options)


def file_layout(tree: Tree, file: str, options: SourceOptions, corpus: Corpus | None) -> Layout:
    """The layout of one file of a tree, given by itself."""
    layout: FileLayout
    if is_media(file):
        layout = Recordings(tree, options, only=file)
    elif file.lower().endswith(".parquet"):
        layout = Parquet(tree, options, {file: file_split(file)}, corpus)
    elif file in ("wav.scp", "segments", "text") and tree.find("wav.scp"):
        layout = Kaldi(tree, options, ["wav.scp"])
    elif kind := manifest_kind(tree, file):
        layout = Lhotse(tree, options, _with_partner(tree, file, kind))
    elif file.lower().endswith((".xls", ".ods", ".numbers")):
        raise PhoasrError(f"phoasr does not read {file}. Save it as .xlsx or CSV.")
    else:
        layout = (CommonVoice if is_common_voice(tree, file) else Manifests).of_file(tree, file, options)
    layout.covers_tree = False
    return layout


def _shards(tree: Tree) -> list[str]:
    """The Parquet files, where they hold the corpus or list it, and are not just tables beside it."""
    shards = [name for name in tree.names if name.lower().endswith(".parquet")]
    if sum(map(tree.size, shards)) > sum(map(tree.size, tree.media)):
        return shards
    return [name for name in shards if posixpath.basename(name) == "metadata.parquet"]


def _parquet(tree: Tree, shards: list[str], options: SourceOptions, corpus: Corpus | None) -> Layout:
    patterns = corpus.shards if corpus and not options.config else {}
    chosen: dict[str, str | None] = {
        name: part
        for pattern, part in patterns.items()
        for name in fnmatch.filter(shards, pattern.format(language=options.language))
    }
    if patterns and not chosen and tree.is_remote and corpus and corpus.language is None:
        raise PhoasrError(f"{options.name} has no files in the language {options.language!r}. Check --language.")
    if not (chosen := chosen or card_shards(read_card(tree), shards, options)):
        raise PhoasrError(f"{options.name} lacks the Parquet files that its README.md lists.")
    return Parquet(tree, options, chosen, corpus)


def _manifests_or_recordings(tree: Tree, options: SourceOptions) -> Layout:
    recordings = Recordings(tree, options)
    sidecars = recordings.sidecars()
    if 2 * len(recordings.transcripts) > len(tree.media):
        # The transcripts lie beside the audio, so only a manifest's name shows that it is one.
        sidecars |= {name for name in tree.names if not is_named_as_manifest(name)}
    manifests = Manifests.find(tree, options, sidecars)
    if any(table.has_text for table in manifests.tables):
        return manifests
    if any(is_named_as_manifest(table.file) or not sidecars for table in manifests.tables):
        manifests.beside = recordings.beside
        return manifests
    if not tree.media:
        raise PhoasrError(f"{options.name} has no audio files and no manifest that lists any. Check the path.")
    for name in [] if sidecars else filter(_MEANT_AS_MANIFEST.search, tree.names):
        problem = f"{name} names none of the audio files, or is not saved as .xlsx, CSV or JSON lines"
        if has_usual_name(name):
            raise PhoasrError(f"{problem}. Correct it, or remove it to read the audio without text.")
        recordings.note_once(f"{problem}, so the audio is read without text")
    return recordings


def _with_partner(tree: Tree, file: str, kind: str) -> dict[str, str]:
    """Lhotse's recordings and supervisions are two files whose names differ in that word."""
    other = {"recordings": "supervisions", "supervisions": "recordings"}.get(kind)
    partner = other and file.replace(kind, other)
    if other and partner and partner != file and tree.find(partner):
        return {file: kind, partner: other}
    if kind == "supervisions":
        raise PhoasrError(f"{file} names no audio. Give the folder that also holds Lhotse's recordings manifest.")
    return {file: kind}
