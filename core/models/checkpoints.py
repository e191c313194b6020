"""Turns a model's name into a commit and a local folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from phoasr.core.errors import PhoasrError

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.codes", "*.jinja", "config.yaml", "global_cmvn"]


@cache
def model_folder(model: str) -> Path:
    """The files of a folder, `org/name` or `org/name@revision`, downloaded if need be."""
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser()
    from huggingface_hub import snapshot_download

    repository, _, revision = model.partition("@")
    with downloading(model):
        for weights in ("model*.safetensors", "pytorch_model*.bin", "pytorch_model.pt"):
            patterns: dict[str, Any] = {"allow_patterns": [*_SMALL_FILES, weights], "ignore_patterns": ["*.fp32*"]}
            folder = Path(snapshot_download(repository, revision=revision or None, tqdm_class=_LateBar, **patterns))
            if any(folder.glob(weights)):
                return folder
    raise ModelUnavailable(model, "it holds no PyTorch weights")


def model_file(repository: str, path: str) -> Path:
    """One file of a repository that holds many models."""
    from huggingface_hub import hf_hub_download

    with downloading(f"{repository}/{path}"):
        return Path(hf_hub_download(repository, path, tqdm_class=_LateBar))


@contextmanager
def downloading(model: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client raises its own, the HTTP library's and the system's errors
        raise ModelUnavailable(model, str(error).strip().partition("\n")[0]) from error


def model_commit(model: str) -> str:
    """A Hub model's commit, or for a folder a digest of its files' names, sizes and times."""
    folder = model_folder(model)
    if folder != Path(model).expanduser():
        return folder.name
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()]
    return "local-" + hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:16]


class ModelUnavailable(PhoasrError):
    """A model is neither a folder nor a download."""

    def __str__(self) -> str:
        model, cause = self.args
        return (
            f"The model {model} is not a folder and could not be downloaded: {cause.rstrip('.')}. "
            "Check its name and the network, and run `hf auth login` if it is private or gated."
        )


class _LateBar(tqdm):
    """Shows only for real downloads, not for a look at the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options.update(delay=2, leave=False)
        super().__init__(*arguments, **options)

    def refresh(self, *arguments: Any, **options: Any) -> None:
        if not self.disable and self.format_dict["elapsed"] > self.delay:
            super().refresh(*arguments, **options)
