"""A Hub dataset's files at one commit."""

from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import IO

from huggingface_hub import HfApi, HfFileSystem, RepoFile, get_hf_file_metadata, hf_hub_download, hf_hub_url

from phoasr.core.hub import dataset_commit, hub_errors
from phoasr.dataset_builders.trees import Tree

_BLOCK_BYTES = 1 << 20


class Repository(Tree):
    """Files go to the Hub's cache one by one, as they are opened. With `in_parts`, only what is read is fetched."""

    is_remote = True

    def __init__(self, repo: str, revision: str | None, in_parts: bool) -> None:
        self.repo, self.label, self._in_parts = repo, repo.partition("/")[2], in_parts
        self.version = dataset_commit(repo, revision)

    @cached_property
    def sizes(self) -> dict[str, int]:
        with self.explaining():
            entries = HfApi().list_repo_tree(self.repo, repo_type="dataset", revision=self.version, recursive=True)
            return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}

    def check_access(self) -> None:
        """A gated dataset lists its files to anyone, and refuses only their content."""
        largest = max(self.sizes, key=self.sizes.__getitem__, default=None)
        if largest:
            with self.explaining():
                get_hf_file_metadata(hf_hub_url(self.repo, largest, repo_type="dataset", revision=self.version))

    def open(self, name: str) -> IO[bytes]:
        if self._in_parts and name.endswith((".parquet", ".zip")):
            return self.peek(name)
        with self.explaining():
            return Path(hf_hub_download(self.repo, name, repo_type="dataset", revision=self.version)).open("rb")

    def peek(self, name: str) -> IO[bytes]:
        with self.explaining():
            path = f"datasets/{self.repo}@{self.version}/{name}"
            return HfFileSystem().open(path, block_size=_BLOCK_BYTES, size=self.sizes[name])

    def explaining(self) -> AbstractContextManager[None]:
        return hub_errors(self.repo, self.version)
