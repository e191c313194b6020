"""Lhotse manifests: cuts, or recordings with their supervisions."""

import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import suppress

from phoasr.core.errors import BadRow
from phoasr.core.files import parse_json_lines
from phoasr.core.rows import Row, reject
from phoasr.dataset_builders.fields import make_span, our_name, read_fields
from phoasr.dataset_builders.headers import Record, Records
from phoasr.dataset_builders.layouts.base import FileLayout
from phoasr.dataset_builders.ledger import Ledger
from phoasr.dataset_builders.locating import RECIPE_LEVELS, shown
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import SPLIT_ORDER, file_split
from phoasr.dataset_builders.trees import Tree

_SAME_SECONDS = 0.01
_FIELDS = {name: name for name in ("id", "text", "speaker", "gender", "language", "duration")}
_CUSTOM_FIELDS = {name: name for name in ("age", "region", "province", "license", "text_origin", "spoken_text")}


def manifest_kind(tree: Tree, file: str) -> str | None:
    """`cuts`, `recordings` or `supervisions`, by the first line."""
    if not file.endswith((".jsonl", ".jsonl.gz")):
        return None
    with suppress(BadRow):
        for _, record in itertools.islice(parse_json_lines(tree.lines(file), file), 1):
            keys = set(record) if isinstance(record, dict) else set()
            if "supervisions" in keys or "tracks" in keys:
                return "cuts"
            if {"sources", "sampling_rate"} <= keys:
                return "recordings"
            if {"recording_id", "start", "duration"} <= keys and "audio" not in map(our_name, keys):
                return "supervisions"
    return None


class Lhotse(FileLayout):
    """One row for each supervision, and for each cut or recording that has none."""

    kind = "lhotse"

    def __init__(self, tree: Tree, options: SourceOptions, kinds: dict[str, str]) -> None:
        super().__init__(tree, options)
        self._files = {
            kind: sorted(
                (file for file in kinds if kinds[file] == kind), key=lambda file: SPLIT_ORDER[file_split(file)]
            )
            for kind in ("cuts", "recordings", "supervisions")
        }

    def entries(self) -> Iterator[Row]:
        files = self._files
        # Cuts are made from the other two, and may repeat them at other speeds.
        if files["recordings"] and files["supervisions"]:
            recordings = Ledger(
                (str(record.get("id")), json.dumps(record))
                for file in files["recordings"]
                for _, record in self._records(file)
                if isinstance(record, dict)
            )
            for file in files["supervisions"]:
                yield from self._entries(file, lambda record: _supervised(record, recordings))
        elif files["cuts"]:
            for file in files["cuts"]:
                yield from self._entries(file, lambda record: record)
        else:
            for file in files["recordings"]:
                yield from self._entries(file, lambda record: record | {"recording": record})

    def _records(self, file: str) -> Records:
        return parse_json_lines(self.tree.lines(file, self.options.encoding), file)

    def _entries(self, file: str, as_cut: Callable[[Record], Record]) -> Iterator[Row]:
        for number, record in self._records(file):
            shared = {"key": f"{file}:{number}", "split": file_split(file)}
            try:
                if isinstance(record, BadRow):
                    raise record
                shared |= read_fields(record, {"id": "id", "text": "text"})
                cut = as_cut(record)
                whole = {"id": cut["id"], "start": 0.0, "duration": cut["duration"]}
                entries = [self._entry(cut, supervision, file) for supervision in cut.get("supervisions") or [whole]]
            except BadRow as reason:
                entries = [{"rejected": f"source: {reason}"}]
            except (KeyError, TypeError, ValueError, AttributeError):
                entries = [{"rejected": f"source: not a plain Lhotse cut or supervision (line {number} of {file})"}]
            yield from (shared | entry for entry in entries)

    def _entry(self, cut: Record, supervision: Record, file: str) -> Row:
        entry = read_fields(supervision.get("custom") or {}, _CUSTOM_FIELDS) | read_fields(supervision, _FIELDS)
        recording = cut["recording"]
        channel = supervision.get("channel", cut.get("channel"))
        channels = [channel] if isinstance(channel, int) else channel or recording["sources"][0]["channels"]
        source = next((source for source in recording["sources"] if channels[0] in source["channels"]), None)
        if source is None or source["type"] != "file" or recording.get("transforms"):
            reject(entry, "source", "the recording is not a plain file (commands and addresses are never followed)")
            return entry
        start = float(cut.get("start", 0.0) + supervision["start"])
        end = start + float(supervision["duration"])
        one_side = source["channels"].index(channels[0]) if len(channels) == 1 < len(source["channels"]) else None
        if one_side is not None or start > _SAME_SECONDS or end < recording["duration"] - _SAME_SECONDS:
            entry |= {"recording": shown(str(recording["id"])), "span": make_span(max(start, 0.0), end, one_side)}
        return self.with_audio(entry, source["source"], file, RECIPE_LEVELS)


def _supervised(supervision: Record, recordings: Ledger) -> Record:
    if (recording := recordings.get(str(supervision["recording_id"]))) is None:
        raise BadRow(f"missing recording ({shown(str(supervision['recording_id']))})")
    return supervision | {"start": 0.0, "recording": json.loads(recording), "supervisions": [supervision]}
