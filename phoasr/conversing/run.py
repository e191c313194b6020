"""What the stages of one run share, and the builds through which they check clips."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from phoasr import runner
from phoasr.core.build_record import BuildRecord
from phoasr.core.rows import Row
from phoasr.dataset_builders.conversations.folder import REJECT_COLUMNS, Folder
from phoasr.recipes import Recipe
from phoasr.runner.planning import read_recipe

SPOKEN_BUILD = "spoken"

_LEAN_BUILD = {
    "transcribe.enabled": False,
    "punctuate.enabled": False,
    "split.enabled": False,
    "build.raw": False,
    "build.extended": "none",
}


@dataclass(frozen=True)
class Run:
    """`options` are the user's, as `build` takes them."""

    folder: Folder
    recipe: Recipe
    seed: int
    options: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        out: str | Path,
        recipe: str | Path,
        language: str | None,
        seed: int,
        settings: Mapping[str, Any],
        limit: int | None,
    ) -> Self:
        chosen = read_recipe(recipe, settings, language, limit)
        chosen.check(())
        options = {"recipe": recipe, "language": language, "settings": settings, "limit": limit}
        return cls(Folder(out), chosen, seed, options)

    @property
    def script_language(self) -> str:
        return self.options["language"] or self.recipe.write.language or self.recipe.settings.get("language", "vi")

    def build(self, source: str | Path, name: str, settings: Mapping[str, Any], whole: bool = False) -> Path:
        """Take clips through the recipe's steps, into a build among the folder's own files. `whole` lifts --limit."""
        out = self.folder.work / name
        chosen = {**_LEAN_BUILD, **settings, **self.options["settings"]} | ({"source.limit": None} if whole else {})
        runner.build(source, out, **{**self.options, "settings": chosen})
        return out


def rejects_of(build: Path) -> list[Row]:
    from pyarrow import parquet

    files = (file for files in BuildRecord.read(build).configs().get("rejects", {}).values() for file in files)
    return [row for file in files for row in parquet.ParquetFile(build / file.path).read(REJECT_COLUMNS).to_pylist()]


def kept_any(build: Path) -> bool:
    record = BuildRecord.read(build)
    return record.refined in record.configs()
