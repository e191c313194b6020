"""Archives that are opened only when their rows are read."""

import re
from collections.abc import Callable, Iterable, Iterator

from phoasr.core.rows import Row
from phoasr.dataset_builders.archives import Unpacked
from phoasr.dataset_builders.layouts.base import Estimate, Layout
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.spellings import file_split
from phoasr.dataset_builders.tables import is_table
from phoasr.dataset_builders.trees import Tree


def are_shards(tree: Tree, archives: list[str]) -> bool:
    """Whether these are WebDataset's numbered tars, each whole in itself. A manifest may name files in any of them."""
    return all(re.search(r"\d\.tar$", name) for name in archives) and not any(map(is_table, tree.names))


class Deferred(Layout):
    """So a dry run downloads nothing, and of many shards one is open at a time. `recognise` gives a tree's layout."""

    kind = "archives"

    def __init__(
        self, tree: Tree, options: SourceOptions, archives: list[str], recognise: Callable[[Tree], Layout]
    ) -> None:
        super().__init__(tree, options)
        self._archives, self._recognise = archives, recognise

    def rows(self) -> Iterator[Row]:
        groups = [[name] for name in self._archives] if are_shards(self.tree, self._archives) else [self._archives]
        for group in groups:
            if len(group) > 1 or self.wants(file_split(group[0]) or self.options.split):
                yield from self._recognise(Unpacked(self.tree, group)).rows()

    def stamps(self) -> Iterable[str]:
        return map(self.tree.stamp, self._archives)

    def estimate(self) -> Estimate:
        return Estimate(None, None, self.tree.download_bytes(self._archives))
