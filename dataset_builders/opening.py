"""From what the user typed to a source."""

import difflib
import os
import re
import tarfile
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from phoasr.core.build_record import RECORD_FILE, BuildRecord
from phoasr.core.errors import PhoasrError
from phoasr.core.licenses import strictest
from phoasr.core.text import strip_accents
from phoasr.dataset_builders.archives import ARCHIVE_SUFFIXES, Unpacked, open_archive
from phoasr.dataset_builders.cards import card_license, read_card
from phoasr.dataset_builders.conversations.as_source import open_conversations
from phoasr.dataset_builders.corpora import Corpus, corpora, corpus_in, corpus_named
from phoasr.dataset_builders.layouts.deferred import Deferred, are_shards
from phoasr.dataset_builders.layouts.manifests import USUAL_NAMES
from phoasr.dataset_builders.layouts.parquet import Parquet
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.recognising import audio_archives, file_layout, tree_layout
from phoasr.dataset_builders.source import Source
from phoasr.dataset_builders.tables import is_table
from phoasr.dataset_builders.trees import Folder, Tree, is_media

_HUB_ID = re.compile(
    r"(?:hf://datasets/|https://huggingface\.co/datasets/)?(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>.+)|/)?", re.A
)
# How far below a manifest to look for a file that is not where it says.
_SEARCH_DEPTH = 4


@dataclass(frozen=True)
class _Spec:
    name: str
    corpus: Corpus | None
    place: str


def source_name(spec: str | Path) -> str:
    """The name that a source has unless it is given one. Nothing is opened."""
    return _parse(spec).name


def source_path(spec: str | Path) -> Path | None:
    """The local file or folder that `spec` names, resolved. Nothing is opened."""
    place = _parse(spec).place
    return Path(place).expanduser().resolve() if _exists(place) else None


def open_source(spec: str | Path, **options: Any) -> Source:
    """Open a named corpus, a Hub dataset, a folder, an archive or a manifest. `options` are `SourceOptions`.

    `NAME=PLACE` names the source, and where NAME is a known corpus, says that PLACE holds a copy of it.
    """
    parsed = _parse(spec)
    try:
        settings = SourceOptions(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise PhoasrError(f"{parsed.name}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from error
    settings = settings.model_copy(update={"name": slug(settings.name or parsed.name)})
    place = str(settings.path or parsed.place)
    if _exists(place):
        return _open_local(Path(place).expanduser(), parsed.corpus, settings)
    if parsed.corpus and not place:
        raise PhoasrError(f"Download {parsed.corpus.title} from {parsed.corpus.page}, then give {parsed.name}=PATH.")
    if not settings.path and (found := _hub_id(place)):
        return _open_repository(found["repo"], settings.revision or found["revision"], parsed.corpus, settings)
    similar = difflib.get_close_matches(place.lower(), corpora(), 1)
    hint = f"Did you mean {similar[0]}?" if similar else "`phoasr sources` lists the corpora."
    raise PhoasrError(f"{place} is not a file, a folder, a known corpus or a Hub dataset's id (ORG/NAME). {hint}")


def slug(name: str) -> str:
    """A name that is safe in a path, a pattern and a setting's key."""
    return re.sub(r"[^a-z0-9_]+", "-", strip_accents(name).lower())[:64].strip("-_") or "source"


def _parse(spec: str | Path) -> _Spec:
    text = str(spec)
    if _exists(text):
        return _Spec(_path_name(Path(text).expanduser()), None, text)
    if given := re.fullmatch(r"([\w-]+)=(.+)", text):
        corpus = corpus_named(given[1])
        return _Spec(corpus.name if corpus else slug(given[1]), corpus, given[2])
    found = _hub_id(text)
    name, _, revision = text.partition("@")
    if corpus := corpus_named(found["repo"] if found else name):
        own_place = f"{corpus.repo}@{revision}" if revision else corpus.repo or ""
        return _Spec(corpus.name, corpus, text if found else own_place)
    return _Spec(slug(found["repo"].partition("/")[2]) if found else _path_name(Path(text)), None, text)


def _exists(place: str) -> bool:
    return bool(place) and os.path.exists(os.path.expanduser(place))  # noqa: PTH110, PTH111


def _hub_id(place: str) -> re.Match[str] | None:
    """`data/clips.jsonl` is a mistyped path, though it has the shape of an id."""
    is_file = is_table(place) or is_media(place) or place.lower().endswith((*ARCHIVE_SUFFIXES, ".parquet"))
    return None if is_file else _HUB_ID.fullmatch(place)


def _path_name(path: Path) -> str:
    path = Path(os.path.normpath(path.absolute()))
    if path.is_dir():
        return slug(path.name)
    stem = re.sub(r"(\.tar|\.jsonl)?\.\w+$", "", path.name)
    return slug(path.parent.name if stem.lower() in (*USUAL_NAMES, "wav") else stem)


def _open_local(path: Path, corpus: Corpus | None, options: SourceOptions) -> Source:
    origin = str(path.resolve())
    if path.is_dir():
        return _open_tree(Folder(path), origin, corpus, options)
    if not path.is_file():
        raise PhoasrError(f"{path} is not a regular file. Write it to one, beside its audio.")
    folder = Folder(path.parent, 0 if is_media(path.name) else _SEARCH_DEPTH)
    if _is_archive(path):
        return _open_tree(open_archive(folder, path.name), origin, corpus, options)
    layout = file_layout(folder, path.name, options, corpus)
    # Whoever made a manifest wrote its text, so only a corpus's own tables carry its licence.
    if layout.kind == "common_voice" or path.name in ("metadata.csv", "prompts.txt", "transcriptAll.txt"):
        corpus = corpus or corpus_in(folder)
    return Source.of(origin, layout, corpus)


def _is_archive(path: Path) -> bool:
    if is_table(path.name) or is_media(path.name) or path.suffix.lower() in (".parquet", ".ods", ".numbers"):
        return False
    return path.name.lower().endswith(ARCHIVE_SUFFIXES) or zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def _open_repository(repo: str, revision: str | None, corpus: Corpus | None, options: SourceOptions) -> Source:
    from phoasr.dataset_builders.repositories import Repository

    if repo.lower().startswith("mozilla-foundation/common_voice"):
        raise PhoasrError(
            "Mozilla has taken Common Voice off the Hub. Download it from https://commonvoice.mozilla.org and give "
            "the archive or its folder, or give `common-voice` for a mirror of release 17."
        )
    tree = Repository(repo, revision, in_parts=options.limit is not None)
    tree.check_access()
    is_script = f"{tree.label}.py" in tree.sizes and not any(name.endswith(".parquet") for name in tree.names)
    if is_script and not corpus:
        raise PhoasrError(
            f"{repo} is read by a loading script, and those are never run. "
            f"Try {repo}@refs/convert/parquet, or download its files and give the folder."
        )
    with tree.explaining():
        source = _open_tree(tree, repo, corpus, options)
    source.commit, source.url = tree.version, source.url or f"https://huggingface.co/datasets/{repo}"
    source.credit = source.credit or repo
    return source


def _open_tree(tree: Tree, origin: str, corpus: Corpus | None, options: SourceOptions) -> Source:
    if tree.find(RECORD_FILE):
        return _open_build(tree, origin, options)
    if conversations := open_conversations(tree, origin, options):
        return conversations
    license = card_license(read_card(tree))
    corpus = corpus or corpus_in(tree)
    archives = audio_archives(tree, corpus)
    if archives and (tree.is_remote or are_shards(tree, archives)):
        layout = Deferred(tree, options, archives, partial(tree_layout, options=options, corpus=corpus))
        return Source.of(origin, layout, corpus, license)
    if archives:
        tree = Unpacked(tree, archives)
        corpus = corpus or corpus_in(tree)
    return Source.of(origin, tree_layout(tree, options, corpus), corpus, license)


def _open_build(tree: Tree, origin: str, options: SourceOptions) -> Source:
    """What may not be published from a build may not be from one made of it either."""
    try:
        record = BuildRecord.model_validate_json(tree.read(RECORD_FILE))
    except ValidationError as error:
        raise PhoasrError(f"The {RECORD_FILE} of {options.name} is not one that this phoasr can read.") from error
    configs = record.configs()
    config = options.config or next(iter(configs), "")
    if config not in configs:
        raise PhoasrError(f"{options.name} has no config {config}; it has {', '.join(configs)}.")
    shards = {file.path: split for split, files in configs[config].items() for file in files}
    source = Source.of(origin, Parquet(tree, options, shards), None, strictest(part.license for part in record.sources))
    source.credit = "; ".join(part.credit for part in record.sources if part.credit) or None
    source.local_only |= any(
        part.local_only or (part.outside_rows > 0 and not options.allow_outside) for part in record.sources
    )
    return source
