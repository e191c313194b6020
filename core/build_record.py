"""The record of a finished build: what went in, what each step kept, and which file belongs to which config."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from phoasr.core.errors import PhoasrError

FORMAT_VERSION = 1
RECORD_FILE = "build.json"
# What a build keeps for itself. It is never published.
CACHE_FOLDER = ".phoasr"


class Tally(BaseModel):
    rows: int = 0
    hours: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(rows=self.rows + other.rows, hours=self.hours + other.hours)


class StepRecord(BaseModel):
    """One step on one source. The step `source` stands for reading, and `corrections` for a reader's decisions."""

    name: str
    kept: Tally
    # By kind of reason, as `rows.reason_kind` gives it.
    rejected: dict[str, Tally] = {}
    settings: dict[str, Any] = {}
    # Left out for `balance` and `split`, whose fits list speakers and rows.
    fitted: dict[str, Any] | None = None
    notes: list[str] = []


class SourceRecord(BaseModel):
    name: str
    license: str | None = None
    credit: str | None = None
    url: str | None = None
    local_only: bool = False
    # Rows whose audio lay outside their manifest's folder.
    outside_rows: int = 0
    languages: list[str] = []
    # All rows, counted after `segment`: the last step's kept rows and the rejects add up to this.
    read: Tally
    steps: list[StepRecord]


class DataFile(BaseModel):
    """A Parquet file. The files of one folder have the same source and `splits`, so `FOLDER/*.parquet` names them."""

    path: str
    source: str
    # For each config that has this file, its split there.
    splits: dict[str, str]
    rows: int
    hours: float
    bytes: int
    # The distinct values of its `license` column.
    licenses: list[str | None] = []
    # Hours by region, for the rows that have one.
    regions: dict[str, float] = {}


class Published(BaseModel):
    """The hours that a paper reports for a recipe, by source or region and then by the paper's column."""

    title: str
    sources: dict[str, dict[str, float]] = {}
    regions: dict[str, dict[str, float]] = {}


class BuildRecord(BaseModel):
    """Holds no local path and no time, so it can be published and an unchanged build has an unchanged record."""

    format_version: int = FORMAT_VERSION
    phoasr_version: str
    recipe_name: str
    # The recipe as it ran, overrides included.
    recipe: dict[str, Any]
    # The configs that `refined` and `extended` are called in this build. The first is the default.
    refined: str = "refined"
    extended: str = "extended"
    # Each model's commit.
    models: dict[str, str] = {}
    published: Published | None = None
    sources: list[SourceRecord]
    files: list[DataFile]

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        file = Path(folder) / RECORD_FILE
        if not file.is_file():
            raise PhoasrError(f"{folder} is not a finished build: it has no {RECORD_FILE}. Run `phoasr build` first.")
        try:
            record = cls.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise PhoasrError(f"{file} is not a record that this phoasr can read. Build again, or upgrade.") from error
        check_format(record.format_version, folder)
        return record

    def configs(self) -> dict[str, dict[str, list[DataFile]]]:
        """The files of each split of each config, the default config first. Empty ones are left out."""
        usual = (self.refined, self.extended, "timestamped", "cleaned", "raw", "rejects")
        configs: dict[str, dict[str, list[DataFile]]] = {name: {} for name in usual}
        for file in self.files:
            for config, split in file.splits.items():
                configs.setdefault(config, {}).setdefault(split, []).append(file)
        return {name: splits for name, splits in configs.items() if splits}

    def without(self, sources: set[str]) -> Self:
        """The record of the same build with some sources left out."""
        kept = [source for source in self.sources if source.name not in sources]
        files = [file for file in self.files if file.source not in sources]
        own = {name: value for name, value in self.recipe.get("sources", {}).items() if name not in sources}
        return self.model_copy(update={"sources": kept, "files": files, "recipe": self.recipe | {"sources": own}})


def check_format(version: int, folder: str | Path) -> None:
    if version != FORMAT_VERSION:
        raise PhoasrError(
            f"{folder} is a build of format {version}, and this phoasr knows format {FORMAT_VERSION}. "
            "Use the phoasr that made it, or build into a new folder."
        )
