"""Matches caption files to recordings, and to the language that is wanted."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from posixpath import splitext

from phoasr.core.audio import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from phoasr.core.errors import BadRow
from phoasr.core.files import read_text
from phoasr.core.rows import Row
from phoasr.dataset_builders.captions.formats import NotCaptions, read_cues

# In order of preference.
CAPTION_SUFFIXES = (".json3", ".srt", ".vtt", ".ass", ".ssa", ".json")
# What yt-dlp and `phoasr download` know about a video.
INFO_SUFFIX = ".info.json"

_MEDIA_SUFFIXES = AUDIO_SUFFIXES | VIDEO_SUFFIXES
_LANGUAGE_TAG = re.compile(r"(?!sdh|cc|asr|sub|new|old|fix|raw)[a-z]{2,3}(?:[-_][\w-]+)?")
_LICENSES = {"Creative Commons Attribution license (reuse allowed)": "cc-by-3.0"}


def is_language(tag: str, language: str) -> bool:
    """Whether a tag such as `vi`, `vi-VN`, `vie` or `Vietnamese` names a language."""
    name, wanted = (re.split(r"[-_]", code.lower())[0] for code in (tag, language))
    return name.startswith(wanted) or (name, wanted) == ("vn", "vi")


class Sidecars:
    """The captions among some files: `talk.vi.srt`, `talk.srt` or `talk.m4a.srt` beside `talk.m4a`.

    `files` are all the names in a folder or an archive, and `read` gives the bytes of one.
    """

    def __init__(self, files: Iterable[str], read: Callable[[str], bytes], language: str) -> None:
        self._read, self._language = read, language
        self._info: dict[str, str] = {}
        self._captions: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        keys = {name: _key(name) for name in files}
        recordings = {stem for stem, suffix in map(splitext, keys.values()) if suffix in _MEDIA_SUFFIXES}
        for name, key in keys.items():
            if key.endswith(INFO_SUFFIX):
                self._info[key.removesuffix(INFO_SUFFIX)] = name
            elif key.endswith(CAPTION_SUFFIXES):
                stem, tags = splitext(key)[0], []
                while stem not in recordings and (parts := splitext(stem))[1]:
                    stem = parts[0]
                    tags += [] if parts[1] in _MEDIA_SUFFIXES else [parts[1][1:]]
                self._captions[stem].append((tags, name))

    def files(self, recording: str) -> list[str]:
        """The files that `columns` may read."""
        stem = splitext(_key(recording))[0]
        return [name for _, name in self._captions.get(stem, ())] + ([self._info[stem]] if stem in self._info else [])

    def columns(self, recording: str) -> Row:
        """What the files beside a recording add to its row. Captions that cannot be used reject it."""
        stem = splitext(_key(recording))[0]
        try:
            captions = self._caption_columns(self._captions.get(stem, []))
            return captions | (self._info_columns(self._info[stem], bool(captions)) if stem in self._info else {})
        except BadRow as reason:
            return {"rejected": f"source: {reason}"}

    def _caption_columns(self, files: list[tuple[list[str], str]]) -> Row:
        for (is_foreign, *_), name in sorted((self._rank(tags, name), name) for tags, name in files):
            short_name = PurePosixPath(name).name
            if is_foreign:
                raise BadRow(f"captions in another language ({short_name}; set the language, or rename the file)")
            try:
                cues = read_cues(self._read(name), short_name)
            except NotCaptions:
                continue
            if not cues:
                raise BadRow(f"captions without speech ({short_name})")
            text = " ".join(cue["text"] for cue in cues)
            origin = "model" if _key(name).endswith(".json") else "captions"
            return {"cues": cues, "raw_text": text, "text": text, "text_origin": origin}
        return {}

    def _rank(self, tags: list[str], name: str) -> tuple[bool, bool, int, int]:
        is_wanted = any(is_language(tag, self._language) for tag in tags)
        is_foreign = not is_wanted and any(map(_LANGUAGE_TAG.fullmatch, tags))
        return is_foreign, not is_wanted, len("".join(tags)), CAPTION_SUFFIXES.index(splitext(_key(name))[1])

    def _info_columns(self, name: str, has_captions: bool) -> Row:
        try:
            info = json.loads(read_text(self._read(name), name=name))
            publisher = next(filter(None, map(info.get, ("channel", "uploader", "channel_id"))), None)
            columns = {"channel": publisher and str(publisher), "license": _LICENSES.get(info.get("license"))}
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            raise BadRow(f"unreadable file ({PurePosixPath(name).name} is not a JSON object)") from error
        if has_captions and info.get("captions") == "automatic":
            columns["text_origin"] = "model"
        return {column: value for column, value in columns.items() if value}


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
