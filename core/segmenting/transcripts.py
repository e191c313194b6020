"""From a recording and its text to clips, each with the words that are said in it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from phoasr.core.segmenting.activity import Activity, Mask
from phoasr.core.segmenting.clips import Clip, speech_clips
from phoasr.core.segmenting.emissions import Alphabet, hear
from phoasr.core.segmenting.matching import believed
from phoasr.core.segmenting.pauses import Lengths, gather, span_of
from phoasr.core.segmenting.phrases import Phrases, Word
from phoasr.core.segmenting.recording import Recording
from phoasr.core.segmenting.script import Passage, ends_sentence, passages
from phoasr.core.segmenting.search import Place, find_places

if TYPE_CHECKING:
    from phoasr.core.models.ctc import CtcModel

# A pause of this many seconds ends a clip anywhere. A place in the text is worth some of them.
_PAUSE = 2.0
_AFTER_SENTENCE, _AFTER_LINE, _AFTER_COMMA = 2.0, 1.75, 0.3
# Where a text earns this share, the model hears it letter for letter, and its word times can be cut by.
_PRECISE = 0.85
# Where a weak model loses up to this many words of a passage, they may well be said in what it keeps.
_FEW_WORDS = 5


@dataclass(frozen=True)
class Text:
    """All the words of some passages, the number of each passage's first word, and each word's passage."""

    passages: list[Passage]
    words: list[str]
    firsts: list[int]
    owners: list[int]

    @classmethod
    def of(cls, passages: list[Passage]) -> "Text":
        words = [word for passage in passages for word in passage.words]
        firsts = list(accumulate((len(passage.words) for passage in passages), initial=0))
        return cls(passages, words, firsts, [number for number, passage in enumerate(passages) for _ in passage.words])


def aligned_clips(
    model: "CtcModel",
    recording: Recording,
    sides: Sequence[Activity],
    cues: Iterable[Mapping[str, Any]],
    language: str,
    lengths: Lengths,
) -> list[Clip]:
    """Clips with their text; then, each with its reason, the speech and the text that are left over."""
    alphabet = Alphabet(model, language)
    text = Text.of(list(passages(cues, language, alphabet.spell)))
    anyone = Activity(np.max([side.levels for side in sides], axis=0), np.any([side.speech for side in sides], axis=0))
    emissions = hear(model, recording, anyone, list(alphabet.columns))
    places = find_places(text.passages, emissions, anyone)
    found = believed(text.passages, places, anyone, emissions.certainty)
    words = [word for number in found for word in _timed_words(text, number, places[number], sides)]
    letters = emissions.heard()[0] * emissions.frame_seconds
    clips, used = [], np.zeros(len(text.words), bool)
    for side, activity in enumerate(sides):
        own = sorted((word for speaker, word in words if speaker == side), key=lambda word: word.start)
        own_letters = letters[activity.is_speech(letters)]
        kept = list(_clips(text, Phrases(activity, own_letters), own, side, replace(lengths, pause=_PAUSE)))
        for _, span in kept:
            used[span] = True
        clips += [clip for clip, _ in kept]
        clips += _unused_speech(activity, [clip for clip, _ in kept], side, lengths)
    if not found:
        return [*clips, Clip(None, text=" ".join(text.words), problem="text of another recording")]
    return [*clips, *_unused_text(text, used, set(found))]


def _timed_words(text: Text, number: int, place: Place, sides: Sequence[Activity]) -> Iterator[tuple[int, Word]]:
    """The words of a passage, each with the side that says it."""
    heard = np.flatnonzero(~np.isnan(place.times[:, 0])).tolist()
    edges = [text.firsts[number], *(text.firsts[number] + index for index in heard[1:]), text.firsts[number + 1]]
    times = place.times[heard].tolist()
    speaking = np.array([[side.spoken(start, end) / (end - start) for side in sides] for start, end in times])
    # Where both speak, or neither, a word goes with the rest of its passage.
    speaking[:, speaking.sum(axis=0).argmax()] += 0.9
    for (start, end), first, stop, shares in zip(times, edges, edges[1:], speaking, strict=False):
        yield int(shares.argmax()), Word(first, stop, start, end, _bonus(text, first), place.fit.share >= _PRECISE)


def _bonus(text: Text, first: int) -> float:
    before, passage = text.passages[text.owners[first - 1]], text.passages[text.owners[first]]
    if before.speaker and passage.speaker and before.speaker != passage.speaker:
        return math.inf
    if ends_sentence(text.words[first - 1]):
        return _AFTER_SENTENCE
    if before is not passage and before.closes:
        return _AFTER_LINE
    return _AFTER_COMMA if text.words[first - 1].endswith((",", ";", ":")) else 0.0


def _clips(
    text: Text, phrases: Phrases, words: list[Word], side: int, lengths: Lengths
) -> Iterator[tuple[Clip, slice]]:
    found = phrases.pieces(words)
    lost = Counter(text.owners[word.first] for word in set(words) - {word for _, word in found} if not word.is_precise)
    if doubtful := {owner for owner, count in lost.items() if count <= _FEW_WORDS and text.passages[owner].is_whole}:
        found = phrases.pieces([word for word in words if text.owners[word.first] not in doubtful])
    pieces = [piece for piece, _ in found]
    for group in gather(pieces, lengths):
        span = slice(found[group.start][1].first, found[group.stop - 1][1].stop)
        speakers = {text.passages[owner].speaker for owner in text.owners[span]}
        speaker = speakers.pop() if len(speakers) == 1 else None
        yield Clip(span_of(pieces[group], lengths), side, " ".join(text.words[span]), speaker), span


def _unused_speech(activity: Activity, kept: list[Clip], side: int, lengths: Lengths) -> list[Clip]:
    left = activity.without([clip.span for clip in kept if clip.span])
    return [replace(clip, problem=clip.problem or "speech without text") for clip in speech_clips(left, side, lengths)]


def _unused_text(text: Text, used: Mask, found: set[int]) -> Iterator[Clip]:
    for (owner, is_used), group in groupby(range(len(text.words)), lambda index: (text.owners[index], used[index])):
        if not is_used:
            problem = "text runs into speech without text" if owner in found else "text not found in the audio"
            yield Clip(None, text=" ".join(text.words[index] for index in group), problem=problem)
