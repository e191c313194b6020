"""Takes recordings of any length through a model, in batches of clips that may span several recordings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from phoasr.core import audio
from phoasr.core.audio import MAX_CLIP_SECONDS, SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow
from phoasr.core.progress import progress
from phoasr.core.rows import TIME_GRID, Word, on_grid
from phoasr.core.segmenting.activity import Activity, listen
from phoasr.core.segmenting.pauses import Lengths, speech_spans
from phoasr.core.segmenting.recording import Recording
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.transcription.formats import Transcription
from phoasr.transcription.speech_model import Heard, SpeechModel, words_of

# Whisper invents words in long silences, so no clip holds one.
_LENGTHS = Lengths(shortest=0.5, longest=MAX_CLIP_SECONDS, usual=MAX_CLIP_SECONDS, pause=3.0)
# In seconds. The detector takes the onset of a tone for a moment of speech.
_LEAST_SPEECH = 0.25
_DETECTION_CLIPS = 3
_SHORTEST_RETRIED_SECONDS = 6


@dataclass
class Job:
    """A recording, or its `span`, to transcribe. When it comes back it has its `parts`, or an `error`.

    With `as_one_clip`, audio that fits the model's window goes to it as it is, silence and all.
    """

    id: str
    audio: audio.Encoded
    language: str | None
    word_times: bool
    span: Mapping[str, Any] | None = None
    as_one_clip: bool = False

    seconds: float = 0.0
    parts: list[tuple[float, float, Heard]] = field(default_factory=list)
    error: BadRow | None = None

    def transcription(self) -> Transcription:
        segments: list[dict[str, Any]] = []
        words: list[Word] = []
        text, turn, changed = [], 0, False
        for start, end, heard in sorted(self.parts, key=lambda part: part[0]):
            timed = _timed_words(start, heard)
            for index, piece in enumerate(map(str.split, heard.text.split(SPEAKER_CHANGE))):
                changed |= index > 0 and bool(segments)
                if not piece:
                    continue
                own = list(islice(timed, len(piece)))
                text += [SPEAKER_CHANGE] * changed + piece
                turn, changed = turn + changed, False
                edges = {"start": own[0]["start"], "end": own[-1]["end"]} if own else {"start": start, "end": end}
                segments.append(edges | {"text": " ".join(piece), "turn": turn})
                words += own
        return {
            "id": self.id,
            "language": self.language,
            "duration": round(self.seconds, 2),
            "text": " ".join(text),
            "segments": segments,
            "words": words if self.word_times else None,
        }


class _Clip(NamedTuple):
    job: Job
    start: float
    samples: Samples
    # Whether the clip's edges are ours to move.
    cut: bool


def run_jobs(model: SpeechModel, jobs: Iterable[Job], seconds: float | None) -> Iterator[Job]:
    """The jobs, done, in their order. One batch of audio is held at a time. `seconds` is the expected total."""
    from phoasr.core.models.device import best_device

    # A CPU gains nothing from more clips at once, and its progress would show less often.
    batch_clips = 16 if best_device().type == "cpu" else 64
    waiting: list[Job] = []
    batch: list[_Clip] = []
    earlier_seconds = 0.0
    with progress(None, "transcribing", total=round(seconds or 0) or None, unit="s") as bar:
        for job in jobs:
            try:
                for clip in _with_language(model, job, _clips(job)):
                    batch.append(clip)
                    if len(batch) == batch_clips:
                        _hear(model, batch)
                        bar.update(round(earlier_seconds + clip.start) - bar.n)
                        yield from waiting
                        waiting, batch = [], []
            except BadRow as reason:
                job.error = reason
            waiting.append(job)
            earlier_seconds += job.seconds
        _hear(model, batch)
    yield from waiting


def _clips(job: Job) -> Iterator[_Clip]:
    span = job.span or {}
    with audio.open_audio(job.audio) as stream:
        channel = span.get("audio_channel")
        recording = Recording(job.audio, stream.rate, span.get("start") or 0.0, span.get("end"), channel)
    if job.as_one_clip:
        # Headers can be wrong, so the length is found by reading just past the window.
        (samples,) = recording.clips([(0, MAX_CLIP_SECONDS + TIME_GRID)])
        job.seconds = len(samples) / SAMPLE_RATE
        if job.seconds < 0.1:
            raise BadRow(f"too short ({job.seconds:.2f} s)")
        if job.seconds <= MAX_CLIP_SECONDS:
            yield _Clip(job, 0.0, samples, cut=False)
            return
    activity = listen(recording)
    job.seconds = activity.seconds
    spans = [span for span in speech_spans(activity, _LENGTHS) if _speech_seconds(activity, *span) >= _LEAST_SPEECH]
    for (start, _), samples in zip(spans, recording.clips(spans), strict=True):
        yield _Clip(job, start, samples, cut=True)


def _speech_seconds(activity: Activity, start: float, end: float) -> float:
    return int(activity.speech[round(start / TIME_GRID) : round(end / TIME_GRID)].sum()) * TIME_GRID


def _with_language(model: SpeechModel, job: Job, clips: Iterator[_Clip]) -> Iterator[_Clip]:
    if job.language is None and (first := list(islice(clips, _DETECTION_CLIPS))):
        job.language = model.detect_language([clip.samples for clip in first])
        return chain(first, clips)
    return clips


def _hear(model: SpeechModel, clips: list[_Clip]) -> None:
    alike = defaultdict(list)
    for clip in clips:
        alike[clip.job.language, clip.job.word_times].append(clip)
    again: list[_Clip] = []
    for (language, word_times), group in alike.items():
        for clip, heard in zip(group, model.hear([clip.samples for clip in group], language, word_times), strict=True):
            seconds = len(clip.samples) / SAMPLE_RATE
            if heard.looped and clip.cut and seconds >= _SHORTEST_RETRIED_SECONDS:
                again += _halves(clip)
            else:
                clip.job.parts.append((clip.start, on_grid(clip.start + seconds), heard))
    if again:
        _hear(model, again)


def _halves(clip: _Clip) -> list[_Clip]:
    """A loop loses the rest of its clip, and seldom comes again in each half. They part at the quietest 200 ms."""
    levels = np.convolve(audio.window_levels(clip.samples), np.ones(10), "same")
    third = len(levels) // 3
    seconds = (third + int(levels[third:-third].argmin())) * TIME_GRID
    first, second = np.split(clip.samples, [round(seconds * SAMPLE_RATE)])
    return [clip._replace(samples=first), clip._replace(start=on_grid(clip.start + seconds), samples=second)]


def _timed_words(offset: float, heard: Heard) -> Iterator[Word]:
    for word, span in zip(words_of(heard.text), heard.spans, strict=False):
        start, end = on_grid(offset + span.start), on_grid(offset + span.end)
        yield Word(word=word, start=start, end=end, score=span.score and round(span.score, 3), speaker=None)
