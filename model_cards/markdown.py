"""Renders the Markdown templates beside this file. Whatever a template prints is escaped, so users' text stays text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

# An underscore within a word starts no emphasis, and is common in names.
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")


class Markdown(str):
    """Text that is printed as it is."""


def render(template: str, **values: Any) -> str:
    """Fill in a template. It has the filters `code`, `link`, `code_block`, `yaml_block` and `front_matter`."""
    return _ENVIRONMENT.get_template(template).render(values)


def escape(value: object) -> Markdown:
    """One line that shows as it is written, in a paragraph or a table's cell."""
    if isinstance(value, Markdown):
        return value
    return Markdown(_SPECIAL.sub(r"\\\g<0>", " ".join(str(value).split())))


def code(value: object) -> Markdown:
    """A span of code, for a paragraph or a table's cell."""
    text = " ".join(str(value).split()).replace("|", r"\|")
    fence, space = _fence(text, 1), " " * ("`" in text)
    return Markdown(f"{fence}{space}{text}{space}{fence}")


def link(text: object, url: str | None) -> Markdown:
    """A link, or the text alone where there is no web address."""
    if not url or not url.startswith(("https://", "http://")):
        return escape(text)
    return Markdown(f"[{escape(text)}]({quote(url, safe=':/?&=#%@+,;~')})")


def code_block(text: str, language: str = "") -> Markdown:
    return Markdown(f"{_fence(text, 3)}{language}\n{text.rstrip()}\n{_fence(text, 3)}")


def yaml_block(value: Any) -> Markdown:
    return code_block(_as_yaml(value), "yaml")


def front_matter(metadata: Mapping[str, Any]) -> Markdown:
    """The YAML that heads a card."""
    return Markdown(f"---\n{_as_yaml(dict(metadata))}---")


def _as_yaml(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=120)


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    finalize=escape,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_ENVIRONMENT.filters.update(
    code=code, link=link, code_block=code_block, yaml_block=yaml_block, front_matter=front_matter
)
