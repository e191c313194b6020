"""Walks videos, playlists and channels with yt-dlp, and remembers what became of each video."""

import hashlib
import io
import json
import logging
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from phoasr.core.errors import PhoasrError, import_extra
from phoasr.core.files import parse_json_lines, read_lines, read_text
from phoasr.core.progress import note, progress
from phoasr.dataset_builders.captions.sidecars import INFO_SUFFIX
from phoasr.dataset_builders.downloading.addresses import addresses
from phoasr.dataset_builders.downloading.tracks import Info, Unsuitable, choose_track, is_live

# yt-dlp's whole record would give away the user's address and cookies.
_KEPT_INFO = ("id", "title", "webpage_url", "channel", "channel_id", "uploader", "upload_date", "duration", "license")
_RETRIES = 3
# Told to slow down, wait this many pauses.
_BACK_OFF = 40


@dataclass(frozen=True)
class Outcome:
    """What became of a video. `detail` is its audio file's name, or the reason that it has none."""

    url: str
    status: Literal["downloaded", "skipped", "failed"]
    detail: str


def download(
    urls: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    language: str = "vi",
    automatic: bool = False,
    pause: float = 1.5,
    limit: int | None = None,
    cookies: str | Path | None = None,
) -> list[Outcome]:
    """Fetch the audio and captions of the videos that are spoken and captioned in `language`.

    Each of `urls` is a video, a playlist, a channel, a YouTube id, or a file that lists such. `automatic` also accepts
    captions from the site's recogniser. Requests are `pause` seconds apart. It stops once `limit` videos are there.
    A second call goes on where the first stopped, and tries the failed videos again.
    """
    if not re.fullmatch(r"[A-Za-z]{2,3}(-\w+)?", language) or not pause >= 0:
        raise PhoasrError("The language is a code such as vi or en, and the pause a number of seconds from 0 up.")
    wanted = addresses([urls] if isinstance(urls, str | Path) else urls)
    outcomes: list[Outcome] = []
    with import_extra("yt_dlp", "download").YoutubeDL(_options(Path(out), language, pause, cookies)) as client:
        fetcher, downloaded = _Fetcher(client, Path(out), language, automatic, pause), 0
        for outcome in progress(fetcher.walk(wanted), "downloading", unit="videos"):
            outcomes.append(outcome)
            downloaded += outcome.status == "downloaded"
            if limit is not None and downloaded >= limit:
                break
    return outcomes


def _options(folder: Path, language: str, pause: float, cookies: str | Path | None) -> dict[str, Any]:
    # Failures are reported from their exceptions; of yt-dlp's messages only the warnings add anything.
    logger = logging.Logger("yt-dlp", logging.WARNING)
    logger.addFilter(lambda record: record.levelno == logging.WARNING)
    return {
        "paths": {"home": str(folder)},
        "outtmpl": "%(file_stem)s.%(ext)s",
        "format": "bestaudio/best",
        "extract_flat": "in_playlist",
        # A video's address can name the playlist that it was opened from.
        "noplaylist": True,
        "ignore_no_formats_error": True,
        "writesubtitles": True,
        "subtitleslangs": [language],
        # Repairs need FFmpeg, and the audio decodes without them.
        "fixup": "never",
        "skip_unavailable_fragments": False,
        "sleep_interval_requests": pause,
        "sleep_interval_subtitles": pause,
        "sleep_interval": pause,
        "max_sleep_interval": 2 * pause,
        "retries": _RETRIES,
        "fragment_retries": _RETRIES,
        "retry_sleep_functions": dict.fromkeys(("http", "fragment", "extractor"), lambda n: pause * 2**n),
        # A copy, since yt-dlp rewrites the file.
        "cookiefile": cookies and io.StringIO(read_text(cookies)),
        "logger": logger,
        "noprogress": True,
        "color": "never",
    }


class _Fetcher:
    def __init__(self, client: Any, folder: Path, language: str, automatic: bool, pause: float) -> None:
        self._client, self._folder, self._pause = client, folder, pause
        self._language, self._automatic = language, automatic
        self._visited: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)
        self._log = folder / f".downloads-{language}{'-automatic' * automatic}"
        self._log.touch()
        # A line that an interruption cut short is no record, and its video is looked at again.
        records = (record for _, record in parse_json_lines(read_lines(self._log), self._log.name))
        self._settled = {record["url"]: Outcome(**record) for record in records if isinstance(record, dict)}

    def walk(self, urls: Iterable[str]) -> Iterator[Outcome]:
        for url in urls:
            if url not in self._visited:
                self._visited.add(url)
                yield from self._visit(url, None)

    def _visit(self, url: str, info: Info | None) -> Iterator[Outcome]:
        before = self._settled.get(url)
        if before and (before.status == "skipped" or (self._folder / before.detail).is_file()):
            yield before
            return
        try:
            info = info or self._client.extract_info(url, download=False)
            if "entries" not in info:
                yield self._video(url, info)
        except Exception as error:  # an extractor that a site has outgrown can raise anything
            yield self._failure(url, error)
            return
        for number, entry in enumerate(info.get("entries") or (), 1):
            if entry and entry.get("_type", "video").startswith("url"):
                yield from self.walk([entry["url"]])
            elif entry:
                yield from self._visit(f"{url}#{number}", entry)

    def _video(self, url: str, info: Info) -> Outcome:
        if is_live(info):
            # Not remembered: it may be a captioned video next time.
            return Outcome(url, "skipped", "live stream")
        if not info.get("formats") and not info.get("url"):
            return self._failure(url, "no audio is on offer; see the warnings above")
        try:
            track = choose_track(info, self._language, self._automatic)
        except Unsuitable as reason:
            return self._remember(Outcome(url, "skipped", str(reason)))
        stem = _file_stem(url, info)
        kept = {key: info.get(key) for key in _KEPT_INFO} | {"language": self._language, "captions": track.kind}
        (self._folder / (stem + INFO_SUFFIX)).write_text(json.dumps(kept, ensure_ascii=False), encoding="utf-8")
        # The audio comes last and is renamed when whole, so a folder never holds audio without its captions.
        chosen = {"file_stem": stem, "subtitles": {self._language: [dict(track.file)]}, "automatic_captions": {}}
        fetched = self._client.process_ie_result(self._client.sanitize_info(info, True) | chosen, download=True)
        return self._remember(Outcome(url, "downloaded", Path(fetched["requested_downloads"][0]["filepath"]).name))

    def _failure(self, url: str, error: object) -> Outcome:
        reason = str(error).removeprefix("ERROR: ").strip().partition("\n")[0]
        if "No space left" in reason:
            raise PhoasrError(f"The disk is full ({self._folder}). Free some space and run the same command to go on.")
        note(f"{url} failed: {reason}")
        if "HTTP Error 429" in reason:
            time.sleep(_BACK_OFF * self._pause)
        return Outcome(url, "failed", reason)

    def _remember(self, outcome: Outcome) -> Outcome:
        with self._log.open("a", encoding="utf-8") as log:
            log.write("\n" + json.dumps(asdict(outcome)))
        return outcome


def _file_stem(url: str, info: Info) -> str:
    """The video's id. That of a plain page is only its last word, which other pages share."""
    stem = re.sub(r"[^\w-]", "_", info["id"], flags=re.ASCII)[:80]
    is_unique = info["extractor_key"] == "Youtube"
    return stem if is_unique else f"{stem}-{hashlib.blake2b(url.encode(), digest_size=4).hexdigest()}"
