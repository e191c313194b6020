"""Whisper's labels in their three forms, and the packing of clips into 30 s windows. Times are in 20 ms frames."""

import math
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow
from phoasr.core.rows import TIME_GRID, Row
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.training.settings import WhisperSettings

WINDOW_FRAMES = 1500
FRAME_SAMPLES = round(SAMPLE_RATE * TIME_GRID)
NO_SPAN = (0, 0)
WORD_TIMES_PROMPT = "[word times]"

_SINGLE_SHARE = 0.1  # of windows: left with one clip, as users will give them
_PROMPT_SHARE = 0.6  # of windows with segment times: long-form decoders pass earlier text
_PROMPT_TOKENS = 24, 223  # the fewest and the most
_SEGMENT_FRAMES = 400  # a longer segment ends at its next mark of punctuation
_LATEST_FIRST_FRAME = 50  # decoders allow no later first time
_EDGE_FRAMES = 2
_PAUSE_FRAMES = 10

Span = tuple[int, int]


class Form(Enum):
    PLAIN = "plain"
    SEGMENTS = "segments"
    WORDS = "words"


class Word(NamedTuple):
    """`change` has the tokens that come before the word if it begins another speaker's turn."""

    text: str
    tokens: tuple[int, ...]
    span: Span
    change: tuple[int, ...] = ()


class Clip(NamedTuple):
    samples: Samples
    language: str
    words: list[Word]
    first_speaker: str | None = None
    last_speaker: str | None = None

    @property
    def frames(self) -> int:
        return math.ceil(len(self.samples) / FRAME_SAMPLES)

    @property
    def timed(self) -> bool:
        return bool(self.words) and self.words[0].span != NO_SPAN

    def segments(self, form: Form) -> list[list[Word]]:
        """The stretches that stand between two time tokens. Times never go back, so turns that overlap share one."""
        if form is Form.PLAIN or not self.timed:
            return [self.words] if self.words else []
        segments: list[list[Word]] = [[]]
        ended = accumulate((word.span[1] for word in self.words), max)
        following = [*accumulate((word.span[0] for word in self.words[:0:-1]), min, initial=WINDOW_FRAMES)][::-1]
        for word, end, next_start in zip(self.words, ended, following, strict=True):
            segments[-1].append(word)
            long = word.span[1] - segments[-1][0].span[0] > _SEGMENT_FRAMES
            closes = form is Form.WORDS or word.text[-1] in ".?!" or (long and word.text[-1] in ",;:")
            if closes and end <= next_start:
                segments.append([])
        return [segment for segment in segments if segment]

    def token_count(self, form: Form) -> int:
        times = 0 if form is Form.PLAIN else 2 * len(self.segments(form))
        return times + sum(len(word.change) + len(word.tokens) for word in self.words)


@dataclass
class Window:
    """`tokens` is the whole sequence. Those from `first_target` on are learnt, each with the frames it stands for."""

    samples: Samples
    tokens: list[int]
    first_target: int
    spans: list[Span] = field(default_factory=list)

    def add(self, token: int, span: Span = NO_SPAN) -> None:
        self.tokens.append(token)
        self.spans.append(span)


class Labeller:
    """Token ids come from the checkpoint, since they differ between Whisper's versions.

    With `marks_changes` the data has `<sc>`, so that packed clips of different speakers need one between them too.
    """

    def __init__(
        self, tokenizer: Any, generation: Any, max_tokens: int, settings: WhisperSettings, marks_changes: bool = False
    ) -> None:
        self.generation, self.max_tokens, self.settings = generation, max_tokens, settings
        self.marks_changes = marks_changes
        self.first_time, self.previous, self.end = tokenizer.convert_tokens_to_ids(
            ["<|0.00|>", "<|startofprev|>", "<|endoftext|>"]
        )
        backend = tokenizer.backend_tokenizer
        self.word_tokens = lru_cache(200_000)(
            lambda word: tuple(backend.encode(f" {word}", add_special_tokens=False).ids)
        )
        self.change = self.word_tokens(SPEAKER_CHANGE)
        self.word_prompt = tokenizer.get_prompt_ids(WORD_TIMES_PROMPT).tolist()

    def check(self, text: str, language: str) -> None:
        tokens = [token for word in text.split() for token in self.word_tokens(word)]
        if max(tokens) >= self.end:
            raise BadRow("one of Whisper's special tokens in the text")
        if len(tokens) > (room := self._room(Form.PLAIN, language)):
            raise BadRow(f"too many tokens ({len(tokens)}, and {room} fit)")

    def prefix(self, language: str, form: Form) -> list[int]:
        generation = self.generation
        tokens = [generation.decoder_start_token_id]
        if generation.is_multilingual:
            if f"<|{language}|>" not in generation.lang_to_id:
                raise BadRow(f"a language that the model lacks ({language})")
            tokens += [generation.lang_to_id[f"<|{language}|>"], generation.task_to_id["transcribe"]]
        elif language != "en":
            raise BadRow(f"a language that the model lacks ({language})")
        return [*tokens, generation.no_timestamps_token_id] if form is Form.PLAIN else tokens

    def clip(self, row: Row, samples: Samples, language: str) -> Clip:
        written, timed = _written_words(row["text"]), row.get("words") or []
        spans = _spans(timed, [changes for _, changes in written], math.ceil(len(samples) / FRAME_SAMPLES))
        words = [
            Word(text, self.word_tokens(text), span, self.change * changes)
            for (text, changes), span in zip(written, spans or [NO_SPAN] * len(written), strict=True)
        ]
        speakers = (word.get("speaker") or row.get("speaker") for word in (timed[:1] + timed[-1:] or [row, row]))
        return Clip(samples, language, words, *speakers)

    def windows(self, clips: list[Clip], rng: np.random.Generator) -> list[Window]:
        """Every clip, whole, in exactly one window."""
        windows, left = [], list(clips)
        while left:
            first = left.pop(0)
            form = self._draw_form(first, rng)
            packed, frames = [first], first.frames
            room = self._room(form, first.language) - first.token_count(form)
            if self.settings.pack and rng.random() >= _SINGLE_SHARE:
                others, left = left, []
                for clip in others:
                    alike = clip.language == first.language and (clip.timed or form is not Form.WORDS)
                    joined = self._following(packed[-1], clip)
                    if alike and frames + clip.frames <= WINDOW_FRAMES and joined.token_count(form) <= room:
                        packed.append(joined)
                        frames, room = frames + clip.frames, room - joined.token_count(form)
                    else:
                        left.append(clip)
            taken = {id(clip.samples) for clip in packed}
            others = [clip for clip in clips if clip.language == first.language and id(clip.samples) not in taken]
            windows.append(self._window(packed, form, room, others, rng))
        return windows

    def _following(self, before: Clip, clip: Clip) -> Clip:
        """A clip as it is labelled after another. Two clips drawn from a corpus are seldom of one unnamed speaker."""
        if (
            not self.marks_changes
            or not clip.words
            or (clip.first_speaker and clip.first_speaker == before.last_speaker)
        ):
            return clip
        return clip._replace(words=[clip.words[0]._replace(change=self.change), *clip.words[1:]])

    def _room(self, form: Form, language: str) -> int:
        prompt = self.word_prompt if form is Form.WORDS else []
        return self.max_tokens - len(prompt) - len(self.prefix(language, form)) - 1

    def _draw_form(self, clip: Clip, rng: np.random.Generator) -> Form:
        forms = [Form.WORDS] if rng.random() < self.settings.timestamp_share and clip.timed else []
        forms += [Form.SEGMENTS] if rng.random() < self.settings.segment_share else []
        return next((form for form in forms if clip.token_count(form) <= self._room(form, clip.language)), Form.PLAIN)

    def _window(self, clips: list[Clip], form: Form, room: int, others: list[Clip], rng: np.random.Generator) -> Window:
        prompt = self.word_prompt if form is Form.WORDS else []
        if form is Form.SEGMENTS and others and room > _PROMPT_TOKENS[0] and rng.random() < _PROMPT_SHARE:
            prompt = self._earlier_windows(others, min(room - 2, int(rng.integers(*_PROMPT_TOKENS))))
        samples = np.zeros(WINDOW_FRAMES * FRAME_SAMPLES, np.float32)
        window = Window(samples, [*prompt, *self.prefix(clips[0].language, form)], len(prompt) + 1)
        window.spans += [NO_SPAN] * (len(window.tokens) - window.first_target)
        offset = 0
        for clip in clips:
            samples[offset * FRAME_SAMPLES :][: len(clip.samples)] = clip.samples
            self._add_clip(window, clip, form, offset)
            offset += clip.frames
        if form is not Form.PLAIN and len(clips) > 1 and room > 0 and others:
            self._add_cut_segment(window, others[rng.integers(len(others))], offset)
        window.add(self.end)
        return window

    def _earlier_windows(self, clips: list[Clip], length: int) -> list[int]:
        """A prompt as long-form decoders pass it, with its times. Else a tuned model goes on from the last time."""
        tokens: list[int] = []
        offset = 0
        for clip in takewhile(lambda _: len(tokens) < length, clips):
            offset = (offset if offset >= clip.frames else WINDOW_FRAMES) - clip.frames
            earlier = Window(clip.samples, [self.first_time], 1)
            self._add_clip(earlier, clip, Form.SEGMENTS, offset)
            tokens[:0] = earlier.tokens[1:]
        return [self.previous, *tokens[-length:]]

    def _add_clip(self, window: Window, clip: Clip, form: Form, offset: int) -> None:
        segments = clip.segments(form)
        if clip.timed:
            bounds = [(offset + start, offset + end) for start, end in map(_extent, segments)]
        else:
            bounds = [(offset, offset + clip.frames)] * len(segments)
        edges = [offset, *((end + start) // 2 for (_, end), (start, _) in pairwise(bounds)), offset + clip.frames]
        for segment, (start, end), (before, after) in zip(segments, bounds, pairwise(edges), strict=False):
            if form is not Form.PLAIN:
                opens = window.tokens[-1] < self.first_time and form is Form.SEGMENTS
                time = min(start, _LATEST_FIRST_FRAME) if opens else start
                window.add(self.first_time + time, _around(before, start) if clip.timed else NO_SPAN)
            for word in segment:
                for token, span in zip(word.change + word.tokens, _token_spans(word, offset), strict=True):
                    window.add(token, span)
            if form is not Form.PLAIN:
                window.add(self.first_time + end, _around(end, after) if clip.timed else NO_SPAN)

    def _add_cut_segment(self, window: Window, clip: Clip, offset: int) -> None:
        """Fill the window with a segment that its end cuts off. A lone start time tells decoders to seek there."""
        if not clip.timed or window.tokens[-1] < self.first_time:
            return
        first, last = _extent(clip.segments(Form.SEGMENTS)[0])
        skipped = max(0, first - _PAUSE_FRAMES)
        start, end = offset - skipped + first, offset - skipped + last
        if start < WINDOW_FRAMES < end:
            rest = window.samples[offset * FRAME_SAMPLES :]
            rest[:] = clip.samples[skipped * FRAME_SAMPLES :][: len(rest)]
            window.add(self.first_time + start)


def _written_words(text: str) -> list[tuple[str, bool]]:
    """Each word, and whether a change of speaker comes before it."""
    return [
        (word, before == SPEAKER_CHANGE) for before, word in pairwise(["", *text.split()]) if word != SPEAKER_CHANGE
    ]


def _extent(words: list[Word]) -> Span:
    return min(word.span[0] for word in words), max(word.span[1] for word in words)


def _spans(words: list[Row], changes: list[bool], frames: int) -> list[Span]:
    """Times that never stand still, and go back only where another speaker begins; none if there is no room."""
    if len(words) != len(changes):
        return []
    spans, end = [], 0
    for word, changed in zip(words, changes, strict=True):
        if word["start"] is None or word["end"] is None:
            return []
        start = max(0 if changed else end, round(word["start"] / TIME_GRID))
        end = min(frames, max(start + 1, round(word["end"] / TIME_GRID)))
        if start >= end:
            return []
        spans.append((start, end))
    return spans


def _token_spans(word: Word, offset: int) -> list[Span]:
    """A word's frames, shared among its tokens. A change of speaker gets the first of them, a closing mark the last."""
    if word.span == NO_SPAN:
        return [NO_SPAN] * len(word.change + word.tokens)
    start, end = offset + word.span[0], offset + word.span[1]
    marks = int(len(word.tokens) > 1 and not word.text[-1].isalnum())
    cuts = np.linspace(start, end, len(word.tokens) - marks + 1)
    spans = [(math.floor(first), math.ceil(last)) for first, last in pairwise(cuts)]
    opening = [(start, min(end, start + _EDGE_FRAMES))] * len(word.change)
    return opening + spans + [(max(start, end - _EDGE_FRAMES), end)] * marks


def _around(start: int, end: int) -> Span:
    """A pause, or the frames on either side of where it would be."""
    return (start, end) if end > start else (max(0, start - 1), min(WINDOW_FRAMES, end + 1))
