"""Which files to transcribe, what to call them, and where their transcripts go."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from phoasr.core.audio import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from phoasr.core.errors import PhoasrError
from phoasr.transcription.formats import FORMATS


def name_files(paths: Iterable[str | os.PathLike[str]]) -> dict[str, Path]:
    """The files, and those in any folders, each once under a name of its own: its stem, with more if that repeats."""
    files = list({Path(os.path.abspath(file)): file for path in paths for file in _files(Path(path))}.items())  # noqa: PTH100
    if not files:
        raise PhoasrError("Name at least one audio or video file.")
    root = os.path.commonpath([whole.parent for whole, _ in files])
    names = [whole.stem for whole, _ in files]
    for longer in (lambda whole: whole.relative_to(root).with_suffix(""), lambda whole: whole.relative_to(root)):
        # Some file systems ignore case.
        uses = Counter(name.casefold() for name in names)
        names = [
            longer(whole).as_posix() if uses[name.casefold()] > 1 else name
            for name, (whole, _) in zip(names, files, strict=True)
        ]
    return {name: file for name, (_, file) in zip(names, files, strict=True)}


def destinations(files: dict[str, Path], out: Path, format: str, overwrite: bool) -> dict[str, Path]:
    """For each name its file in the folder `out`, or `out` itself if it is a file's name."""
    if out.is_dir() or not (out.is_file() or out.suffix[1:].lower() in FORMATS):
        targets = {name: out / f"{name}.{format}" for name in files}
    elif len(files) == 1:
        targets = dict.fromkeys(files, out)
    else:
        raise PhoasrError(f"{len(files)} transcripts cannot go into the file {out}. Give --out a folder.")
    existing = [target for target in targets.values() if target.exists()]
    inputs = set(_identities([file for file in files.values() if file.exists()]))
    for target, identity in zip(existing, _identities(existing), strict=True):
        if identity in inputs:
            raise PhoasrError(f"{target} is one of the inputs. Give another --out.")
    if existing and not overwrite:
        raise PhoasrError(f"{existing[0]} exists. Give another --out, or --overwrite to replace it.")
    return targets


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    suffixes = AUDIO_SUFFIXES | VIDEO_SUFFIXES
    found = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in suffixes and file.is_file())
    if not found:
        raise PhoasrError(f"The folder {path} holds no audio or video.")
    return found


def _identities(files: Sequence[Path]) -> list[tuple[int, int]]:
    """The same for a file under any name or link."""
    return [(status.st_dev, status.st_ino) for status in map(Path.stat, files)]
