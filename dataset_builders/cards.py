"""What a dataset's README says of it: the licence, and which Parquet files are which config and split."""

import fnmatch
import re
from typing import Any

import yaml

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.licenses import strictest
from phoasr.dataset_builders import spellings
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import file_split
from phoasr.dataset_builders.trees import Tree


def read_card(tree: Tree) -> dict[str, Any]:
    """The YAML at the top of README.md, or nothing where the README is no card."""
    try:
        found = tree.find("README.md") and re.match(r"\s*---\n(.*?)\n---", tree.text("README.md"), re.DOTALL)
        card = yaml.safe_load(found[1]) if found else None
    except (BadRow, yaml.YAMLError, RecursionError):
        return {}
    return card if isinstance(card, dict) else {}


def card_license(card: dict[str, Any]) -> str | None:
    return strictest(license for license in _listed(card.get("license")) if isinstance(license, str))


def card_shards(card: dict[str, Any], shards: list[str], options: SourceOptions) -> dict[str, str | None]:
    """The shards of the chosen config with their splits. Without configs, all of them, split as they are named."""
    configs = {
        str(config.get("config_name")): config
        for config in _listed(card.get("configs"))
        if isinstance(config, dict) and ("data_files" in config or "data_dir" in config)
    }
    if not configs:
        if options.config and not (shards := [name for name in shards if options.config in name.split("/")]):
            raise PhoasrError(f"{options.name} has no config {options.config}. Leave out {options.flag('config')}.")
        in_language = [name for name in shards if options.language in map(spellings.language, name.split("/")[:-1])]
        return {name: file_split(name) for name in in_language or shards}
    config = configs[_choose(configs, options)]
    folder = f"{config['data_dir']}/" if config.get("data_dir") else ""
    chosen = {}
    for files in _listed(config.get("data_files", "*")):
        split, patterns = (files.get("split"), files.get("path")) if isinstance(files, dict) else (None, files)
        for pattern in _listed(patterns):
            for name in fnmatch.filter(shards, folder + str(pattern).replace("**/", "*")):
                chosen[name] = spellings.split(str(split)) if split else file_split(name)
    return chosen


def _choose(configs: dict[str, dict[str, Any]], options: SourceOptions) -> str:
    if options.config:
        fitting = [name for name in configs if name == options.config]
    else:
        # A corpus in many languages often makes English its default.
        fitting = [name for name in configs if spellings.language(name) == options.language]
        fitting = fitting or [name for name, config in configs.items() if config.get("default") or name == "default"]
        fitting = fitting or list(configs)
    if len(fitting) != 1:
        raise PhoasrError(
            f"{options.name} has the configs {', '.join(configs)}. Choose one with {options.flag('config=NAME')}."
        )
    return fitting[0]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
