"""What a user can say about a source."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from phoasr.core.rows import COLUMNS

# The row's columns that a source may give, and the part of a file that a row stands for.
READABLE_COLUMNS = (*COLUMNS, "start", "end")


class SourceOptions(BaseModel):
    """The keywords of `open_source`, and a recipe's keys under `sources.NAME`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    name: str | None = None
    # For rows whose source does not say.
    language: str = "vi"
    # Read only the first rows, and download no more than they need.
    limit: int | None = Field(None, ge=1)
    # Read only this one of the source's own splits.
    split: Literal["train", "validation", "test"] | None = None
    # A Hub licence id, for rows that state none themselves.
    license: str | None = None
    # The same, but only where neither the corpus nor its card has one.
    default_license: str | None = None
    local_only: bool = False
    # Our column's name to the source's name or number for it; null where the source has no such column.
    columns: dict[str, str | None] = {}
    # Of text files that are not Unicode, such as `cp1258`.
    encoding: str | None = None
    # Let files outside the manifest's folder be published.
    allow_outside: bool = False
    # A local folder or archive that holds the named corpus.
    path: Path | None = None
    # Of a Hub dataset or a build.
    revision: str | None = None
    config: str | None = None

    @field_validator("columns")
    @classmethod
    def _known_columns(cls, columns: dict[str, str | None]) -> dict[str, str | None]:
        if unknown := sorted(set(columns) - set(READABLE_COLUMNS)):
            raise ValueError(f"{', '.join(unknown)} is not one of {', '.join(READABLE_COLUMNS)}")
        return columns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "text".encode(encoding or "utf-8")
        except LookupError as error:
            raise ValueError(str(error)) from error
        return encoding

    def flag(self, setting: str) -> str:
        """How to give this source a setting on the command line."""
        return f"--set sources.{self.name or 'NAME'}.{setting}"
