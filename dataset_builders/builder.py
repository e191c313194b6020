"""The `datasets` builder of a source. Its config is named after the layout."""

import itertools
from collections.abc import Iterator
from typing import Any

import datasets
import pyarrow as pa

from phoasr.core.rows import COLUMNS, HINTS, to_table
from phoasr.dataset_builders.source import Source

_COLUMNS = COLUMNS | HINTS | {"outside": pa.bool_()}
_BATCH_ROWS = 100


class SourceBuilder(datasets.ArrowBasedBuilder):
    """Writes Arrow tables, since `Audio` cannot encode examples without torchcodec."""

    def __init__(self, source: Source, cache_dir: str | None = None) -> None:
        self.source = source
        # Local audio is referred to by path, so a copy of the source in another place needs its own cache.
        version = datasets.fingerprint.Hasher.hash([source.origin, source.fingerprint()])
        super().__init__(cache_dir, dataset_name=source.name, config_name=source.layout.kind, hash=version)

    def _info(self) -> datasets.DatasetInfo:
        features = datasets.Features.from_arrow_schema(pa.schema(_COLUMNS))
        features["audio"] = datasets.Audio(decode=False)
        source = self.source
        return datasets.DatasetInfo(
            features=features, license=source.license or "", citation=source.credit or "", homepage=source.url or ""
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Rows may be in no split yet, so the source's own splits stay in a column.
        return [datasets.SplitGenerator("train")]

    def _generate_tables(self) -> Iterator[tuple[Any, pa.Table]]:
        rows = self.source.rows()
        for number, batch in enumerate(iter(lambda: list(itertools.islice(rows, _BATCH_ROWS)), [])):
            yield datasets.builder.Key(0, number), to_table(batch, _COLUMNS)
