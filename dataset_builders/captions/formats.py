"""Reads caption files into cues."""

from pathlib import Path
from typing import Any

import pysubs2

from phoasr.core.files import read_text


def read_cues(file: Path | bytes) -> list[dict[str, Any]]:
    events = pysubs2.SSAFile.from_string(read_text(file)).get_text_events()
    return [{"start": e.start / 1000, "end": e.end / 1000, "text": " ".join(e.plaintext.split()), "speaker": None} for e in events]
