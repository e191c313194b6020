"""Uploads a build to the Hub as a tagged version."""

import tempfile
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from phoasr.core import hub
from phoasr.core.build_record import RECORD_FILE, BuildRecord, DataFile
from phoasr.core.errors import PhoasrError
from phoasr.core.progress import note
from phoasr.model_cards import dataset_card
from phoasr.publishing import selection
from phoasr.publishing.row_filter import without_rows


def push(
    folder: str | Path,
    repo: str,
    *,
    tag: str,
    configs: Collection[str] | None = None,
    public: bool = False,
    leave_out: Collection[str] = (),
    leave_out_restricted: bool = False,
    licenses: Mapping[str, str] | None = None,
    allow_outside: bool = False,
    dry_run: bool = False,
) -> str | None:
    """Upload a build's data, card and record, then tag the commit and return it. A dry run returns None.

    The dataset is private unless `public`, and then every row needs a licence that allows sharing. `licenses` states
    that of a source where it is unknown. `leave_out` names sources to omit; local-only ones always are.
    """
    folder, stated = Path(folder).expanduser(), licenses or {}
    built = BuildRecord.read(folder)
    selection.check_names("source", [*leave_out, *stated], [source.name for source in built.sources])
    record = selection.shareable_sources(built, leave_out)
    selection.check_files(folder, record)
    restricted = selection.restricted_licenses(record, stated)
    with ExitStack() as stack:
        copies: dict[str, Path] = {}
        if leave_out_restricted:
            # On the build's disk, since the copies can be as large as a source.
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix=".push-", dir=folder))
            record, copies = without_rows(record, restricted, folder, Path(scratch), configs)
        record = selection.only_configs(record, configs)
        if not allow_outside:
            selection.refuse_outside(record)
        if public and not leave_out_restricted:
            selection.refuse_restricted(record, restricted)
        record = selection.with_licenses(record, stated)
        contents: dict[str, Path | bytes] = {
            **{file.path: copies.get(file.path, folder / file.path) for file in record.files},
            RECORD_FILE: record.model_dump_json(indent=1).encode(),
            hub.CARD: _card(folder, built, record, repo, tag).encode(),
        }
        _show(record, f"{repo} as {tag}, {'public' if public else 'private'}")
        if dry_run:
            return None
        return hub.upload(
            folder, repo, repo_type="dataset", tag=tag, public=public, files=contents, replaces=["data/*.parquet"]
        )


def _card(folder: Path, built: BuildRecord, record: BuildRecord, repo: str, tag: str) -> str:
    """A card that its owner has edited goes up as it is, unless it would describe rows that stay behind."""
    file = folder / hub.CARD
    if file.is_file() and (own := file.read_text("utf-8")) != dataset_card.render(built):
        if record == built:
            return own
        note(f"The edits in {file} are not uploaded, since this push differs from the build that it describes.")
    return dataset_card.render(record, repo, tag)


def _show(record: BuildRecord, destination: str) -> None:
    if not record.files:
        raise PhoasrError("No rows are left to upload.")

    def size(files: list[DataFile]) -> str:
        return tqdm.format_sizeof(sum(file.bytes for file in files), "B")

    note(f"To {destination}: {len(record.files):,} data files, {size(record.files)}, with the card and {RECORD_FILE}")
    for config, splits in record.configs().items():
        files = [file for files in splits.values() for file in files]
        note(f"  {config:<12} {size(files):>8}  {dataset_card.amount(*files)}")
    for source in record.sources:
        named = (license or "unknown licence" for license in dataset_card.source_licenses(record, source))
        note(f"  from {source.name} ({', '.join(named)})")
