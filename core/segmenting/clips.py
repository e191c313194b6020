"""What segmenting finds."""

from dataclasses import dataclass

from phoasr.core.segmenting.activity import Activity
from phoasr.core.segmenting.pauses import Lengths, Span, speech_spans

# In seconds: less than this is a click or a breath, in which a recogniser would invent words.
_LEAST_SPEECH = 0.23


@dataclass(frozen=True)
class Clip:
    """A part of a recording or of a call's side, or text that has no part. `problem` says why it is not used."""

    span: Span | None
    side: int = 0
    text: str | None = None
    speaker: str | None = None
    problem: str | None = None


def speech_clips(activity: Activity, side: int, lengths: Lengths) -> list[Clip]:
    """All the speech of one side, cut at its pauses."""
    clips = []
    for start, end in speech_spans(activity, lengths):
        is_noise = activity.spoken(start, end) < _LEAST_SPEECH
        clips.append(Clip((start, end), side, problem="too brief for speech" if is_noise else None))
    return clips
