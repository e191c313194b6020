"""Works out which of a source's columns is which of ours, and turns its records into rows."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.rows import Row
from phoasr.dataset_builders.options import READABLE_COLUMNS, SourceOptions
from phoasr.dataset_builders.spellings import SPELLINGS, by_alias, squash

_USUAL = by_alias(
    dict.fromkeys(READABLE_COLUMNS, "")
    | {
        "audio": "audio_filepath audio_path audio_file audio_filename file_name file_path path file wav wav_path "
        "wav_file wav_filename tên_file tên_tệp tên_tập_tin tệp tập_tin đường_dẫn âm_thanh file_âm_thanh "
        "tệp_âm_thanh file_ghi_âm",
        "text": "sentence transcript transcription transcripts txt văn_bản nội_dung lời_thoại câu bản_ghi_lời "
        "phiên_âm bản_chép_lời",
        "id": "utt_id utterance_id sample_id clip_id segment_id",
        "speaker": "speaker_id speaker_name spk spk_id client_id người_nói người_đọc mã_người_nói giọng_đọc",
        "channel": "kênh",
        "gender": "sex giới_tính",
        "age": "tuổi độ_tuổi",
        "region": "dialect vùng miền vùng_miền",
        "province": "province_name tỉnh tỉnh_thành",
        "language": "lang locale ngôn_ngữ",
        "license": "licence giấy_phép",
        "split": "set subset tập",
        "recording": "recording_id",
        "duration": "thời_lượng",
        "start": "start_time begin begin_time bắt_đầu",
        "end": "end_time kết_thúc",
    }
)
TEXT_COLUMNS = frozenset({"text", "raw_text"})
# Not read beside a clip that is already cut, and whose verdict in another build is not ours.
NOT_OF_CLIPS: dict[str, str | None] = dict.fromkeys(("start", "end", "rejected"))
_NULLS = frozenset({"", "nan", "null", "none", "n/a", "#n/a", "-", "unknown"})


class AmbiguousColumns(PhoasrError):
    """Only the user can say which column is meant."""

    def __init__(self, file: str, ours: str, candidates: Iterable[str], options: SourceOptions) -> None:
        super().__init__(
            f"Cannot tell which column of {file} is the {ours}: {' or '.join(map(repr, candidates))}. "
            f"Choose with {options.flag(f'columns.{ours}=COLUMN')}, or give null if it has none."
        )


@lru_cache(4096)
def our_name(theirs: str) -> str | None:
    """The column that a header's name usually means, ignoring a unit such as `(s)`."""
    return _USUAL.get(squash(re.sub(r"[(（].*[)）]", "", theirs)))


def match_columns(
    header: list[str], file: str, options: SourceOptions, known: Mapping[str, str | None] | None = None
) -> dict[str, str]:
    """Our name for each column that we read, mapped to the source's. `known` is what its values have shown."""
    chosen = dict(known or {}) | {ours: find_column(header, theirs) for ours, theirs in options.columns.items()}
    free = [name for name in header if name not in chosen.values()]
    for ours in READABLE_COLUMNS:
        if ours not in chosen and (candidates := _candidates(ours, free)):
            # An id or a label is the same under any name that it is given twice; audio and words are not.
            if len(candidates) > 1 and ours in ("audio", "text"):
                raise AmbiguousColumns(file, ours, candidates, options)
            chosen[ours] = candidates[0]
    return {ours: theirs for ours, theirs in chosen.items() if theirs is not None}


def find_column(header: list[str], wanted: str | None) -> str | None:
    """The column with this name, in any case, or with this number."""
    if wanted is None or wanted in header:
        return wanted
    numbered = {str(number): name for number, name in enumerate(header, 1)}
    return (numbered | {squash(name): name for name in header}).get(squash(wanted))


def require_columns(header: list[str], file: str, options: SourceOptions) -> None:
    """Stop if the user named a column that is not there."""
    for ours, theirs in options.columns.items():
        if theirs is not None and find_column(header, theirs) is None:
            raise PhoasrError(
                f"{file} has no column {theirs!r}; it has {', '.join(header)}. "
                f"Correct {options.flag(f'columns.{ours}')}."
            )


def _candidates(ours: str, header: list[str]) -> list[str]:
    exact = [name for name in header if squash(name) == squash(ours)]
    return exact or [name for name in header if our_name(name) == ours]


def read_fields(record: Mapping[str, Any], columns: Mapping[str, str]) -> Row:
    """A record's values in our types and spellings. `audio` stays as it came, and a bad value rejects the row."""
    row: Row = {}
    for ours, theirs in columns.items():
        if (value := record.get(theirs)) is None:
            continue
        try:
            if ours in _CONVERSIONS:
                row[ours] = _CONVERSIONS[ours](value)
            elif (label := _text(value).strip()).lower() not in _NULLS:
                row[ours] = SPELLINGS[ours](label) if ours in SPELLINGS else label
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            row["rejected"] = f"source: bad value for {ours} ({ascii(value)[:40]})"
    return {name: value for name, value in row.items() if value is not None}


def seconds(value: Any) -> float | None:
    """A time from `62.5`, `62,5` or `0:01:02.5`."""
    if (written := unicodedata.normalize("NFKC", str(value)).strip().lower()) in _NULLS:
        return None
    parts = written.removesuffix("s").replace(",", ".").split(":")
    total = sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
    if not math.isfinite(total) or total < 0:
        raise ValueError(value)
    return total


def make_span(start: float, end: float | None, audio_channel: int | None = None) -> dict[str, Any]:
    """The `span` hint: the part of a recording that a row stands for."""
    if end is not None and end <= start:
        raise BadRow(f"segment ends before it starts ({start:g} s to {end:g} s)")
    return {"start": start, "end": end, "audio_channel": audio_channel}


def _text(value: Any) -> str:
    if isinstance(value, str):
        # JSON can hold half of a surrogate pair, which no file format takes.
        return value.encode(errors="replace").decode()
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, dict | list | bytes):
        raise TypeError(value)
    return str(value)


def _stripped(value: Any) -> str | None:
    return _text(value).strip() or None


def _measured_again(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """`clean` measures this value, so one that cannot be read costs no row."""

    def lenient(value: Any) -> Any:
        try:
            return convert(value)
        except (ValueError, TypeError, OverflowError):
            return None

    return lenient


def _words(value: Any) -> list[dict[str, Any]] | None:
    words = json.loads(value) if isinstance(value, str) and value.startswith("[") else value
    if not isinstance(words, list) or not all(isinstance(word, dict) and "word" in word for word in words):
        # Other tools use this name for a count, or for words without times.
        return None
    return [
        {
            "word": _text(word["word"]),
            "start": seconds(word.get("start")),
            "end": seconds(word.get("end")),
            "score": None if word.get("score") is None else float(word["score"]),
            "speaker": None if word.get("speaker") is None else _text(word["speaker"]),
        }
        for word in words
    ] or None


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("id", "text", "raw_text", "spoken_text"), _stripped),
    **dict.fromkeys(("offset", "start", "end"), seconds),
    "audio": lambda value: value,
    "duration": _measured_again(seconds),
    "source_rate": _measured_again(lambda value: int(value) if 0 < int(value) < 1 << 24 else None),
    "words": _words,
    "text_origin": lambda value: value if value in ("source", "captions", "model", "synthetic") else None,
    "rejected": lambda value: _text(value) if re.match(r"\w+: ", str(value)) else None,
}
