"""A recipe's settings, checked, and the steps that they give for each source."""

import copy
import difflib
from collections.abc import Iterable
from functools import reduce
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from phoasr.core.build_record import Published
from phoasr.core.errors import PhoasrError
from phoasr.dataset_builders import SourceOptions
from phoasr.dataset_builders.conversations.settings import STAGES, MixSettings, SpeakSettings, WriteSettings
from phoasr.dataset_builders.opening import slug
from phoasr.processors import STEP_NAMES, Step, step_class

Settings = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)

_SECTIONS = (*STEP_NAMES, *STAGES, "build", "language", "source", "sources", "published")
_FIXED_CONFIGS = ("raw", "cleaned", "timestamped", "rejects")


class BuildSettings(BaseModel):
    """The `build` section: what is stored, and in what pieces."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shard_rows: PositiveInt = 500
    raw: bool = True
    # `checked` leaves out rows with no text and rows that `verify` found wrong; `all` labels and keeps them.
    extended: Literal["checked", "all", "none"] = "checked"
    refined_name: str = Field("refined", pattern=r"^[A-Za-z0-9_]+$")
    extended_name: str = Field("extended", pattern=r"^[A-Za-z0-9_]+$")
    # Configs with the same training hours for each region, and one with all of those together.
    region_subsets: bool = False
    # Processes that decode audio; null is one for each core.
    workers: PositiveInt | None = None
    # A decoder that spends longer on one clip has hung.
    decode_seconds: PositiveFloat = 30.0


class Recipe:
    """`written` is what the file says and `overrides` what the caller set. A source's own settings beat both."""

    def __init__(self, name: str, written: Settings, overrides: Settings) -> None:
        self.name, self.overrides = name, overrides
        self.settings = merged(written, overrides)
        _check_keys(self.settings, _SECTIONS, "")
        self.build = _validated(BuildSettings, _section(self.settings, "build"), "build")
        if len({self.build.refined_name, self.build.extended_name, *_FIXED_CONFIGS}) < 2 + len(_FIXED_CONFIGS):
            raise PhoasrError("build.refined_name and build.extended_name must differ from the other configs' names.")
        self.write = _validated(WriteSettings, _section(self.settings, "write"), "write")
        self.speak = _validated(SpeakSettings, _section(self.settings, "speak"), "speak")
        self.mix = _validated(MixSettings, _section(self.settings, "mix"), "mix")
        published = _section(self.settings, "published")
        self.published = _validated(Published, published, "published") if published else None
        sources = _section(self.settings, "sources")
        self.sources = {slug(str(name)): _section(sources, name) for name in sources}
        self.source_options(None)
        for source, own in self.sources.items():
            _check_keys(own, [*STEP_NAMES, *SourceOptions.model_fields], f"sources.{source}.")
            self.source_options(source)

    def check(self, names: Iterable[str] = STEP_NAMES) -> None:
        """Validate the settings of these steps, and of those that were overridden, for every source."""
        overridden = {
            *self.overrides,
            *(key for own in self.overrides.get("sources", {}).values() for key in own or ()),
        }
        for source in (None, *self.sources):
            self.steps(source, {*names, *overridden})

    def inheriting(self, source: str, entries: Iterable[str]) -> Self:
        """This recipe with other entries, all but their paths, laid under that of `source`."""
        layers = [{key: value for key, value in self.sources[entry].items() if key != "path"} for entry in entries]
        recipe = copy.copy(self)
        recipe.sources = self.sources | {source: reduce(merged, [*layers, self.sources.get(source, {})])}
        return recipe

    def over(self, source: str, defaults: Settings) -> Self:
        """This recipe with settings under those of `source`, but for steps that the caller has turned on or off."""
        wanted = {step: own for step, own in defaults.items() if "enabled" not in _section(self.overrides, step)}
        recipe = copy.copy(self)
        recipe.sources = self.sources | {source: merged(wanted, self.sources[source])}
        return recipe

    def source_options(self, source: str | None) -> Settings:
        """What `open_source` takes, for the entry `source` of `sources`, or for a source that has no entry."""
        language = {"language": self.settings["language"]} if "language" in self.settings else {}
        own = {key: value for key, value in self.sources.get(source or "", {}).items() if key not in STEP_NAMES}
        general = language | _section(self.settings, "source")
        if "license" in general:
            # Only a licence that is given for a source by name may overrule a known one.
            general["default_license"] = general.pop("license")
        options = merged(general, own)
        _validated(SourceOptions, options, f"sources.{source}" if source else "source")
        return options

    def steps(self, source: str | None, names: Iterable[str] = STEP_NAMES) -> dict[str, Step]:
        """Those of the named steps that are on, in a build's order."""
        wanted = set(names)
        steps = {name: self._step(name, source) for name in STEP_NAMES if name in wanted}
        return {name: step for name, step in steps.items() if step and step.enabled}

    def _step_settings(self, name: str, source: str | None) -> Settings:
        return merged(_section(self.settings, name), _section(self.sources.get(source or "", {}), name))

    def _step(self, name: str, source: str | None) -> Step | None:
        settings = self._step_settings(name, source)
        # It runs only where a recipe asks for it.
        if name == "classify" and not settings:
            return None
        where = f"sources.{source}.{name}" if name in self.sources.get(source or "", {}) else name
        _check_keys(settings, [key for key in step_class(name).model_fields if key != "fitted"], f"{where}.")
        style = self._step_settings("clean", source).get("tone_style")
        if style and "tone_style" in step_class(name).model_fields:
            settings = {"tone_style": style} | settings
        return _validated(step_class(name), settings, where)


def merged(base: Settings, top: Settings) -> Settings:
    """`top` laid over `base`, section by section."""
    both = {key: value for key, value in top.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    return base | top | {key: merged(base[key], value) for key, value in both.items()}


def unknown_name(what: str, name: str, known: Iterable[str], prefix: str = "") -> PhoasrError:
    choices = sorted(known)
    nearest = difflib.get_close_matches(name, choices, n=1, cutoff=0.5)
    guess = f" Did you mean {prefix}{nearest[0]}?" if nearest else ""
    return PhoasrError(f"There is no {what} {prefix}{name}.{guess} Choose from: {', '.join(choices)}.")


def _section(settings: Settings, key: str) -> Settings:
    section = settings.get(key)
    if section is not None and not isinstance(section, dict):
        hint = f" To turn it off, set {key}.enabled=false." if key in STEP_NAMES else ""
        raise PhoasrError(f"{key} is a group of settings, so it takes {key}.KEY=VALUE and not one value.{hint}")
    return section or {}


def _check_keys(settings: Settings, known: Iterable[str], prefix: str) -> None:
    for key in settings:
        if key not in known:
            raise unknown_name("setting", str(key), known, prefix)


def _validated(model: type[Model], settings: Settings, where: str) -> Model:
    _check_keys(settings, model.model_fields, f"{where}.")
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        problems = (f"{'.'.join([where, *map(str, each['loc'])])}: {each['msg']}" for each in error.errors())
        raise PhoasrError(f"The recipe has a wrong value. {'; '.join(problems)}.") from error
