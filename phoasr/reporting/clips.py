"""The report's sample clips: chosen across reasons and sources, read by row group, and fitted into the room left."""

import base64
import io
import itertools
import math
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
_MOST_CHARACTERS = 3000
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
    clips = [_clip(row) for row in rows]
    sizes = [report_page.size(clip) + 1 for clip in clips]
    # FLAC costs no time to embed, so clips are compressed only as far as the room demands.
    for n in sorted(range(len(clips)), key=lambda n: -sizes[n]):
        if sum(sizes) > room and rows[n]["flac"]:
            clips[n]["audio"] = _data_url("mpeg", _as_mp3(rows[n]["flac"]))
            sizes[n] = report_page.size(clips[n]) + 1
    return [clip for clip, used in zip(clips, itertools.accumulate(sizes), strict=True) if used <= room]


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
    """The picked rows in order, each with its audio as `flac`."""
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
    for row in rows:
        row["flac"] = (row.pop("audio", None) or {}).get("bytes")
        row["cleaned"] = row["flac"] is not None
    missing = {row["id"]: row for row in rows if not row["cleaned"]}
    for other in itertools.takewhile(lambda _: missing, holders):
        parquet = pq.ParquetFile(folder / other.path)
        places = [n for n, name in enumerate(parquet.read(["id"])["id"].to_pylist()) if name in missing]
        for _, stored in _rows_at(parquet, places, ["id", "audio"]):
            row = missing.pop(stored["id"])
            row["cleaned"] = "raw" not in other.splits
            row["flac"] = stored["audio"]["bytes"] if row["cleaned"] else _original(row, stored["audio"])


def _original(row: Row, original: audio.Encoded | None) -> bytes | None:
    # Only audio that `clean` could decode is opened again: another file may be the one that crashed the decoder.
    if (
        original is None
        or not row["duration"]
        or not row["rejected"].startswith("clean:")
        or "broken" in row["rejected"]
    ):
        return None
    try:
        samples, rate = audio.decode(original, end=_MOST_SECONDS)
    except BadRow:
        return None
    return audio.encode_flac(audio.resample(audio.to_mono(samples), rate)) if len(samples) else None


def _clip(row: Row) -> Clip:
    clip = {name: row.get(name) for name in _SHOWN}
    for name in ("text", "hypothesis", "rejected"):
        clip[name] = clip[name] and clip[name][:_MOST_CHARACTERS]
    score = row.get("verify_score")
    return clip | {
        "kind": reason_kind(row["rejected"] or KEPT),
        "words": (clip["text"] or (row["raw_text"] or "")[:_MOST_CHARACTERS]).split(),
        "times": [[word["start"], word["end"]] for word in row["words"] or []],
        "suspect": row.get("suspect_words") or [],
        "score": score if score is not None and math.isfinite(score) else None,
        "cleaned": row["cleaned"],
        "audio": row["flac"] and _data_url("flac", row["flac"]),
    }


def _as_mp3(flac: bytes) -> bytes:
    """At about 32 kbit/s. Every browser plays MP3."""
    buffer = io.BytesIO()
    soundfile.write(
        buffer, audio.load(flac), audio.SAMPLE_RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=0.85
    )
    return buffer.getvalue()


def _data_url(kind: str, content: bytes) -> str:
    return f"data:audio/{kind};base64,{base64.b64encode(content).decode()}"
