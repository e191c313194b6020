"""Chooses, from what yt-dlp knows about a video, the captions of what is really spoken in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlsplit

from phoasr.dataset_builders.captions.sidecars import is_language

# json3 first, since it never repeats lines.
_FORMATS = ("json3", "vtt", "srt", "ass")
_ORIGINAL = "-orig"

Info = Mapping[str, Any]


class Unsuitable(Exception):
    """The video is of no use for a corpus. The message says why."""


@dataclass(frozen=True)
class Track:
    """`kind` is manual or automatic, and `file` is yt-dlp's description of one format of the track."""

    kind: str
    file: Info


def is_live(info: Info) -> bool:
    return bool(info.get("is_live")) or info.get("live_status") in ("is_live", "is_upcoming", "post_live")


def choose_track(info: Info, language: str, automatic: bool) -> Track:
    """Raises `Unsuitable` if the original audio is in another language, or has no such captions."""
    if (spoken := _spoken_language(info)) and not is_language(spoken, language):
        raise Unsuitable(f"spoken in another language ({spoken})")
    if manual := _own_file(info.get("subtitles") or {}, language):
        return Track("manual", manual)
    if not (recognised := _own_file(info.get("automatic_captions") or {}, language)):
        raise Unsuitable(f"no captions in the language ({language})")
    if not automatic:
        raise Unsuitable("only automatic captions")
    return Track("automatic", recognised)


def _spoken_language(info: Info) -> str | None:
    """The language of the original audio, where the site tells it. A dub has captions marked as original too."""
    audio = [one for one in info.get("formats") or () if one.get("language") not in (None, "und")]
    if audio:
        return max(audio, key=lambda one: one.get("language_preference") or 0)["language"]
    originals = [tag.removesuffix(_ORIGINAL) for tag in info.get("automatic_captions") or () if tag.endswith(_ORIGINAL)]
    if len(originals) > 1:
        raise Unsuitable(f"dubbed, with no track marked as the original ({', '.join(originals)})")
    return next(iter(originals), info.get("language"))


def _own_file(tracks: Mapping[str, list[Info]], language: str) -> Info | None:
    """The best format of the plainest track in a language. YouTube's machine translations have `tlang`."""
    tags = sorted(
        (tag for tag in tracks if is_language(tag, language)), key=lambda tag: (_ORIGINAL not in tag, len(tag))
    )
    files = [file for tag in tags for kind in _FORMATS for file in tracks[tag] if file.get("ext") == kind]
    return next((file for file in files if "tlang" not in parse_qs(urlsplit(file.get("url") or "").query)), None)
