"""Counts every metric that matched transcripts allow."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from phoasr.core import metrics
from phoasr.core.metrics import Counts
from phoasr.core.metrics.edits import normalised_counts
from phoasr.core.progress import progress
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.evaluation.matching import Pair
from phoasr.evaluation.transcripts import Transcript, join

METRICS = ("o_wer", "n_wer", "cer", "f1", "miou", "cp_wer", "cp_cer")

_BATCH_ROWS = 2_000

# Some metrics' counts for references and hypotheses in one language.
_Count = Callable[[Sequence[Transcript], Sequence[Transcript], str], dict[str, Counts]]


class Measured(NamedTuple):
    """A metric's counts, and the reference that each row of them is for."""

    references: list[Transcript]
    counts: Counts


def measure(pairs: list[Pair], collar: float) -> dict[str, Measured]:
    """The metrics that the pairs allow. Each reference has its language."""

    def count_times(said: Sequence[Transcript], heard: Sequence[Transcript], language: str) -> dict[str, Counts]:
        words = [row.words for row in said], [row.words for row in heard]
        return {"f1": metrics.f1_counts(*words, language, collar), "miou": metrics.iou_counts(*words, language)}

    measured = _measure(pairs, _count_text, "scoring text")
    if any(said.words for said, _ in pairs) and any(heard.words for _, heard in pairs):
        timed = [(said, heard) for said, heard in pairs if said.words or not said.text]
        measured |= _measure(timed, count_times, "scoring times")
    if _named([said for said, _ in pairs]) and _named([heard for _, heard in pairs]):
        measured |= _measure(_recordings(pairs), _count_conversations(_by_speaker), "scoring speakers")
    elif any(len(_by_turn(transcript)) > 1 for pair in pairs for transcript in pair):
        measured |= _measure(pairs, _count_conversations(_by_turn), "scoring turns")
    return measured


def _measure(pairs: list[Pair], count: _Count, label: str) -> dict[str, Measured]:
    counts: dict[str, list[Counts]] = defaultdict(list)
    references: list[Transcript] = []
    with progress(None, label, total=len(pairs)) as bar:
        for language, alike in groupby(sorted(pairs, key=_language), key=_language):
            said, heard = zip(*alike, strict=True)
            references += said
            for start in range(0, len(said), _BATCH_ROWS):
                batch = slice(start, start + _BATCH_ROWS)
                for metric, values in count(said[batch], heard[batch], language).items():
                    counts[metric].append(values)
                bar.update(len(said[batch]))
    return {metric: Measured(references, np.concatenate(batches)) for metric, batches in counts.items()}


def _language(pair: Pair) -> str:
    return str(pair[0].language)


def _count_text(said: Sequence[Transcript], heard: Sequence[Transcript], language: str) -> dict[str, Counts]:
    texts = [row.text or "" for row in said], [row.text or "" for row in heard]
    words, characters = normalised_counts(*texts, language)
    return {"o_wer": metrics.o_wer_counts(*texts), "n_wer": words, "cer": characters}


def _count_conversations(split: Callable[[Transcript], list[str]]) -> _Count:
    def count(said: Sequence[Transcript], heard: Sequence[Transcript], language: str) -> dict[str, Counts]:
        sides = list(map(split, said)), list(map(split, heard))
        return {"cp_wer": metrics.cp_wer_counts(*sides, language), "cp_cer": metrics.cp_cer_counts(*sides, language)}

    return count


def _named(transcripts: Sequence[Transcript]) -> bool:
    return any(row.turns for row in transcripts) and all(row.turns or not row.text for row in transcripts)


def _recordings(pairs: list[Pair]) -> list[Pair]:
    sessions = defaultdict(list)
    for said, heard in pairs:
        sessions[str(said.session)].append(
            (said, replace(heard, offset=said.offset) if heard.offset is None else heard)
        )
    return [
        (join(name, [said for said, _ in parts]), join(name, [heard for _, heard in parts]))
        for name, parts in sessions.items()
    ]


def _by_speaker(transcript: Transcript) -> list[str]:
    texts = defaultdict(list)
    for speaker, text in transcript.turns:
        texts[speaker].append(text)
    return [" ".join(said) for said in texts.values()]


def _by_turn(transcript: Transcript) -> list[str]:
    if not transcript.turns:
        return (transcript.text or "").split(SPEAKER_CHANGE)
    runs = groupby(transcript.turns, key=lambda turn: turn.speaker)
    return [" ".join(turn.text for turn in run) for _, run in runs]
