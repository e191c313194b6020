"""Tables about speakers that lie beside a corpus: `spk2gender`, `genders.txt`, `speaker-metadata.tsv`."""

import posixpath
import re
from collections.abc import Iterator

from phoasr.core.rows import Row
from phoasr.dataset_builders import spellings
from phoasr.dataset_builders.cells import keyed_lines, split_lines
from phoasr.dataset_builders.fields import our_name, read_fields
from phoasr.dataset_builders.trees import Tree

_GENDER_LISTS = ("genders.txt", "spk2gender")
_TABLE = re.compile(r"speakers?([-_](metadata|info))?\.[ct]sv")
_LABELS = ("speaker", "gender", "age", "region", "province")


def speaker_labels(tree: Tree) -> dict[str, Row]:
    """What is known of each speaker."""
    labels: dict[str, Row] = {}
    for name in tree.names:
        file = posixpath.basename(name).lower()
        if file in _GENDER_LISTS and not tree.is_outside(name):
            labels |= {speaker: {"gender": spellings.gender(value)} for speaker, value in keyed_lines(tree.lines(name))}
        elif _TABLE.fullmatch(file) and not tree.is_outside(name):
            labels |= {row["speaker"]: row for row in _table(tree, name) if "speaker" in row}
    return labels


def _table(tree: Tree, name: str) -> Iterator[Row]:
    first = next(tree.lines(name), "")
    rows = (cells for _, cells in split_lines(tree.lines(name), max("\t;,", key=first.count)))
    header = next(rows, [])
    named = {"speaker" if our_name(cell) == "id" else our_name(cell): cell for cell in header}
    columns = {ours: named[ours] for ours in _LABELS if ours in named}
    return (read_fields(dict(zip(header, cells, strict=False)), columns) for cells in rows)
