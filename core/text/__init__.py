"""Text rules: one spelling, the spoken form of what is written, and words for comparing transcripts."""

from phoasr.core.text.characters import SPEAKER_CHANGE, strip_accents
from phoasr.core.text.forms import (
    Expansion,
    comparable_words,
    expand_words,
    in_english_letters,
    normalize,
    plain_words,
    spoken_words,
    tidy,
    tone_variants,
    unspeakable,
    write_numbers,
)
from phoasr.core.text.lexicon import Lexicon
from phoasr.core.text.pairing import comparable_pair
from phoasr.core.text.vi.syllables import place_tones

__all__ = [
    "SPEAKER_CHANGE",
    "Expansion",
    "Lexicon",
    "comparable_pair",
    "comparable_words",
    "expand_words",
    "in_english_letters",
    "normalize",
    "place_tones",
    "plain_words",
    "spoken_words",
    "strip_accents",
    "tidy",
    "tone_variants",
    "unspeakable",
    "write_numbers",
]
