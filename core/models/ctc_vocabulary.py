"""Between words and the tokens of a CTC model, whether those are letters or parts of words."""

import itertools
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from phoasr.core.text import SPEAKER_CHANGE, in_english_letters, plain_words, strip_accents

_SPECIAL = re.compile(r"<.+>|\[.+\]")


class Vocabulary:
    """`subwords` is the `tokenizers.Tokenizer` of a model whose tokens are not single letters."""

    def __init__(self, ids: Mapping[str, int], blank: int, subwords: Any = None) -> None:
        self.blank, self._subwords = blank, subwords
        self.separator = ids.get("|", ids.get(" "))
        plain = {id: piece for piece, id in ids.items() if id != blank and not _SPECIAL.fullmatch(piece)}
        self._pieces = plain | {id: piece for piece, id in ids.items() if piece == SPEAKER_CHANGE}
        lettered = {id: piece for id, piece in plain.items() if any(map(_is_letter, piece))}
        # The tokens that stand for sounds, and for each the one of lower case that stands for the same.
        self.letters = np.array(list(lettered))
        self.lower_letters = np.array([ids.get(piece.lower(), id) for id, piece in lettered.items()])
        self._ids = {piece.lower(): ids.get(piece.lower(), id) for id, piece in plain.items()}
        self._alphabet = set("".join(self._ids))
        self._upper = "".join(lettered.values()).isupper()
        self._english = all(letter.isascii() for letter in self._alphabet if letter.isalpha())

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The letters in a wav2vec2 model's `vocab.json`, with the blank that it was trained with."""
        ids, config = (json.loads((folder / name).read_bytes()) for name in ("vocab.json", "config.json"))
        added = folder / "added_tokens.json"
        ids |= json.loads(added.read_bytes()) if added.is_file() else {}
        return cls({piece: id for piece, id in ids.items() if id < config["vocab_size"]}, config["pad_token_id"])

    def spell(self, spoken: str, language: str) -> list[str]:
        """The words of a text in the model's own letters. A word with none of them is left out."""
        words = plain_words(spoken, language)
        fitted = (map(self._nearest, in_english_letters(word, language) if self._english else word) for word in words)
        return [word for word in map("".join, fitted) if word]

    def tokens(self, spoken: str, language: str) -> list[int]:
        words = self.spell(spoken, language)
        if self._subwords:
            text = " ".join(words)
            return self._subwords.encode(text.upper() if self._upper else text, add_special_tokens=False).ids
        ids = self._ids | {" ": self.separator}
        return [id for letter in " ".join(words) if (id := ids.get(letter)) is not None]

    def text(self, frames: Iterable[int]) -> str:
        """What a token for each frame spells. Capitals go where the model has nothing else."""
        ids = [id for id, _ in itertools.groupby(frames) if id in self._pieces]
        if self._subwords:
            text = self._subwords.decode(ids, skip_special_tokens=False)
        else:
            text = "".join(" " if id == self.separator else self._pieces[id] for id in ids)
        text = text.replace(SPEAKER_CHANGE, f" {SPEAKER_CHANGE} ")
        return unicodedata.normalize("NFC", " ".join((text.lower() if self._upper else text).split()))

    def coverage(self, spoken: str, language: str) -> float:
        """The share of a text's letters that the model has as they are, accents included."""
        letters = list(filter(_is_letter, "".join(plain_words(spoken, language))))
        return sum(self._has(letter) for letter in letters) / len(letters) if letters else 1.0

    def _has(self, letter: str) -> bool:
        return unicodedata.normalize("NFC", self._nearest(letter)) == letter

    def _nearest(self, letter: str) -> str:
        forms = (letter, unicodedata.normalize("NFD", letter), strip_accents(letter))
        return next((form for form in forms if self._alphabet.issuperset(form)), "")


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"
