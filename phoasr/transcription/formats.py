"""A transcription as text, JSON, SRT or VTT."""

import html
import json
import re
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.transcription.subtitles import TURN_MARK, Cue, make_cues

Transcription = dict[str, Any]

# SRT has no escapes. An invisible word joiner keeps players from reading a tag, an override or a time line.
_SRT_SYNTAX = re.compile(r"<|\{|\\|--(?=>)")


def render(transcription: Transcription, format: str) -> str:
    """A file's content in one of `FORMATS`."""
    return writer(format)(transcription)


def writer(format: str) -> Callable[[Transcription], str]:
    if format not in FORMATS:
        raise PhoasrError(f"There is no format {format!r}. Choose one of {', '.join(FORMATS)}.")
    return FORMATS[format]


def _txt(transcription: Transcription) -> str:
    turns = _turns(transcription)
    mark = TURN_MARK if len(turns) > 1 else ""
    return "".join(mark + "".join(segment["text"] + "\n" for segment in turn) for turn in turns)


def _json(transcription: Transcription) -> str:
    return json.dumps(transcription, ensure_ascii=False) + "\n"


def _srt(transcription: Transcription) -> str:
    def escape(text: str) -> str:
        return _SRT_SYNTAX.sub("\\g<0>\u2060", text)

    return "".join(f"{number}\n{block}" for number, block in enumerate(_blocks(transcription, ",", escape), 1))


def _vtt(transcription: Transcription) -> str:
    return "WEBVTT\n\n" + "".join(_blocks(transcription, ".", lambda text: html.escape(text, quote=False)))


def _turns(transcription: Transcription) -> list[list[dict[str, Any]]]:
    return [list(turn) for _, turn in groupby(transcription["segments"], key=lambda segment: segment["turn"])]


def _cues(transcription: Transcription) -> list[Cue]:
    words = iter(transcription["words"])
    counts = (sum(len(segment["text"].split()) for segment in turn) for turn in _turns(transcription))
    return make_cues([list(islice(words, count)) for count in counts], transcription["duration"])


def _blocks(transcription: Transcription, decimal_mark: str, escape: Callable[[str], str]) -> Iterator[str]:
    for start, end, lines in _cues(transcription):
        text = escape("\n".join(lines))
        yield f"{_clock(start, decimal_mark)} --> {_clock(end, decimal_mark)}\n{text}\n\n"


def _clock(seconds: float, decimal_mark: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{milliseconds:03}"


FORMATS: dict[str, Callable[[Transcription], str]] = {"txt": _txt, "json": _json, "srt": _srt, "vtt": _vtt}
