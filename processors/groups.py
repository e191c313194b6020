"""Rows grouped by a column, as arrays, so that `balance` and `split` handle millions of them."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import Row, stable_rank

# One number a row: the same for rows of one group, and -1 for a row in no group.
Codes = NDArray[np.int64]
Mask = NDArray[np.bool_]


def strings(table: pa.Table, column: str) -> pa.Array:
    """A column as text, all null if the table lacks it."""
    if column not in table.column_names:
        return pa.nulls(len(table), pa.string())
    return table[column].cast(pa.string()).combine_chunks()


def encode(values: pa.Array) -> tuple[Codes, pa.Array]:
    """Each value's code, and the distinct values in the order of their codes."""
    encoded = values.dictionary_encode()
    return encoded.indices.fill_null(-1).to_numpy().astype(np.int64), encoded.dictionary


def among(values: pa.Array, *wanted: str) -> Mask:
    import pyarrow.compute as pc

    return pc.is_in(values, pa.array(wanted)).to_numpy(zero_copy_only=False)


def ranks(values: pa.Array, seed: int) -> NDArray[np.uint64]:
    return np.fromiter((stable_rank(seed, value) for value in values.to_pylist()), np.uint64, len(values))


def connect(keys: list[Codes]) -> Codes:
    """Groups in which rows that share any key are together, directly or through other rows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(keys[0])
    links = []
    for codes in keys:
        (rows,) = np.nonzero(codes >= 0)
        member = np.zeros(codes.max(initial=-1) + 1, np.int64)
        member[codes[rows]] = rows
        links.append(np.stack([rows, member[codes[rows]]]))
    starts, ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def count_groups(codes: Codes) -> int:
    """A row in no group counts as one of its own."""
    return int(np.count_nonzero(np.bincount(codes[codes >= 0])) + np.count_nonzero(codes < 0))


def fit_for(row: Row, fitted: dict[str, Any] | None, step: str) -> dict[str, Any]:
    """The fit of a step that looks rows up by their id."""
    if fitted is None:
        raise PhoasrError(f"{step} depends on all rows: use {step.capitalize()}(...).fit(Corpus.of(dataset)).")
    if row["id"] is None:
        raise PhoasrError(f"{step} tells rows apart by their `id`. Add a column of unique ids to the dataset.")
    return fitted
