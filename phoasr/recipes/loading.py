"""Finds a recipe, follows `extends` and lays overrides on top."""

from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_text
from phoasr.recipes.recipe import Recipe, Settings, merged, unknown_name

DEFAULT_RECIPE = "vietnamese"
_FOLDER = Path(__file__).parent


def recipe_names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.yaml"))


def load_recipe(recipe: str | Path = DEFAULT_RECIPE, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe or a file. `overrides` has dotted keys, such as `verify.max_wer`."""
    layers = [_nested(key, value) for key, value in (overrides or {}).items()]
    return Recipe(Path(recipe).stem, _read(str(recipe), Path(), ()), reduce(merged, layers, {}))


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` strings as overrides. A value is read as it would be in a recipe."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise PhoasrError(f"--set takes STEP.KEY=VALUE, such as verify.enabled=false, not {assignment}.")
        overrides[key.strip()] = _parse(value, f"The value of {key}")
    return overrides


def _read(name: str, folder: Path, followed: tuple[Path, ...]) -> Settings:
    file = _FOLDER / f"{name}.yaml" if name in recipe_names() else (folder / Path(name).expanduser()).resolve()
    if not file.is_file():
        raise unknown_name("recipe or recipe file", name, recipe_names())
    if file in followed:
        raise PhoasrError(f"The recipe {name} extends itself.")
    settings = _parse(read_text(file), f"The recipe {name}")
    if not isinstance(settings, dict):
        raise PhoasrError(f"The recipe {name} is empty, or is not YAML with a step's name as each key.")
    sources = settings.get("sources")
    for source in sources.values() if isinstance(sources, dict) else ():
        if isinstance(source, dict) and source.get("path"):
            source["path"] = str(file.parent / Path(str(source["path"])).expanduser())
    parent = settings.pop("extends", None)
    return merged(_read(str(parent), file.parent, (*followed, file)) if parent else {}, settings)


def _parse(text: str, what: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise PhoasrError(f"{what} is not valid YAML: {' '.join(str(error).split())}") from error


def _nested(key: str, value: Any) -> Settings:
    return reduce(lambda inner, part: {part: inner}, reversed(key.split(".")), value)
