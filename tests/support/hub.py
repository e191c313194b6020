"""A small Hub on loopback, for datasets and models, that the real clients can push to and load from.

The `hub` fixture points this process and its children at one. Models that are already in the local cache stay
usable through `model_folder`, so fetch a base model before the fixture starts.
"""

import os
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.hub_server import TOKEN, Fault, HubServer, Repo


class Hub(HubServer):
    """The server, with what a test needs to fill it, break it and look inside."""

    def seed(self, name, files, *, repo_type="dataset", tag=None, private=False, gated=False):
        """Commit a folder, or {path: bytes}, as the whole content of a repository. Returns the commit."""
        if not isinstance(files, dict):
            found = [file for file in Path(files).rglob("*") if file.is_file()]
            files = {file.relative_to(files).as_posix(): file.read_bytes() for file in found}
        repo = self.repos.setdefault((repo_type, name), Repo(name))
        repo.private, repo.gated = private, gated
        commit = repo.commit({path: self.store(content) for path, content in files.items()})
        if tag:
            repo.tags[tag] = commit
        return commit

    def repo(self, name, repo_type="dataset"):
        """A repository, with its `private`, `tags`, `branches` and `commits`."""
        return self.repos[repo_type, name]

    def files(self, name, revision="main", repo_type="dataset"):
        """{path: bytes} at a revision."""
        repo = self.repo(name, repo_type)
        return {path: blob.file.read_bytes() for path, blob in repo.commits[repo.resolve(revision)].items()}

    def fail(self, pattern, how, *, times=1, after=0):
        """Spoil the requests whose `METHOD /path` matches, once `after` of them have passed.

        `how` is an HTTP status, "cut" (closed half-way through the request) or "lost" (done, but never answered).
        """
        self.faults.append(Fault(pattern, how, times, after))

    def requests(self, pattern=""):
        """The requests so far whose `METHOD /path` matches, each with `status` and bytes `received` and `sent`."""
        return [request for request in self.log if request.matches(pattern)]

    @property
    def environment(self):
        """The variables that send a new process here, with caches of its own."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(self.folder / "home"),
            "HF_HUB_CACHE": str(self.folder / "home" / "hub"),
            "HF_DATASETS_CACHE": str(self.folder / "home" / "datasets"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "NO_PROXY": "127.0.0.1," + os.environ.get("NO_PROXY", ""),
        }


@contextmanager
def running_hub(folder):
    """Serve a Hub from `folder`, as the endpoint of this process and its children."""
    with Hub(folder) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        _redirect_clients(server, patch)
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def hub(tmp_path_factory):
    with running_hub(tmp_path_factory.mktemp("hub")) as server:
        yield server


def _redirect_clients(server, patch):
    # Both libraries read the environment once, at import, so their copies are replaced as well.
    from datasets import config
    from huggingface_hub import HfFileSystem, constants, hf_api

    environment = server.environment
    cache = Path(environment["HF_HUB_CACHE"])
    cache.mkdir(parents=True)
    for model in Path(constants.HF_HUB_CACHE).glob("models--*"):
        (cache / model.name).symlink_to(model)
    for name, value in environment.items():
        patch.setenv(name, value)
    patch.setattr(constants, "ENDPOINT", server.url)
    patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}")
    patch.setattr(constants, "HF_HUB_CACHE", str(cache))
    patch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    patch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    patch.setattr(hf_api.api, "endpoint", server.url)
    patch.setattr(config, "HF_ENDPOINT", server.url)
    patch.setattr(config, "HUB_DATASETS_URL", server.url + "/datasets/{repo_id}/resolve/{revision}/{path}")
    patch.setattr(config, "HF_DATASETS_CACHE", Path(environment["HF_DATASETS_CACHE"]))
    patch.setattr(config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    patch.setattr(config, "USE_PARQUET_EXPORT", False)
    HfFileSystem.clear_instance_cache()
