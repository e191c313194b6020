"""Decoys: right transcripts made wrong on purpose, in the ways that real transcripts go wrong."""

import random
from collections.abc import Sequence

from phoasr.core.text import tone_variants

KINDS = ("replaced", "dropped", "added", "tone", "cut")


def spoil(
    words: Sequence[str], kind: str, vocabulary: Sequence[str], language: str, rng: random.Random
) -> list[str] | None:
    """The words with one fault of a kind, or nothing where they allow none. New words come from `vocabulary`."""
    spoiled, place = list(words), rng.randrange(len(words))
    if kind == "replaced":
        spoiled[place] = rng.choice(vocabulary)
    elif kind == "dropped":
        del spoiled[place]
    elif kind == "added":
        spoiled.insert(rng.randint(0, len(words)), rng.choice(vocabulary))
    elif kind == "tone":
        spoiled[place] = rng.choice(tone_variants(words[place], language) or [words[place]])
    else:
        del spoiled[-rng.randint(1, 3) :]
    return spoiled if spoiled and spoiled != list(words) else None
