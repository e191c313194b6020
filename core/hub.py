"""Versions on the Hub: uploads that resume and end in a tag, and revisions resolved to commits."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, errors
from huggingface_hub.utils import httpx, parse_ratelimit_headers
from huggingface_hub.utils.sha import git_hash

from phoasr.core.errors import PhoasrError
from phoasr.core.progress import note, progress

CARD = "README.md"
# The Hub advises fewer than 100 files in a commit.
COMMIT_FILES = 90
_WAITS = (1, 2, 4, 8, 16, 32)

# Each file's path in the repository, and its place on disk or its bytes.
Contents = Mapping[str, Path | bytes]
Item = TypeVar("Item")


def dataset_commit(repo: str, revision: str | None = None) -> str:
    """The commit that a dataset's tag or branch names. Offline, the one that it named when last asked."""
    with hub_errors(repo, revision):
        return HfApi().resolve_revision(repo, repo_type="dataset", revision=revision).resolved


def check_upload(repo: str, *, repo_type: str, tag: str | None, public: bool = False) -> None:
    """Raise now what `upload` would raise about the name, the tag and the visibility, before long work."""
    with hub_errors(repo):
        destination = _Destination(repo, repo_type, tag, public)
        if destination.check():
            raise destination.tag_taken()


def upload(
    folder: Path,
    repo: str,
    *,
    repo_type: str,
    tag: str | None,
    public: bool = False,
    files: Iterable[str] | Contents | None = None,
    replaces: Sequence[str] = ("[!.]*",),
) -> str:
    """Upload a version to the main branch, then tag it. Returns the commit.

    `files` are paths within `folder` (by default all that are not hidden), or the contents by path. Older files that
    match a pattern of `replaces` are removed. Running it again sends only what the Hub lacks.
    """
    contents = _contents(Path(folder), files)
    with hub_errors(repo, resume=True):
        destination = _Destination(repo, repo_type, tag, public)
        if tagged := destination.check():
            if not destination.holds(tagged, contents, replaces):
                raise destination.tag_taken()
            note(f"{repo} already has these files as {tag}.")
            return tagged
        destination.create()
        commit = destination.commit(destination.send(contents), destination.stale("main", contents, replaces))
        destination.seal(commit)
        return commit


class _Destination:
    """A repository and the version that is to go there."""

    def __init__(self, repo: str, repo_type: str, tag: str | None, public: bool) -> None:
        if repo.count("/") != 1:
            raise PhoasrError(f"{repo!r} is not a repository's full name. Write it as ORG/NAME or USER/NAME.")
        if tag is not None and not re.fullmatch(r"(?!main$)\w+([.+-]\w+)*", tag, re.ASCII):
            raise PhoasrError(f"{tag!r} cannot be a tag. Use letters, digits, dots and dashes, such as v1.0.")
        self.api, self.repo, self.tag, self.public = HfApi(), repo, tag, public
        self.place: dict[str, Any] = {"repo_id": repo, "repo_type": repo_type}

    def check(self) -> str | None:
        """Refuse a public repository unless that was asked for. Returns the commit that has the tag already."""
        try:
            private = _retry(partial(self.api.repo_info, **self.place)).private
        except errors.RepositoryNotFoundError as error:
            if error.response.status_code == 401:
                raise
            return None
        if not private and not self.public:
            raise PhoasrError(
                f"{self.repo} is public, so anyone could read this upload. "
                "Add --public if that is meant, or name a private or new repository."
            )
        if private and self.public:
            note(f"{self.repo} stays private: opening it would publish its history too. Do that in its settings.")
        return self._tagged()

    def tag_taken(self) -> PhoasrError:
        return PhoasrError(f"{self.repo} already has the tag {self.tag}, and a tag never moves. Choose a new one.")

    def holds(self, commit: str, contents: Contents, replaces: Sequence[str]) -> bool:
        """Whether a commit is this very version, as when only the last reply of a push was lost."""
        remote = self._files(commit)
        return not self.stale(commit, contents, replaces) and all(
            path in remote and _same(CommitOperationAdd(path, content), remote[path])
            for path, content in contents.items()
        )

    def create(self) -> None:
        _retry(partial(self.api.create_repo, **self.place, private=not self.public, exist_ok=True))

    def send(self, contents: Contents) -> list[CommitOperationAdd]:
        """Transfer the large files without committing them, so that main stays whole while that lasts."""
        additions = [CommitOperationAdd(path, content) for path, content in contents.items()]
        with progress(None, "uploading", total=len(additions), unit="files") as bar:
            for batch in _batches(additions):
                _retry(partial(self.api.preupload_lfs_files, **self.place, additions=batch, free_memory=False))
                bar.update(len(batch))
        return additions

    def commit(self, additions: list[CommitOperationAdd], stale: list[str]) -> str:
        operations: list[CommitOperation] = [*additions, *map(CommitOperationDelete, stale)]
        # The card comes last, so that it never describes files that have not arrived.
        operations.sort(key=lambda operation: operation.path_in_repo == CARD)
        return [_retry(partial(self._commit, batch)) for batch in _batches(operations)][-1]

    def stale(self, commit: str, contents: Contents, replaces: Sequence[str]) -> list[str]:
        older = self._files(commit).keys() - contents.keys()
        return sorted(path for path in older if any(fnmatch(path, pattern) for pattern in replaces))

    def seal(self, commit: str) -> None:
        if self.tag is None:
            return
        _retry(partial(self.api.create_tag, **self.place, tag=self.tag, revision=commit, exist_ok=True))
        if self._tagged() != commit:
            raise self.tag_taken()

    def _commit(self, operations: list[CommitOperation]) -> str:
        commit = partial(self.api.create_commit, **self.place, commit_message=f"Upload {self.tag or 'a new version'}")
        try:
            return commit(operations=operations).oid
        except errors.EntryNotFoundError:
            # An earlier try landed although its reply was lost, so there is nothing left for it to delete.
            return commit(operations=[each for each in operations if isinstance(each, CommitOperationAdd)]).oid

    def _tagged(self) -> str | None:
        # The list of refs gives an annotated tag's own hash, so the commit is asked for instead.
        try:
            return self.tag and _retry(partial(self.api.repo_info, **self.place, revision=self.tag)).sha
        except errors.RevisionNotFoundError:
            return None

    def _files(self, commit: str) -> dict[str, RepoFile]:
        entries = _retry(lambda: list(self.api.list_repo_tree(**self.place, revision=commit, recursive=True)))
        return {entry.path: entry for entry in entries if isinstance(entry, RepoFile)}


@contextmanager
def hub_errors(repo: str, revision: str | None = None, *, resume: bool = False) -> Iterator[None]:
    """Turn the client's errors about `repo` into ones that name the cause and the fix."""
    try:
        yield
    except errors.GatedRepoError as error:
        page = f"{HfApi().endpoint}/datasets/{repo}"
        raise PhoasrError(f"{repo} is gated. Ask for access at {page}, then run `hf auth login`.") from error
    except errors.RevisionNotFoundError as error:
        raise PhoasrError(f"{repo} has no tag, branch or commit {revision}. Check the revision.") from error
    except errors.RepositoryNotFoundError as error:
        raise PhoasrError(
            f"The Hub shows you no repository {repo}. Check the name, and run `hf auth login` "
            "to read a private one or to upload."
        ) from error
    except errors.HFValidationError as error:
        raise PhoasrError(f"{repo} is not a repository's name: {error}") from error
    except Exception as error:
        if isinstance(error, PhoasrError) or (cause := _hub_failure(error)) is None:
            raise
        summary = " ".join(str(cause).split()).rstrip(".")
        if _status(cause) in (401, 403):
            fix = "Run `hf auth login` with a token that has the rights."
        else:
            fix = "Nothing was tagged; run the same command to go on." if resume else "Check the network."
        raise PhoasrError(f"The Hub did not serve {repo}: {summary}. {fix}") from error


def _batches(items: list[Item]) -> list[list[Item]]:
    return [items[start : start + COMMIT_FILES] for start in range(0, len(items), COMMIT_FILES)]


def _retry(call: Callable[[], Item]) -> Item:
    """Wait out rate limits, server errors and cut connections. The client does that only for a file's transfer."""
    for wait in _WAITS:
        try:
            return call()
        except Exception as error:
            cause = _hub_failure(error)
            if cause is None or isinstance(cause, errors.OfflineModeIsEnabled):
                raise
            if (status := _status(cause)) and status < 500 and status not in (408, 429):
                raise
            seconds = max(wait, _asked_wait(cause))
            note(f"The Hub is not answering ({status or type(cause).__name__}); trying again in {seconds} s.")
            time.sleep(seconds)
    return call()


def _hub_failure(error: BaseException | None) -> BaseException | None:
    """The failed request behind an error. Checking a card, the client parses even an error page as JSON."""
    while error and not isinstance(error, httpx.HTTPError | ConnectionError | TimeoutError | json.JSONDecodeError):
        error = error.__cause__
    return error


def _status(error: BaseException) -> int | None:
    return error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None


def _asked_wait(error: BaseException) -> int:
    if not isinstance(error, errors.HfHubHTTPError):
        return 0
    limit = parse_ratelimit_headers(error.response.headers)
    if limit and not limit.remaining:
        return limit.reset_in_seconds + 1
    seconds = error.response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdigit() else 0


def _contents(folder: Path, files: Iterable[str] | Contents | None) -> Contents:
    if files is None:
        found = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
        files = [path for path in found if "/." not in f"/{path}"]
    contents = files if isinstance(files, Mapping) else {path: folder / path for path in files}
    if not contents:
        raise PhoasrError(f"{folder} has no files to upload.")
    return contents


def _same(local: CommitOperationAdd, remote: RepoFile) -> bool:
    if local.upload_info.size != remote.size:
        return False
    if remote.lfs:
        return local.upload_info.sha256.hex() == remote.lfs.sha256
    with local.as_file() as file:
        return git_hash(file.read()) == remote.blob_id
