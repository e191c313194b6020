"""Word times in a file beside each clip: Praat's TextGrid and WhisperX's JSON."""

import itertools
import json
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from phoasr.core.rows import Word
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.exporting.clips import Clip

Interval = tuple[float, float, str]


def timed_words(clip: Clip) -> list[Word]:
    """The clip's words, none ending after it: times lie on a grid, and the clip's end need not."""
    return [
        word | {"start": min(word["start"], clip.seconds), "end": min(word["end"], clip.seconds)}
        for word in clip.row["words"] or []
        if word["word"] != SPEAKER_CHANGE and word["start"] is not None and word["end"] is not None
    ]


def write_whisperx(clips: Iterable[Clip], folder: Path) -> None:
    for clip in clips:
        segments = list(_segments(clip))
        words = [word for segment in segments for word in segment["words"]]
        result = {"segments": segments, "word_segments": words, "language": clip.row["language"]}
        clip.path.with_suffix(".json").write_text(json.dumps(result, ensure_ascii=False), "utf-8")


def _segments(clip: Clip) -> Iterator[dict[str, Any]]:
    """One for each speaker's turn."""
    words = [{key: value for key, value in word.items() if value is not None} for word in timed_words(clip)]
    if not words and clip.row["text"]:
        yield {"start": 0.0, "end": clip.seconds, "text": clip.row["text"], "words": []}
    for speaker, group in itertools.groupby(words, lambda word: word.get("speaker", clip.row["speaker"])):
        turn = list(group)
        text = " ".join(map(itemgetter("word"), turn))
        segment = {"start": turn[0]["start"], "end": turn[-1]["end"], "text": text, "words": turn}
        yield segment | ({"speaker": speaker} if speaker else {})


def write_textgrids(clips: Iterable[Clip], folder: Path) -> None:
    """A `words` tier, or one for each of several speakers, named as the Montreal Forced Aligner names them."""
    for clip in clips:
        words = timed_words(clip)
        speakers = list(dict.fromkeys(word["speaker"] for word in words))
        tiers = {
            f"{speaker} - words" if len(speakers) > 1 else "words": [
                (word["start"], word["end"], word["word"]) for word in words if word["speaker"] == speaker
            ]
            for speaker in speakers
        } | {"text": [(0.0, clip.seconds, clip.row["text"] or "")]}
        clip.path.with_suffix(".TextGrid").write_text("\n".join(_textgrid(tiers, clip.seconds)) + "\n", "utf-8")


def _textgrid(tiers: dict[str, list[Interval]], seconds: float) -> Iterator[str]:
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {seconds}")
    yield from ("tiers? <exists>", f"size = {len(tiers)}", "item []:")
    for number, (name, labelled) in enumerate(tiers.items(), 1):
        intervals = tile(labelled, seconds)
        yield f"    item [{number}]:"
        for line in ('class = "IntervalTier"', f"name = {_quoted(name)}", "xmin = 0", f"xmax = {seconds}"):
            yield f"        {line}"
        yield f"        intervals: size = {len(intervals)}"
        for place, (start, end, text) in enumerate(intervals, 1):
            yield f"        intervals [{place}]:"
            yield from (
                f"            {line}" for line in (f"xmin = {start}", f"xmax = {end}", f"text = {_quoted(text)}")
            )


def tile(labelled: list[Interval], seconds: float) -> list[Interval]:
    """Praat needs intervals that cover the clip and each have a length. A word without one joins its neighbour."""
    spoken: list[Interval] = []
    waiting: list[str] = []
    for start, end, text in labelled:
        waiting.append(text)
        if (start := max(start, spoken[-1][1] if spoken else 0.0)) < end:
            spoken.append((start, end, " ".join(waiting)))
            waiting = []
    if waiting:
        start, end, *texts = spoken.pop() if spoken else (0.0, seconds)
        spoken.append((start, end, " ".join(texts + waiting)))
    edges = [0.0, *(time for start, end, _ in spoken for time in (start, end)), seconds]
    pauses = [(start, end, "") for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    return sorted(spoken + pauses)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
