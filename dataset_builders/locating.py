"""Finds the audio file that a manifest means, though it was written on another machine."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from functools import cached_property

from phoasr.core.errors import BadRow
from phoasr.dataset_builders.trees import Tree, is_media, without_suffix

# Kaldi, Lhotse and NeMo resolve paths from where a recipe runs, which is some levels above its manifests.
RECIPE_LEVELS = 3
_KIND_FOLDER = re.compile(r"(?<![^/])(audio|clip|flac|mp3|wave?|lab|label|text|transcript|transcription|txt)s?/")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/")


def fold(name: str) -> str:
    """A file's name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def without_kind_folders(name: str) -> str:
    """A folded name without folders such as `wavs`, which say what kind of file it is and not which."""
    return _KIND_FOLDER.sub("", name)


def shown(reference: str) -> str:
    """A reference as reasons and ids may show it: without the folders of the user's machine."""
    path = posixpath.normpath(reference.strip().replace("\\", "/"))
    return (posixpath.basename(path) if _ABSOLUTE.match(path) or path.startswith("..") else path)[-200:]


class Locator:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def locate(self, reference: str, folder: str = "", above: int = 0) -> str:
        """The tree's name for a path written in `folder`, or relative to a folder up to `above` levels higher."""
        path = reference.strip().replace("\\", "/")
        if not path:
            raise BadRow("no audio file is named")
        if "://" in path:
            raise BadRow("audio is an address, not a file (download it first)")
        for level in range(above + 1 if "/" in path else 1):
            if name := self._tree.find(posixpath.normpath(posixpath.join(folder, *[".."] * level, path))):
                return name
        matches = self._matches(fold(posixpath.normpath(path)), fold(folder))
        if len(matches) > 1:
            raise BadRow(f"several files have this name ({shown(path)})")
        if not matches:
            raise BadRow(f"missing audio file ({shown(path)})")
        return matches[0]

    def finds(self, reference: str, folder: str) -> bool:
        try:
            return is_media(self.locate(reference, folder))
        except BadRow:
            return False

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """Each recording as (folded name, name), under its file's name both with and without the suffix."""
        index = defaultdict(list)
        for name in self._tree.media:
            for folded in (fold(name), fold(without_suffix(name))):
                index[posixpath.basename(folded)].append((folded, name))
        return index

    def _matches(self, path: str, folder: str) -> list[str]:
        """The best candidates. One whose folders contradict the path is none: it would be another clip's audio."""
        candidates = self._by_name.get(posixpath.basename(path), [])
        here = posixpath.normpath(posixpath.join(folder, path))
        within = f"{folder}/" if folder else ""
        if exact := [name for folded, name in candidates if folded == here]:
            return exact
        if _ABSOLUTE.match(path):
            # The corpus has moved: the path ends with the file's place in it.
            ends = {name: folded.removeprefix(within) for folded, name in candidates}
            fitting = {
                name: len(end)
                for name, whole in ends.items()
                for end in (without_kind_folders(whole), whole)
                if path.endswith(f"/{end}")
            }
            return [name for name, length in fitting.items() if length == max(fitting.values())]
        # The path leaves out a folder such as `wavs`, or starts at or just above the tree.
        label = fold(self._tree.label)
        return [
            name
            for folded, name in candidates
            if (folded.startswith(within) and folded.endswith(f"/{path}"))
            or ("/" in path and (path == folded or f"/{path}".endswith(f"/{label}/{folded}")))
        ]
