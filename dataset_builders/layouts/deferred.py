"""Archives on the Hub, whose layout shows only once they are downloaded."""

from collections.abc import Callable, Iterable, Iterator

from phoasr.core.rows import Row
from phoasr.dataset_builders.layouts.base import Estimate, Layout
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.trees import Tree


class Deferred(Layout):
    """Downloads nothing until rows are read, so that a dry run stays dry."""

    kind = "archives"

    def __init__(self, tree: Tree, options: SourceOptions, archives: list[str], fetch: Callable[[], Layout]) -> None:
        super().__init__(tree, options)
        self._archives, self._fetch = archives, fetch

    def rows(self) -> Iterator[Row]:
        return self._fetch().rows()

    def stamps(self) -> Iterable[str]:
        return map(self.tree.stamp, self._archives)

    def estimate(self) -> Estimate:
        return Estimate(None, None, self.tree.download_bytes(self._archives))
