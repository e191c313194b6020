"""Deals real clips into conversations, with a Markov chain for who speaks next."""

import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice

from phoasr.dataset_builders.conversations.settings import MixSettings

# Each speaker's clips, by their ids.
Speakers = Mapping[str, Sequence[str]]


def deal(groups: Sequence[Speakers], stay: float, settings: MixSettings, seed: int) -> list[list[str]]:
    """The clips of each conversation, in order. Only speakers of one group meet.

    Each clip is used once. A number of conversations that needs more clips starts on them again.
    """

    def one_round(number: int) -> list[list[str]]:
        rng = random.Random(f"{seed} {number}")
        conversations = [clips for speakers in groups for clips in _conversations(speakers, stay, settings, rng)]
        rng.shuffle(conversations)
        return conversations

    if settings.conversations is None or all(len(speakers) < 2 for speakers in groups):
        return one_round(0)
    return list(islice((clips for number in count() for clips in one_round(number)), settings.conversations))


def _conversations(speakers: Speakers, stay: float, settings: MixSettings, rng: random.Random) -> Iterator[list[str]]:
    left = {speaker: rng.sample(sorted(clips), len(clips)) for speaker, clips in sorted(speakers.items())}
    # A place for each clip, so that speakers with many take part more often and few clips are left over.
    queue = deque(rng.sample(names := [speaker for speaker, clips in left.items() for _ in clips], len(names)))
    while len(left) >= 2:
        present: list[str] = []
        size = min(len(left), rng.randint(*settings.speakers))
        while len(present) < size:
            if (speaker := queue.popleft()) in left:
                queue.append(speaker)
                present += [speaker] * (speaker not in present)
        yield list(_turns(present, left, stay, settings.turns, rng))


def _turns(present: list[str], left: dict[str, list[str]], stay: float, most: int, rng: random.Random) -> Iterator[str]:
    """Takes its clips out of `left`, and ends early when nobody else has one."""
    speaker, changed = present[0], False
    for turn in range(1, most + 1):
        yield left[speaker].pop()
        if not left[speaker]:
            del left[speaker]
        if speaker in left and rng.random() < stay and (changed or turn < most - 1):
            continue
        if not (others := [other for other in present if other != speaker and other in left]):
            return
        speaker, changed = rng.choice(others), True
