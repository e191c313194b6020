"""Reads SRT, VTT, ASS, json3 and WhisperX JSON into cues that hold only what is said."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import pysubs2
import webvtt

from phoasr.core.errors import BadRow
from phoasr.core.files import read_text
from phoasr.dataset_builders.captions.cleaning import Caption, spoken_parts, without_repeats

# Twelve hours of rolling captions take a third of this.
MAX_CHARACTERS = 32_000_000


class Cue(TypedDict):
    start: float
    end: float
    text: str
    speaker: str | None


class NotCaptions(BadRow):
    """A JSON file that holds something else."""


def read_cues(file: Path | bytes, name: str | None = None) -> list[Cue]:
    """The cues of a file, whose content tells its format. Raises `BadRow` if it cannot be read."""
    name = name or (file.name if isinstance(file, Path) else "the file")
    text = read_text(file, name=name).strip()
    if len(text) > MAX_CHARACTERS:
        raise BadRow(f"captions too large ({name} has over {MAX_CHARACTERS:,} characters; split the recording)")
    try:
        captions = list(_parse(text, name))
    except json.JSONDecodeError as error:
        raise BadRow(f"unreadable captions ({name} is not valid JSON at line {error.lineno})") from error
    except (pysubs2.Pysubs2Error, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise BadRow(f"unreadable captions ({name} is not SRT, VTT, ASS, json3 or WhisperX JSON)") from error
    return [
        Cue(start=part.start, end=part.end, text=part.text, speaker=part.speaker)
        for part in spoken_parts(without_repeats(captions))
    ]


def _parse(text: str, name: str) -> Iterator[Caption]:
    if text.startswith("WEBVTT"):
        # pysubs2 would take identifiers and comments for text.
        for cue in webvtt.from_string(text).captions:
            yield Caption(cue.start_time.in_milliseconds() / 1000, cue.end_time.in_milliseconds() / 1000, cue.raw_text)
    elif text.startswith("{") or name.lower().endswith(".json"):
        yield from _json_captions(json.loads(text), name)
    elif text:
        yield from _subtitle_captions(text)


def _subtitle_captions(text: str) -> Iterator[Caption]:
    with warnings.catch_warnings(action="ignore"):
        subtitles = pysubs2.SSAFile.from_string(text, keep_html_tags=True)
    if subtitles.format != "srt":
        # Only in ASS does the order of lines mean nothing.
        subtitles.sort()
    for event in subtitles.get_text_events():
        yield Caption(event.start / 1000, event.end / 1000, event.plaintext, event.name.strip() or None)


def _json_captions(document: Any, name: str) -> Iterator[Caption]:
    if isinstance(document, dict) and "events" in document:
        for event in document["events"]:
            start = event.get("tStartMs", 0) / 1000
            if (text := "".join(part.get("utf8", "") for part in event.get("segs", ()))).strip():
                yield Caption(start, start + event.get("dDurationMs", 0) / 1000, text)
    elif isinstance(document, dict) and "segments" in document:
        for segment in document["segments"]:
            speaker = None if segment.get("speaker") is None else str(segment["speaker"])
            start, end = (float(segment.get(edge) or 0) for edge in ("start", "end"))
            yield Caption(start, end, (segment["text"] or "").strip(), speaker)
    else:
        raise NotCaptions(f"unreadable captions ({name} has neither events nor segments)")
