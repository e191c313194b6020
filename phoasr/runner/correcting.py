"""Applies the decisions that a reader saved from the report."""

from pathlib import Path

from phoasr.core.build_record import CACHE_FOLDER
from phoasr.core.progress import note
from phoasr.core.rows import Row, speakers_of
from phoasr.corrections import APPLIED_FILE, Corrections, read_corrections
from phoasr.processors import Step
from phoasr.runner.devices import Devices
from phoasr.runner.passes import run_pass
from phoasr.runner.second_chances import CORRECTIONS, DROPPED, Correct
from phoasr.runner.shards import Shard, has_cleaned_audio
from phoasr.runner.source_build import SourceBuild
from phoasr.runner.store import Store

_IN_FORCE = f"{CACHE_FOLDER}/{APPLIED_FILE}"


def corrections_in_force(store: Store, file: str | Path | None) -> Corrections | None:
    """A file stays in force until another replaces it, so that a later build does not bring a removed speaker back."""
    if file is None and not store.exists(_IN_FORCE):
        return None
    if file is None:
        note(f"The corrections given earlier still apply. Delete {store.location}/{_IN_FORCE} to undo them.")
        return read_corrections(store.read(_IN_FORCE) or b"")
    corrections = read_corrections(Path(file))
    store.write(_IN_FORCE, Path(file).read_bytes())
    return corrections


def apply_corrections(builds: list[SourceBuild], corrections: Corrections, devices: Devices) -> None:
    """Only the rows with a decision are processed again."""
    matched: set[object] = set()
    for build in builds:
        build.shards = run_pass([(each, _steps(build, each, corrections, matched)) for each in build.shards], devices)
    entries = len(corrections.clips) + len(corrections.speakers) + len(corrections.recordings)
    if entries > len(matched):
        note(f"{entries - len(matched)} of the {entries} corrections match no row with usable audio.")


def is_removed(row: Row) -> bool:
    """Whether a row's speaker or recording was removed, so that no config may hold its audio."""
    return (row["rejected"] or "").startswith(f"{CORRECTIONS}:") and not row["rejected"].endswith(DROPPED)


def _steps(build: SourceBuild, shard: Shard, corrections: Corrections, matched: set[object]) -> list[Step]:
    drop: dict[str, str] = {}
    keep: dict[str, str | None] = {}
    borrows = build.job.source.borrows_speakers
    for row in shard.table({"id", "source", "speaker", "recording", "audio_hash", *["words"] * borrows}).to_pylist():
        public = row | {"id": build.public_id(shard, row["id"])}
        clip = corrections.clip(public)
        if clip and (clip.decision == "drop" or has_cleaned_audio(row)):
            matched.add(id(clip))
        if reason := corrections.removal(public):
            drop[row["id"]] = reason
            matched.add((reason, row["source"], row[reason.partition(" ")[0]]))
        elif borrows and corrections.removed_among(speakers_of(row)):
            drop[row["id"]] = "speaker removed"
        elif clip and clip.decision == "drop":
            drop[row["id"]] = DROPPED
        elif clip and borrows:
            note(f"{clip.id} stays as it is: a conversation cannot be timed again. Correct its clips and mix anew.")
        elif clip:
            keep[row["id"]] = clip.text
    steps = tuple(build.steps[name] for name in ("punctuate", "expand", "align") if keep and name in build.steps)
    tone_style = dict(build.steps["clean"])["tone_style"]
    return [Correct(steps=steps, drop=drop, keep=keep, tone_style=tone_style)] if drop or keep else []
