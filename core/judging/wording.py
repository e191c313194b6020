"""The form in which a transcript is judged, whatever its case, punctuation, tone placement or digits."""

from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from phoasr.core.text import Expansion, expand_words, plain_words, write_numbers


class Said(NamedTuple):
    """A plain word, and the index in `text.split()` of the word that it comes from."""

    word: str
    origin: int


def said_words(text: str, language: str) -> list[Said]:
    """Numbers, their units and symbols as they are said, and everything else as it is written."""
    said: list[Said] = []
    after_number = False
    for origin, (written, readings) in enumerate(expand_words(text, language)):
        is_number = any(map(str.isdigit, written))
        as_written = any(map(str.isalpha, written)) and not is_number and not after_number
        said += [Said(word, origin) for word in plain_words(written if as_written else readings[0], language)]
        after_number = is_number
    return said


def with_digits(said: list[Said], language: str) -> tuple[list[Expansion], list[int]]:
    """The words with numbers back in digits, so that all their readings can be tried, and each one's origin."""
    words = [word for word, _ in said]
    expansions = expand_words(write_numbers(" ".join(words), language), language)
    edits = Levenshtein.opcodes(words, [written for written, _ in expansions])
    places = [edit.src_start + step for edit in edits for step in range(edit.dest_end - edit.dest_start)]
    return expansions, [said[min(place, len(said) - 1)].origin for place in places]
