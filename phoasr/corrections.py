"""The file of a reader's decisions, which the report saves and `phoasr build --corrections` applies."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_text
from phoasr.core.rows import Row

# Where a build keeps the corrections in force, within its cache folder.
APPLIED_FILE = "corrections.json"

_Key = tuple[str | None, str]
_Entry = TypeVar("_Entry")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Clip(_Strict):
    """Keep or drop one row. A corrected `text` keeps it. Without `source`, the id is looked for in every source."""

    source: str | None = None
    id: str
    decision: Literal["keep", "drop"] = "keep"
    text: str | None = Field(None, pattern=r"\S")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text is None and "decision" not in self.model_fields_set:
            raise ValueError(f"the clip {self.id} has neither a decision nor a text")
        return self


class Group(_Strict):
    """A speaker or a recording, spelt as in the build's rows."""

    source: str | None = None
    name: str


class Corrections(_Strict):
    clips: list[Clip] = []
    speakers: list[Group] = []
    recordings: list[Group] = []

    def clip(self, row: Row) -> Clip | None:
        """The decision about a row, if there is one."""
        return _find(self._clips, row["source"], row["id"])

    def removal(self, row: Row) -> str | None:
        """Why a row goes together with its speaker or recording, if it does."""
        for column, groups in self._groups.items():
            if _find(groups, row["source"], row[column]):
                return f"{column} removed"
        return None

    def removed_among(self, speakers: Iterable[str]) -> bool:
        """Whether any source's speaker of one of these names is removed."""
        return any(_key(None, speaker)[1] in self._removed_names for speaker in speakers)

    @cached_property
    def _removed_names(self) -> set[str]:
        return {name for _, name in self._groups["speaker"]}

    @model_validator(mode="after")
    def _one_decision_each(self) -> Self:
        for clip in self.clips:
            if self._clips[_key(clip.source, clip.id)] != clip:
                raise ValueError(f"the clip {clip.id} has two different decisions")
        return self

    @cached_property
    def _clips(self) -> dict[_Key, Clip]:
        return {_key(clip.source, clip.id): clip for clip in self.clips}

    @cached_property
    def _groups(self) -> dict[str, dict[_Key, Group]]:
        return {"speaker": _by_name(self.speakers), "recording": _by_name(self.recordings)}


def read_corrections(file: str | Path | bytes) -> Corrections:
    """Read a corrections file, or its bytes."""
    try:
        return Corrections.model_validate_json(read_text(file))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise PhoasrError(
            f"{'The corrections file' if isinstance(file, bytes) else file} cannot be applied. "
            f"{place and f'At {place}: '}{first['msg']}. Mend it, or save it again from the report."
        ) from error


def _by_name(groups: Iterable[Group]) -> dict[_Key, Group]:
    return {_key(group.source, group.name): group for group in groups}


def _key(source: str | None, name: str) -> _Key:
    # Ids often come from file names, which macOS decomposes.
    return source, unicodedata.normalize("NFC", name)


def _find(entries: dict[_Key, _Entry], source: str, name: str | None) -> _Entry | None:
    if name is None or not entries:
        return None
    return entries.get(_key(source, name)) or entries.get(_key(None, name))
