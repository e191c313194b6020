"""Puts the report's data, style and scripts, which are in `report/`, into one page."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Template

_FOLDER = Path(__file__).with_name("report")
# They share one scope, in this order.
_SCRIPTS = ("elements.js", "charts.js", "corrections.js", "clips.js", "sections.js")


def render(data: Mapping[str, Any]) -> str:
    """The page. Its policy lets it run this one script and fetch nothing, whatever a transcript holds."""
    script = "\n".join(map(_read, _SCRIPTS))
    return Template(_read("page.html.jinja"), autoescape=True).render(
        name=data["name"],
        style=_read("style.css"),
        data=_embedded(data),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def size(value: Any) -> int:
    """The bytes that a part of the data takes in the page."""
    return len(_embedded(value).encode())


def _embedded(value: Any) -> str:
    # With no `<` in it, no text can close the script element.
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


def _read(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")
