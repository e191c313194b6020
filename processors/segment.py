"""The `segment` step: long recordings and calls into clips."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import pyarrow as pa
from pydantic import Field

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.rows import COLUMNS, HINTS, Row, reject
from phoasr.core.segmenting.activity import listen
from phoasr.core.segmenting.clips import Clip, speech_clips
from phoasr.core.segmenting.pauses import Lengths
from phoasr.core.segmenting.recording import Recording, encode_lossless
from phoasr.core.segmenting.sides import Side, call_sides
from phoasr.processors.step import Step, is_batch

# Five times what anyone says.
_CHARACTERS_AN_HOUR = 300_000
_SIDE_NAMES = ("left", "right")
# These describe a recording's whole text, and no part of it.
_OF_THE_WHOLE = ("raw_text", "text", "spoken_text", "words")
# These describe one person, and a call has two.
_OF_ONE_PERSON = ("gender", "age", "region", "province")


class Segment(Step):
    """Cut long recordings, calls and captioned audio into clips; let other rows through as they are.

    Speech without text is cut at pauses. Text is aligned to the whole recording and cut at sentence ends and pauses.
    A call with one person in each audio channel becomes two speakers. What is left over comes out as rejected rows.
    """

    name: ClassVar[str] = "segment"
    # The speaker that the source gave a recording, on the clips that got a speaker of their own.
    writes: ClassVar[dict[str, pa.DataType]] = {"stated_speaker": pa.string()}

    # The CTC model that finds the text in the audio.
    model: str = "facebook/wav2vec2-base-960h"
    min_seconds: float = Field(1.0, ge=0.1, le=4)
    # The longest clip, and the longest row that is left whole.
    max_seconds: float = Field(30.0, ge=5, le=30)
    # A clip that would be longer is cut at its best pause, if it has one.
    usual_seconds: float = Field(15.0, ge=2, le=30)
    # In speech without text, a pause this long always ends a clip.
    pause_seconds: float = Field(0.5, gt=0)
    # A longer recording is refused.
    max_hours: float = Field(12.0, gt=0)

    def models(self) -> list[str]:
        """Only rows that `needs_model` names load it. The voice detector's weights come with its package."""
        return [self.model] if self.enabled else []

    def wants(self, row: Row) -> bool:
        """Whether a row may need cutting, from its hints and its file's header. A broken file is left to `clean`."""
        if not self.enabled or row.get("rejected") is not None:
            return False
        try:
            with audio.open_audio(row["audio"] or "") as stream:
                may_be_long = stream.seconds is None or stream.seconds > self.max_seconds
                return may_be_long or stream.channels == 2 or any(row.get(hint) for hint in HINTS)
        except BadRow:
            return False

    def needs_model(self, row: Row) -> bool:
        """Whether `cut` will load the model, which it does to find a row's text in its audio."""
        if not (_text(row) or row.get("cues")) or not self.wants(row):
            return False
        try:
            recording = self._open(row)
            return not self._is_short(row, recording) or bool(call_sides(recording))
        except BadRow:
            return False

    def cut(self, row: Row) -> Iterator[Row]:
        """The rows that a row becomes, without its hints: itself, where there is nothing to cut."""
        parent = {column: value for column, value in row.items() if column not in HINTS}
        if not self.wants(row):
            yield parent
            return
        is_whole_clip = False
        try:
            recording = self._open(row)
            is_whole_clip = self._is_short(row, recording) and not row.get("span")
            sides = call_sides(recording)
            if sides or not self._is_short(row, recording):
                if len(_text(row)) > self.max_hours * _CHARACTERS_AN_HOUR:
                    raise BadRow(f"text too long ({len(_text(row)):,} characters; keep the part that is said)")
                sides = sides or [Side(recording, listen(recording))]
                yield from self._rows(parent, sides, self._clips(row, recording, sides))
            elif is_whole_clip:
                yield parent
            else:
                yield parent | _audio_columns(parent, recording, 0.0, recording.samples())
        except BadRow as reason:
            # Hours of audio do not fit in a row.
            yield parent if is_whole_clip else parent | {"audio": None, "rejected": f"{self.name}: {reason}"}

    def run(self, rows: list[Row]) -> list[Row]:
        """Replace the rows, in place, by what they become."""
        rows[:] = [clip for row in rows for clip in self.cut(row)]
        return rows

    def __call__(self, example: Mapping[str, Any]) -> pa.Table:
        """For `dataset.map(step, batched=True, remove_columns=dataset.column_names)`, since rows multiply."""
        if not is_batch(example):
            raise ValueError("Segment gives several rows for one: map it with batched=True and remove_columns.")
        rows = self.run(self._rows_of(example))
        types = COLUMNS | self.writes
        columns = [column for column in types | dict.fromkeys(example) if column not in HINTS]
        return pa.table({name: pa.array([row.get(name) for row in rows], types.get(name)) for name in columns})

    def _open(self, row: Row) -> Recording:
        span = row.get("span") or {}
        return Recording.open(
            row["audio"] or "", span.get("start") or 0.0, span.get("end"), span.get("audio_channel"), self.max_hours
        )

    def _is_short(self, row: Row, recording: Recording) -> bool:
        return not row.get("cues") and recording.seconds <= self.max_seconds

    def _clips(self, row: Row, recording: Recording, sides: list[Side]) -> list[Clip]:
        lengths = Lengths(self.min_seconds, self.max_seconds, self.usual_seconds, self.pause_seconds)
        activities = [side.activity for side in sides]
        if not any(activity.speech.any() for activity in activities):
            raise BadRow("no speech")
        if not (_text(row) or row.get("cues")):
            return [clip for side, activity in enumerate(activities) for clip in speech_clips(activity, side, lengths)]
        from phoasr.core.models.ctc import load_ctc
        from phoasr.core.segmenting.script import text_cues
        from phoasr.core.segmenting.transcripts import aligned_clips

        cues = row.get("cues") or text_cues(_text(row))
        return aligned_clips(load_ctc(self.model), recording, activities, cues, row["language"] or "vi", lengths)

    def _rows(self, parent: Row, sides: list[Side], clips: list[Clip]) -> Iterator[Row]:
        clips = sorted(clips, key=lambda clip: clip.span or (math.inf,))
        excerpts = [
            side.recording.excerpts([clip.span for clip in clips if clip.span and clip.side == number])
            for number, side in enumerate(sides)
        ]
        name = parent["recording"] or parent["id"]
        blank = parent | dict.fromkeys((*_OF_THE_WHOLE, "audio", "duration", "offset")) | {"recording": name}
        if len(sides) > 1:
            blank |= dict.fromkeys(_OF_ONE_PERSON)
        for number, clip in enumerate(clips, 1):
            row: Row = blank | {"id": f"{parent['id']}-{number:05}", "raw_text": clip.text, "text": clip.text}
            row["text_origin"] = (parent["text_origin"] or "source") if clip.text else None
            if clip.span:
                row |= _audio_columns(parent, sides[clip.side].recording, clip.span[0], next(excerpts[clip.side]))
                # A name such as SPEAKER_00 means another person in every recording.
                if speaker := _SIDE_NAMES[clip.side] if len(sides) > 1 else clip.speaker:
                    row |= {"speaker": f"{name}/{speaker}", "stated_speaker": parent["speaker"]}
            if clip.problem:
                reject(row, self.name, clip.problem)
            elif row["duration"] < self.min_seconds:
                reject(row, self.name, f"too short ({row['duration']:.2f} s)")
            yield row


def _text(row: Row) -> str:
    return (row.get("text") or row.get("raw_text") or "").strip()


def _audio_columns(parent: Row, recording: Recording, start: float, samples: audio.Samples) -> Row:
    # A row that was cut before, and has no span, counts from its own offset.
    before = 0.0 if recording.start else parent["offset"] or 0.0
    return {
        "audio": {"bytes": encode_lossless(samples, recording.rate), "path": None},
        "recording": parent["recording"] or parent["id"],
        "offset": round(before + recording.start + start, 6),
        "duration": len(samples) / recording.rate,
        "source_rate": parent["source_rate"] or recording.rate,
    }
