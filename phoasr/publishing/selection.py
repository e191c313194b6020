"""Which part of a build may go up, and the refusals."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from phoasr.core.build_record import BuildRecord
from phoasr.core.errors import PhoasrError
from phoasr.core.licenses import Terms, license_id, may_redistribute, terms
from phoasr.core.progress import note
from phoasr.model_cards.dataset_card import source_licenses

# By source, the licences of its rows that may not be public.
Restricted = dict[str, list[str | None]]


def check_names(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise PhoasrError(f"There is no {kind} {', '.join(unknown)} to push. Choose from: {', '.join(known)}.")


def check_files(folder: Path, record: BuildRecord) -> None:
    """Refuse data that is not what the record describes, or that lies elsewhere."""
    for file in record.files:
        path = (folder / file.path).resolve()
        if not path.is_relative_to(folder.resolve()) or not path.is_file() or path.stat().st_size != file.bytes:
            raise PhoasrError(
                f"{folder / file.path} is missing, changed or outside the build. Run `phoasr build` again, then push."
            )


def shareable_sources(record: BuildRecord, leave_out: Collection[str]) -> BuildRecord:
    local = {source.name for source in record.sources if source.local_only}
    for name in sorted(local):
        note(f"Leaving out {name}, which is marked local-only.")
    return _without(record, local | set(leave_out))


def only_configs(record: BuildRecord, configs: Collection[str] | None) -> BuildRecord:
    """The record of these configs' files, and of the sources that have any."""
    if configs is not None:
        check_names("config", configs, record.configs())
        files = [
            file.model_copy(update={"splits": splits})
            for file in record.files
            if (splits := {config: split for config, split in file.splits.items() if config in configs})
        ]
        record = record.model_copy(update={"files": files})
    return _without(record, {source.name for source in record.sources} - {file.source for file in record.files})


def refuse_outside(record: BuildRecord) -> None:
    if named := [f"{source.name} ({source.outside_rows:,} rows)" for source in record.sources if source.outside_rows]:
        raise PhoasrError(
            f"Audio of {', '.join(named)} lay outside its manifest's folder, so it could be any file on this machine. "
            "If those files are yours to upload, add --allow-outside, or build with the source's allow_outside. "
            "Otherwise add --leave-out SOURCE."
        )


def restricted_licenses(record: BuildRecord, stated: Mapping[str, str]) -> Restricted:
    """What stays restricted once the publisher has stated some licences. A known licence cannot be overruled."""
    restricted: Restricted = {}
    for source in record.sources:
        own, statement = source_licenses(record, source), license_id(stated.get(source.name))
        if source.name in stated:
            _check_statement(source.name, statement, own)
        cleared = statement == "other" or may_redistribute(statement)
        barred = [name for name in own if not may_redistribute(name) and not (cleared and terms(name) is Terms.UNKNOWN)]
        if barred:
            restricted[source.name] = barred
    return restricted


def refuse_restricted(record: BuildRecord, restricted: Restricted) -> None:
    lines = []
    for source in record.sources:
        own = source_licenses(record, source)
        for license in (license for license in own if license in restricted.get(source.name, [])):
            rows = f"some rows of {source.name}" if len(own) > 1 else f"{source.name} ({source.read.rows:,} rows)"
            if terms(license) is Terms.UNKNOWN:
                why = f"the terms of {license!r} are unknown" if license else "the licence is unknown"
                lines.append(f"  {rows}: {why}. If you know it, state it with --license {source.name}=ID")
            else:
                lines.append(f"  {rows}: {license} does not allow sharing a processed copy")
    if lines:
        fix = "Leave these rows out with --leave-out-restricted, or push without --public."
        raise PhoasrError("\n".join(["Nothing was uploaded, since these may not be public:", *lines, fix]))


def with_licenses(record: BuildRecord, stated: Mapping[str, str]) -> BuildRecord:
    """The record with the stated licences in place of unknown ones."""

    def settled(source: str, license: str | None) -> str | None:
        return license_id(stated[source]) if source in stated and terms(license) is Terms.UNKNOWN else license

    record = record.model_copy(deep=True)
    for source in record.sources:
        source.license = settled(source.name, source.license)
    for file in record.files:
        file.licenses = list(dict.fromkeys(settled(file.source, license) for license in file.licenses))
    return record


def _check_statement(source: str, statement: str | None, own: list[str | None]) -> None:
    if terms(statement) is Terms.UNKNOWN and statement != "other":
        raise PhoasrError(
            f"The licence stated for {source} is not one that phoasr knows. Give a Hub id such as cc-by-4.0, "
            "or `other` if terms of your own allow the upload."
        )
    if statement not in own and all(terms(license) is not Terms.UNKNOWN for license in own):
        raise PhoasrError(f"{source} is under {', '.join(map(str, own))}. --license states only an unknown licence.")


def _without(record: BuildRecord, sources: set[str]) -> BuildRecord:
    return record.without(sources) if sources else record
