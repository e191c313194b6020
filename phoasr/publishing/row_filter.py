"""Leaves out the rows under some licences, copying only the files that hold other rows as well."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from phoasr.core.build_record import BuildRecord, DataFile, SourceRecord, Tally
from phoasr.core.progress import note, progress
from phoasr.core.rows import reason_kind
from phoasr.model_cards.dataset_card import source_licenses
from phoasr.publishing.selection import Restricted


def without_rows(
    record: BuildRecord, restricted: Restricted, folder: Path, scratch: Path, configs: Collection[str] | None
) -> tuple[BuildRecord, dict[str, Path]]:
    """The record of what remains, and by path the filtered copies in `scratch` of the files that `configs` need."""
    whole = {source.name for source in record.sources if source_licenses(record, source) == restricted.get(source.name)}
    for name, licenses in restricted.items():
        named = ", ".join(license or "an unknown licence" for license in licenses)
        note(f"Leaving out {'all' if name in whole else 'the'} rows of {name} under {named}.")
    record = record.without(whole).model_copy(deep=True)
    sources, files = {source.name: source for source in record.sources}, []
    copies: dict[str, Path] = {}
    for file in progress(record.files, "leaving out rows", unit="files"):
        barred = [license for license in file.licenses if license in restricted.get(file.source, [])]
        if not barred:
            files.append(file)
            continue
        if file.splits.keys() & {"timestamped", "rejects"}:
            _discount(sources[file.source], folder / file.path, barred)
        if barred != file.licenses and (configs is None or file.splits.keys() & set(configs)):
            copies[file.path] = scratch / f"{len(copies)}.parquet"
            files.append(_copy_others(file, folder / file.path, copies[file.path], barred))
    return record.model_copy(update={"files": files}), copies


def _is_barred(rows: pa.Table, barred: list[str | None]) -> pa.ChunkedArray:
    return pc.is_in(rows["license"], pa.array(barred, pa.string()))


def _discount(source: SourceRecord, path: Path, barred: list[str | None]) -> None:
    """Take a file's barred rows out of their source's figures."""
    rows = pq.ParquetFile(path).read(["license", "duration", "rejected"])
    for row in rows.filter(_is_barred(rows, barred)).to_pylist():
        gone = Tally(rows=-1, hours=-(row["duration"] or 0) / 3600)
        reason = reason_kind(row["rejected"] or "")
        source.read += gone
        for step in source.steps:
            if reason in step.rejected:
                step.rejected[reason] += gone
                if not step.rejected[reason].rows:
                    del step.rejected[reason]
                break
            step.kept += gone


def _copy_others(file: DataFile, path: Path, copy: Path, barred: list[str | None]) -> DataFile:
    parquet = pq.ParquetFile(path)
    with pq.ParquetWriter(copy, parquet.schema_arrow, write_page_index=True) as writer:
        for group in range(parquet.num_row_groups):
            rows = parquet.read_row_group(group)
            if len(others := rows.filter(pc.invert(_is_barred(rows, barred)))):
                writer.write_table(others)
    kept = pq.ParquetFile(copy).read(["duration", "region"]).to_pylist()
    hours: Counter[str] = Counter()
    for row in kept:
        hours.update({row["region"]: (row["duration"] or 0) / 3600})
    return file.model_copy(
        update={
            "rows": len(kept),
            "hours": hours.total(),
            "bytes": copy.stat().st_size,
            "licenses": [license for license in file.licenses if license not in barred],
            "regions": {region: amount for region, amount in hours.items() if region},
        }
    )
