"""The letters that a CTC model writes: the checkpoint's own, or new ones from the data."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoTokenizer, Wav2Vec2CTCTokenizer

from phoasr.core.text import strip_accents

_BLANK, _UNKNOWN, _SEPARATOR = "<pad>", "<unk>", "|"
_MOST_UNKNOWN = 1e-4  # of the data's letters, for the checkpoint's vocabulary to count as fitting


def count_letters(texts: Iterable[str]) -> Counter[str]:
    letters = Counter[str]()
    for text in texts:
        letters.update(text)
    del letters[" "], letters[_SEPARATOR]
    return letters


def own_tokenizer(folder: Path) -> Any | None:
    """A checkpoint that was only pre-trained, such as XLS-R, has none."""
    if any((folder / name).is_file() for name in ("vocab.json", "tokenizer.json")):
        return AutoTokenizer.from_pretrained(folder)
    return None


def casing(tokenizer: Any) -> Callable[[str], str]:
    """Some vocabularies have only capitals, and would know no letter of a lower-case label."""
    vocabulary = tokenizer.get_vocab()
    return str.upper if "E" in vocabulary and "e" not in vocabulary else str.lower


def spells(tokenizer: Any, letters: Counter[str]) -> bool:
    cased = casing(tokenizer)
    unknown = (letter for letter in letters if tokenizer.unk_token_id in tokenizer.encode(cased(letter)))
    return sum(letters[letter] for letter in unknown) <= _MOST_UNKNOWN * letters.total()


def new_tokenizer(letters: Iterable[str]) -> Wav2Vec2CTCTokenizer:
    tokens = [_BLANK, _UNKNOWN, _SEPARATOR, *sorted(letters)]
    with TemporaryDirectory() as folder:
        file = Path(folder) / "vocab.json"
        file.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
        return Wav2Vec2CTCTokenizer(file, bos_token=None, eos_token=None, clean_up_tokenization_spaces=False)


@torch.no_grad()
def inherit_head(head: Any, tokenizer: Any, old_head: Any, old_tokenizer: Any) -> None:
    """Start each letter from the old head's same or unaccented letter, so that training skips the phase of blanks."""
    cased = casing(old_tokenizer)
    old = old_tokenizer.get_vocab() | {cased(_BLANK): old_tokenizer.pad_token_id}
    for token, index in tokenizer.get_vocab().items():
        if (source := old.get(cased(token), old.get(cased(strip_accents(token))))) is not None:
            head.weight[index], head.bias[index] = old_head.weight[source], old_head.bias[source]
