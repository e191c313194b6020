"""The letters or parts of words that a CTC model writes: the checkpoint's own, or new ones from the data."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoTokenizer, ParakeetTokenizer, Wav2Vec2CTCTokenizer

from phoasr.core.text import SPEAKER_CHANGE, strip_accents

_BLANK, _UNKNOWN, _SEPARATOR = "<pad>", "<unk>", "|"
_MOST_UNKNOWN = 1e-4  # of the data's letters, for the checkpoint's vocabulary to count as fitting
_SUBWORDS = 1024


def count_letters(words: Counter[str]) -> Counter[str]:
    letters = Counter[str]()
    for word, count in words.items():
        for letter in word:
            letters[letter] += count
    del letters[_SEPARATOR]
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


def subword_tokenizer(words: Counter[str]) -> ParakeetTokenizer:
    """For a model with too few frames a second to write each letter."""
    subwords = Tokenizer(models.BPE(unk_token=_UNKNOWN))
    subwords.pre_tokenizer, subwords.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=_SUBWORDS, min_frequency=2, special_tokens=[_UNKNOWN, _BLANK], show_progress=False
    )
    subwords.train_from_iterator((" ".join([word] * count) for word, count in words.items()), trainer)
    return ParakeetTokenizer(
        tokenizer_object=subwords, pad_token=_BLANK, unk_token=_UNKNOWN, clean_up_tokenization_spaces=False
    )


@torch.no_grad()
def new_head(old_head: Any, tokenizer: Any, old_tokenizer: Any | None) -> Any:
    """Each token starts from the old head's same or unaccented one, so that training skips the phase of blanks."""
    kernel = {} if isinstance(old_head, torch.nn.Linear) else {"kernel_size": 1}
    head = type(old_head)(old_head.weight.shape[1], len(tokenizer), **kernel)
    if old_tokenizer is None:
        return head
    cased = casing(old_tokenizer)
    old = old_tokenizer.get_vocab() | {cased(_BLANK): old_tokenizer.pad_token_id}
    for token, index in tokenizer.get_vocab().items():
        source = next((old[form] for form in (token, cased(token), cased(strip_accents(token))) if form in old), None)
        if source is not None and source < len(old_head.weight):
            head.weight[index], head.bias[index] = old_head.weight[source], old_head.bias[source]
        elif token == SPEAKER_CHANGE:
            # So that a model which gains only this token starts by writing what it did.
            head.weight[index], head.bias[index] = 0, 0
    return head
