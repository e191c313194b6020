"""Opens a build's folder or a Hub dataset at one known version."""

import glob
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phoasr.core.errors import PhoasrError


@dataclass(frozen=True)
class OpenedDataset:
    """`splits` are `Dataset`s, or `IterableDataset`s when streaming, whose audio is undecoded {bytes, path}.

    `commit` is the Hub's, or for a folder `local-` and a digest of its card. `licenses` are those that the card names.
    """

    splits: dict[str, Any]
    config: str
    commit: str
    licenses: list[str]


def open_dataset(
    name: str | Path, *, config: str | None = None, revision: str | None = None, streaming: bool = False
) -> OpenedDataset:
    """Open a build's folder, `org/name` or `org/name@revision`. No other revision is ever served from a cache."""
    from huggingface_hub import hf_hub_download, snapshot_download

    from phoasr.core.hub import CARD, dataset_commit, hub_errors

    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / CARD).is_file():
            raise PhoasrError(f"{folder} is not a finished build: it has no {CARD}. Run `phoasr build` on it first.")
        card = _Card(str(name), folder / CARD, config)
        commit = "local-" + hashlib.sha256((folder / CARD).read_bytes()).hexdigest()[:16]
        return card.open(str(folder.absolute()), commit, streaming)
    repo, _, suffix = str(name).partition("@")
    if repo.count("/") != 1 or repo.startswith(("/", ".", "~")):
        raise PhoasrError(f"{name} is neither a folder nor a dataset's name on the Hub (ORG/NAME).")
    commit = dataset_commit(repo, revision or suffix or None)
    with hub_errors(repo, commit):
        card = _Card(repo, Path(hf_hub_download(repo, CARD, repo_type="dataset", revision=commit)), config)
        # Given the name, `load_dataset` would answer any failure with whichever version it cached last.
        if streaming:
            return card.open(f"hf://datasets/{repo}@{commit}", commit, streaming)
        patterns = [pattern for patterns in card.data_files.values() for pattern in patterns]
        snapshot = snapshot_download(repo, repo_type="dataset", revision=commit, allow_patterns=patterns)
        return card.open(snapshot, commit, streaming)


class _Card:
    """What a dataset's card says of one config."""

    def __init__(self, name: str, file: Path, config: str | None) -> None:
        from datasets.data_files import sanitize_patterns
        from huggingface_hub import metadata_load

        metadata = metadata_load(file) or {}
        configs = {entry["config_name"]: entry for entry in metadata.get("configs", []) if "data_files" in entry}
        if not configs:
            raise PhoasrError(f"The card of {name} lists no data files. Make a dataset of it with `phoasr build`.")
        defaults = [key for key, entry in configs.items() if entry.get("default") or key == "default"]
        self.config = config or next(iter(defaults or configs))
        if self.config not in configs:
            raise PhoasrError(f"{name} has no config {self.config}. Choose from: {', '.join(configs)}.")
        self.data_files: dict[str, list[str]] = sanitize_patterns(configs[self.config]["data_files"])
        licenses = metadata.get("license") or []
        self.licenses = [licenses] if isinstance(licenses, str) else licenses

    def open(self, root: str, commit: str, streaming: bool) -> OpenedDataset:
        from datasets import Audio, load_dataset

        files = {split: [f"{glob.escape(root)}/{path}" for path in paths] for split, paths in self.data_files.items()}
        splits = load_dataset("parquet", data_files=files, streaming=streaming)
        for split, rows in splits.items():
            if isinstance(rows.features.get("audio"), Audio):
                splits[split] = rows.cast_column("audio", Audio(decode=False))
        return OpenedDataset(dict(splits), self.config, commit, self.licenses)
