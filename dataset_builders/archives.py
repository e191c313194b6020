"""Tar and zip archives, read without unpacking. Nothing in an archive can lead to a file outside it."""

import gzip
import io
import lzma
import posixpath
import shutil
import stat
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from typing import IO, Any, cast

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.progress import progress
from phoasr.dataset_builders.trees import MAX_PACKED_BYTES, Tree, check_size, is_hidden, is_media

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".rar", ".7z")
MAX_EXPANSION = 100
MAX_MEMBERS = 5_000_000
# Silence and repeated text compress far more than that, so a small archive may.
_ALWAYS_ALLOWED_BYTES = 256 << 20
_BROKEN = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, gzip.BadGzipFile, EOFError)


def open_archive(parent: Tree, name: str) -> "Archive":
    """Tell the kind by the content: VLSP 2020's `.rar` is a tar file."""
    with parent.open(name) as file:
        start = file.read(4)
    if start in (b"Rar!", b"7z\xbc\xaf"):
        raise PhoasrError(f"{name} is a RAR or 7-Zip archive, which phoasr cannot read. Unpack it and give the folder.")
    return Zip(parent, name) if start.startswith(b"PK") or name.lower().endswith(".zip") else Tar(parent, name)


def open_zip(file: IO[bytes], name: str) -> zipfile.ZipFile:
    packed = file.seek(0, io.SEEK_END)
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    _check_expansion(name, packed, sum(member.file_size for member in members), len(members))
    return archive


def tar_members(archive: tarfile.TarFile, name: str, packed: int) -> Iterator[tuple[str, tarfile.TarInfo]]:
    """Files and links with their names, refusing an oversized archive before expanding it."""
    expanded = count = 0
    with reading(name):
        while member := archive.next():
            # The library would keep every header.
            archive.members.clear()  # type: ignore[attr-defined]
            expanded, count = expanded + member.size + tarfile.BLOCKSIZE, count + 1
            _check_expansion(name, packed, expanded, count)
            if (inside := _inside(member.name)) and (member.isfile() or member.islnk() or member.issym()):
                yield inside, member


def _check_expansion(name: str, packed: int, expanded: int, members: int) -> None:
    if expanded > max(packed * MAX_EXPANSION, _ALWAYS_ALLOWED_BYTES) or members > MAX_MEMBERS:
        raise PhoasrError(
            f"{name} expands to over {MAX_EXPANSION} times its size or {MAX_MEMBERS:,} files, which is the limit. "
            "If you trust it, unpack it and give the folder."
        )


def _inside(name: str) -> str:
    """A member's name, kept inside the archive as unpacking tools do."""
    return posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))[1:]


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except _BROKEN as error:
        raise PhoasrError(
            f"{name} is damaged, incomplete or no archive. Download it again, or join its parts if it is split."
        ) from error


class Archive(Tree):
    """Is opened on first use. A single top folder is left out of the names, as if that folder had been given."""

    def __init__(self, parent: Tree, name: str) -> None:
        self._parent, self._name = parent, name
        self.version = parent.stamp(name)

    @abstractmethod
    def _list(self) -> dict[str, int]:
        """Each member's size by its full name."""

    @cached_property
    def _listing(self) -> tuple[str, dict[str, int]]:
        sizes = {name: size for name, size in self._list().items() if not is_hidden(name)}
        tops = {"".join(name.partition("/")[:2]) for name in sizes}
        top = tops.pop() if len(tops) == 1 and min(tops).endswith("/") else ""
        return top, {name.removeprefix(top): size for name, size in sizes.items()}

    @property
    def sizes(self) -> dict[str, int]:
        return self._listing[1]

    @property
    def label(self) -> str:  # type: ignore[override]
        return self._listing[0].removesuffix("/") or posixpath.basename(self._name).partition(".")[0]

    def _member(self, name: str) -> str:
        return self._listing[0] + name

    def _kept(self, file: IO[bytes]) -> IO[bytes]:
        """The file, to be closed when this archive is no longer used."""
        weakref.finalize(self, file.close)
        return file


class Zip(Archive):
    def _list(self) -> dict[str, int]:
        with reading(self._name):
            self._archive = open_zip(self._kept(self._parent.open(self._name)), self._name)
        files = [info for info in self._archive.infolist() if not info.is_dir() and not _is_link(info)]
        self._members = {_inside(_zip_name(info)): info for info in files}
        return {name: info.file_size for name, info in self._members.items()}

    def open(self, name: str) -> IO[bytes]:
        member = self._member(name)
        try:
            return self._archive.open(self._members[member])
        except (RuntimeError, zipfile.BadZipFile) as error:
            raise PhoasrError(
                f"{self._name} is damaged, has a password or is packed unusually. Unpack it and give the folder."
            ) from error

    def read(self, name: str) -> bytes:
        try:
            return super().read(name)
        except _BROKEN as error:
            raise BadRow(f"damaged in the archive ({name})") from error


def _is_link(info: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(info.external_attr >> 16)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    if not info.flag_bits & 0x800:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


class Tar(Archive):
    """A compressed tar can only be read forwards. So listing sets the text files aside, and audio is read in order."""

    is_sequential = True

    def _list(self) -> dict[str, int]:
        with reading(self._name):
            self._archive = tarfile.open(fileobj=self._kept(self._parent.open(self._name)))  # noqa: SIM115
        self._aside = self._kept(tempfile.TemporaryFile())  # noqa: SIM115
        # Each member's stream, offset and size.
        self._places: dict[str, tuple[IO[bytes], int, int]] = {}
        links = {}
        members = tar_members(self._archive, self._name, self._parent.size(self._name))
        for name, member in progress(members, f"listing {posixpath.basename(self._name)}", unit="files"):
            if member.isfile():
                self._places[name] = self._place(name, member)
            else:
                folder = posixpath.dirname(name) if member.issym() else ""
                links[name] = posixpath.normpath(posixpath.join(folder, member.linkname))
        self._places |= {name: self._places[target] for name, target in links.items() if target in self._places}
        return {name: size for name, (_, _, size) in self._places.items()}

    def _place(self, name: str, member: tarfile.TarInfo) -> tuple[IO[bytes], int, int]:
        if member.size > MAX_PACKED_BYTES or (is_media(name) and not member.issparse()):
            return cast(IO[bytes], self._archive.fileobj), member.offset_data, member.size
        offset = self._aside.tell()
        with reading(self._name):
            shutil.copyfileobj(cast(IO[bytes], self._archive.extractfile(member)), self._aside)
        return self._aside, offset, member.size

    def open(self, name: str) -> IO[bytes]:
        check_size(name, self.sizes[name], MAX_PACKED_BYTES)
        stream, offset, size = self._places[self._member(name)]
        stream.seek(offset)
        return io.BytesIO(stream.read(size))

    def position(self, name: str) -> tuple[Any, ...]:
        return (self._places[self._member(name)][1],)


class Unpacked(Tree):
    """A tree as it would be with its archives unpacked where they lie."""

    def __init__(self, parent: Tree, archives: list[str]) -> None:
        self._parent, self.label = parent, parent.label
        self.version = " ".join(map(parent.stamp, parent.names))
        # Each file's archive, by name and as a tree, and its name there.
        self._places = {name: (name, parent, name) for name in parent.names if name not in archives}
        for name in archives:
            archive = open_archive(parent, name)
            folder = posixpath.join(posixpath.dirname(name), archive.label)
            self._places |= {f"{folder}/{member}": (name, archive, member) for member in archive.names}
        self.is_sequential = any(tree.is_sequential for _, tree, _ in self._places.values())

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {name: tree.size(member) for name, (_, tree, member) in self._places.items()}

    def open(self, name: str) -> IO[bytes]:
        _, tree, member = self._places[name]
        return tree.open(member)

    def read(self, name: str) -> bytes:
        _, tree, member = self._places[name]
        return tree.read(member)

    def is_outside(self, name: str) -> bool:
        return name in self._places and self._parent.is_outside(self._places[name][0])

    def position(self, name: str) -> tuple[Any, ...]:
        archive, tree, member = self._places[name]
        return archive, *tree.position(member)

    def explaining(self) -> AbstractContextManager[None]:
        return self._parent.explaining()
