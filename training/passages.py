"""Cuts files of prose into passages of whole sentences, about as long as clips."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
from datasets import Dataset

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.files import parse_json_lines, read_lines
from phoasr.core.hub import CARD
from phoasr.core.loading import OpenedDataset
from phoasr.core.progress import note, progress
from phoasr.core.punctuation import ends_sentence
from phoasr.core.rows import SPLITS, stable_rank
from phoasr.core.text import tidy
from phoasr.training.train_punctuation import PunctuationSettings

_SUFFIXES = (".txt", ".jsonl")
# A passage takes in sentences until it has some number of words up to this one.
_ENOUGH_WORDS = 45
# Nobody reads these aloud.
_ASIDE = re.compile(r" ?(?:\([^()]*\)|\[[^\[\]]*\])")
_BETWEEN_SENTENCES = re.compile(r"""(?:(?<=[.?!])|(?<=[.?!]["'])) (?=\W{0,3}(\w))""")


def open_prose(settings: PunctuationSettings) -> OpenedDataset | None:
    """The settings' dataset if it is a text or JSON Lines file, or a folder of them that is no build."""
    path = Path(settings.dataset).expanduser().absolute()
    if not (files := _text_files(path, settings.out.expanduser().absolute())):
        return None
    splits, digest = defaultdict(list), hashlib.sha256()
    for file in files:
        name, count = file.relative_to(path.parent).as_posix(), 0
        for number, split, lines in progress(_documents(file, settings.text_column), name, unit="texts"):
            for text in passages(lines, settings.language):
                count += 1
                # Validation holds out whole recordings, and so whole documents.
                splits[split].append({"id": f"{name}:{count}", "recording": f"{name}:{number}", "text": text})
                digest.update(f"{split} {text}\n".encode())
        if not count:
            note(f"{name} has no text.")
    if not splits:
        raise PhoasrError(f"{path.name} has no text to learn from. --text-column names its key in JSON Lines.")
    commit, columns = digest.hexdigest()[:16], ["id", "recording", settings.text_column]
    tables = {split: pa.Table.from_pylist(rows).rename_columns(columns) for split, rows in splits.items()}
    datasets = {split: Dataset(table, fingerprint=commit + split) for split, table in tables.items()}
    return OpenedDataset(datasets, "default", f"local-{commit}", [*filter(None, [settings.text_license])])


def passages(lines: Iterable[str], language: str) -> Iterator[str]:
    """Runs of whole sentences. Anything else, such as a heading, comes alone, to be set aside with its reason."""
    held: list[str] = []
    missing = 0
    for sentence in _sentences(lines, language):
        whole = is_whole(sentence)
        if held and (missing <= 0 or not whole):
            yield " ".join(held)
            held = []
        if not whole:
            yield sentence
            continue
        if not held:
            missing = 1 + stable_rank(0, sentence) % _ENOUGH_WORDS
        held.append(sentence)
        missing -= sentence.count(" ") + 1
    if held:
        yield " ".join(held)


def is_whole(text: str) -> bool:
    """Whether a text starts and ends as sentences do, with capitals that mean something."""
    first = next(filter(str.isalnum, text), "a")
    return ends_sentence(text[-4:]) and not first.islower() and not text.isupper() and not text.islower()


def _text_files(path: Path, out: Path) -> list[Path]:
    if path.is_file():
        if path.suffix.lower() not in _SUFFIXES:
            raise PhoasrError(f"{path.name} is not a .txt or .jsonl file. Save the text as one of those.")
        return [path]
    if (path / CARD).is_file() and any(path.rglob("*.parquet")):
        return []
    found = (file for file in path.rglob("[!.]*") if file.suffix.lower() in _SUFFIXES and file.is_file())
    return sorted(file for file in found if not file.is_relative_to(out))


def _documents(file: Path, column: str) -> Iterator[tuple[int, str, Iterable[str]]]:
    """Each document's number, split and lines."""
    if file.suffix.lower() == ".txt":
        yield 1, "train", read_lines(file)
        return
    skipped = []
    for number, record in parse_json_lines(read_lines(file), file.name):
        if isinstance(record, BadRow) or not isinstance(text := record.get(column), str):
            skipped.append(number)
        else:
            yield number, record["split"] if record.get("split") in SPLITS else "train", text.splitlines()
    if skipped:
        note(f"Skipped {len(skipped):,} lines of {file.name}, from line {skipped[0]}: not JSON with `{column}`.")


def _sentences(lines: Iterable[str], language: str) -> Iterator[str]:
    for paragraph in _unwrapped(lines):
        text, start = tidy(_ASIDE.sub("", paragraph), language), 0
        for gap in _BETWEEN_SENTENCES.finditer(text):
            if not gap[1].islower():
                yield text[start : gap.start()]
                start = gap.end()
        if text:
            yield text[start:]


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    """A line that starts in lower case, after one that ends no sentence, goes on with it."""
    held: list[str] = []
    for line in map(str.strip, lines):
        if held and not (line[:1].islower() and held[0] and not held[0].islower() and not ends_sentence(held[-1][-4:])):
            yield " ".join(held)
            held = []
        held.append(line)
    yield " ".join(held)
