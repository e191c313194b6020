"""Finds the transcript by its values, where no column has a usual name for it."""

from typing import Any

from rapidfuzz.fuzz import ratio

from phoasr.dataset_builders.fields import AmbiguousColumns
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import squash
from phoasr.dataset_builders.trees import is_media

# Names that may mean the transcript, and do if they hold sentences.
_LOOSE_NAMES = frozenset({"caption", "content", "label", "labels", "nhan", "normalizedtext", "utterance", "wrd"})
_ALIKE_PERCENT = 70


def text_column(unread: dict[str, list[Any]], file: str, options: SourceOptions) -> str | None:
    """The one of these columns that is the transcript. Under an unknown name, sentences could as well be comments."""
    sentences = [name for name, values in unread.items() if are_sentences(values)]
    if all(name.isdecimal() for name in unread):
        # Without a header there is a transcript, even if it is short or is always the same.
        worded = [name for name, values in unread.items() if any(map(_has_letters, values))]
        sentences = sentences or [name for name in worded if any(" " in str(value) for value in unread[name])] or worded
        # LJSpeech has it twice: as written, and with its numbers spelled out.
        fitting = sentences[:1] if _are_alike([unread[name] for name in sentences]) else []
    else:
        fitting = [name for name in sentences if squash(name) in _LOOSE_NAMES]
    if sentences and len(fitting) != 1:
        raise AmbiguousColumns(file, "text", sentences, options)
    return next(iter(fitting), None)


def are_sentences(values: list[Any], words: int = 2) -> bool:
    sentences = {value for value in values if _has_letters(value) and len(value.split()) >= words}
    # Names of speakers and topics repeat.
    return 2 * len(sentences) > len(values)


def is_audio_path(value: Any) -> bool:
    path = value.get("path") if isinstance(value, dict) else value
    return isinstance(path, str) and is_media(path.strip())


def _has_letters(value: Any) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value)) and not is_audio_path(value)


def _are_alike(columns: list[list[Any]]) -> bool:
    texts = [" ".join(map(str, column))[:10_000].lower() for column in columns]
    return all(ratio(texts[0], other) > _ALIKE_PERCENT for other in texts[1:])
