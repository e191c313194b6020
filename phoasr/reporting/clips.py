"""The report's sample clips: chosen across reasons and sources, read by row group, and fitted into the room left."""

import base64
import io
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import pyarrow.parquet as pq
import soundfile

from phoasr.core import audio
from phoasr.core.build_record import BuildRecord, DataFile
from phoasr.core.errors import BadRow
from phoasr.core.rows import Row, reason_kind
from phoasr.model_cards import report_page
from phoasr.reporting.survey import KEPT, OUTCOMES, PICKS_PER_REASON, Pick, Survey

Clip = dict[str, Any]
Item = TypeVar("Item")

_MOST_CLIPS = 200
_MOST_SECONDS = 30
# In base64.
_MP3_BYTES_A_SECOND = 6700
_MOST_CHARACTERS = 3000
_MOST_ORIGINAL_BYTES = 500_000
_PLAYABLE = {".wav": "wav", ".flac": "flac", ".mp3": "mpeg", ".ogg": "ogg", ".opus": "ogg", ".m4a": "mp4"}
# `origin` is the build's source, and `source` the row's column, which a manifest can set.
_SHOWN = (
    "origin",
    "source",
    "id",
    "speaker",
    "recording",
    "gender",
    "region",
    "duration",
    "rejected",
    "text",
    "hypothesis",
)


def fitted_clips(folder: Path, record: BuildRecord, surveys: list[Survey], room: int) -> list[Clip]:
    """As many clips as fit in `room` bytes of the page. Every reason has its first before any has its second."""
    rows = _read_picks(folder, record, _choose(surveys))
    rows = _fitting(rows, [min(row["duration"] or 0, _MOST_SECONDS) * _MP3_BYTES_A_SECOND for row in rows], room)
    clips = [_clip(row) for row in rows]
    sizes = [report_page.size(clip) + 1 for clip in clips]
    # FLAC costs no time to embed, so clips are compressed only as far as the room demands.
    for n in sorted(range(len(clips)), key=lambda n: -sizes[n]):
        if sum(sizes) > room and clips[n]["cleaned"]:
            clips[n]["audio"] = _as_mp3(rows[n]["audio"])
            sizes[n] = report_page.size(clips[n]) + 1
    return _fitting(clips, sizes, room)


def _fitting(items: list[Item], sizes: list[int], room: int) -> list[Item]:
    fitted = []
    for item, size in zip(items, sizes, strict=True):
        if size <= room:
            fitted.append(item)
            room -= size
    return fitted


def _choose(surveys: list[Survey]) -> list[Pick]:
    each = max(8, 2 * len(surveys))
    queues = []
    for kind in dict.fromkeys(kind for survey in surveys for kind in survey.picks):
        across_sources = _in_turn(survey.picks.get(kind, []) for survey in surveys)
        # These two are what people come to hear.
        many = kind == KEPT or kind.startswith("verify:")
        queues.append(itertools.islice(across_sources, max(each, PICKS_PER_REASON * many)))
    return list(itertools.islice(_in_turn(queues), _MOST_CLIPS))


def _in_turn(queues: Iterable[Iterable[Item]]) -> Iterator[Item]:
    return (item for turn in itertools.zip_longest(*queues) for item in turn if item is not None)


def _read_picks(folder: Path, record: BuildRecord, picks: list[Pick]) -> list[Row]:
    """The picked rows in order, each with its cleaned `audio` or its `original` where the build has one."""
    by_file: dict[str, list[Pick]] = defaultdict(list)
    for pick in picks:
        by_file[pick.file.path].append(pick)
    holders: dict[tuple[str, str], list[DataFile]] = defaultdict(list)
    for file in sorted(record.files, key=lambda file: "raw" in file.splits):
        if not file.splits.keys() & OUTCOMES:
            holders[_shard(file)].append(file)
    found = {}
    for path, own in by_file.items():
        found[path] = dict(_rows_at(pq.ParquetFile(folder / path), [pick.row for pick in own]))
        _add_audio(list(found[path].values()), folder, holders[_shard(own[0].file)])
    return [found[pick.file.path][pick.row] | {"origin": pick.file.source} for pick in picks]


def _shard(file: DataFile) -> tuple[str, str]:
    return file.source, Path(file.path).name.partition("-")[0]


def _rows_at(parquet: pq.ParquetFile, wanted: list[int], columns: list[str] | None = None) -> Iterator[tuple[int, Row]]:
    start = 0
    for group in range(parquet.num_row_groups):
        end = start + parquet.metadata.row_group(group).num_rows
        if here := [row for row in wanted if start <= row < end]:
            table = parquet.read_row_group(group, columns)
            yield from ((row, table.slice(row - start, 1).to_pylist()[0]) for row in here)
        start = end


def _add_audio(rows: list[Row], folder: Path, holders: list[DataFile]) -> None:
    """`rejects` holds no audio. The same shard has it in `cleaned`, or failing that in `raw`."""
    missing = {row["id"]: row for row in rows if "audio" not in row}
    for holder in itertools.takewhile(lambda _: missing, holders):
        parquet = pq.ParquetFile(folder / holder.path)
        places = [n for n, name in enumerate(parquet.read(["id"])["id"].to_pylist()) if name in missing]
        for _, stored in _rows_at(parquet, places, ["id", "audio"]):
            missing.pop(stored["id"])["original" if "raw" in holder.splits else "audio"] = stored["audio"]


def _sound(row: Row) -> str | None:
    """The row's audio as a data URL."""
    if row.get("audio"):
        return _data_url("flac", row["audio"]["bytes"])
    if not row.get("original") or "broken audio" in row["rejected"]:
        return None
    if row["rejected"].startswith("clean:"):
        return _as_mp3(row["original"])
    # No decoder has tried this file, and one that crashed here would end the build. The browser can try it.
    content, kind = row["original"]["bytes"], _PLAYABLE.get(Path(row["original"]["path"] or "").suffix.lower())
    return _data_url(kind, content) if kind and len(content) <= _MOST_ORIGINAL_BYTES else None


def _clip(row: Row) -> Clip:
    clip: Clip = {name: row.get(name) for name in _SHOWN}
    for name in ("text", "hypothesis", "rejected"):
        clip[name] = clip[name] and clip[name][:_MOST_CHARACTERS]
    return clip | {
        "kind": reason_kind(row["rejected"] or KEPT),
        "words": (clip["text"] or (row["raw_text"] or "")[:_MOST_CHARACTERS]).split(),
        "times": [[word["start"], word["end"]] for word in row["words"] or []],
        "suspect": row.get("suspect_words") or [],
        "score": row.get("verify_score") if row.get("wer") is None else row["wer"],
        "cleaned": bool(row.get("audio")),
        "audio": _sound(row),
    }


def _as_mp3(encoded: audio.Encoded) -> str | None:
    """Every browser plays MP3. 40 kbit/s is the lowest rate whose frames hold the tag that keeps word times exact."""
    try:
        channels, rate = audio.decode(encoded, end=_MOST_SECONDS)
    except BadRow:
        return None
    samples, buffer = audio.resample(audio.to_mono(channels), rate), io.BytesIO()
    soundfile.write(buffer, samples, audio.SAMPLE_RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=0.8)
    return _data_url("mpeg", buffer.getvalue()) if len(samples) else None


def _data_url(kind: str, content: bytes) -> str:
    return f"data:audio/{kind};base64,{base64.b64encode(content).decode()}"
