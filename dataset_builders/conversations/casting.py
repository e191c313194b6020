"""Voices for a script's speakers: a bank of them from a dataset, and the choice among them."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import soundfile

from phoasr.core import audio
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.models.voices import Voice
from phoasr.core.progress import note, progress
from phoasr.core.rows import Row, digest, reason_kind, speakers_of, stable_rank
from phoasr.dataset_builders.conversations.scripts import Script, Speaker
from phoasr.dataset_builders.source import Source
from phoasr.dataset_builders.spellings import DECADES

SHORTEST, LONGEST = 3.5, 15.0

_YEARS = {decade: 10 * number + 5 for number, decade in enumerate(DECADES)} | {
    "young": 22,
    "middle-aged": 45,
    "old": 68,
}
# A voice of unknown age counts as this many years off.
_UNKNOWN_AGE = 15


def voice_bank(dataset: Source, sources: Collection[str], folder: Path) -> list[Voice]:
    """One clip of each speaker who is in neither validation nor test, written to `folder`."""
    voices: dict[tuple[str, str], Voice] = {}
    held_out: set[tuple[str, str]] = set()
    seen, unusable = set(), Counter[str]()
    for row in progress(dataset.rows(), "collecting voices"):
        seen.add(row["source"])
        if row["split"] in ("validation", "test"):
            held_out.update((row["source"], speaker) for speaker in speakers_of(row))
        elif (not sources or row["source"] in sources) and (row["source"], row["speaker"]) not in voices:
            try:
                voices[row["source"], row["speaker"]] = _voice(row, folder)
            except BadRow as reason:
                unusable[reason_kind(str(reason))] += 1
    if unknown := sorted(set(sources) - seen):
        raise PhoasrError(f"speak.bank has no source {unknown[0]}. Choose from: {', '.join(sorted(seen))}.")
    bank = [voice for speaker, voice in voices.items() if speaker not in held_out]
    if len(bank) < 2:
        reasons = "".join(f" {reason}: {count:,} clips." for reason, count in unusable.most_common())
        raise PhoasrError(
            f"speak.bank has {len(bank)} speakers outside validation and test with a clip of {SHORTEST:g} to "
            f"{LONGEST:g} s, and a conversation needs two.{reasons} Name another dataset, or more speak.bank_sources."
        )
    note(f"The bank has {len(bank):,} voices, and leaves out the {len(held_out):,} speakers of validation and test.")
    return bank


def cast(script: Script, voices: Sequence[Voice], seed: int) -> dict[str, Voice]:
    """A different voice for each speaker: of the same gender if one is left, and then of the nearest age."""
    if len(voices) < len(script.speakers):
        raise BadRow(f"more speakers than voices ({len(script.speakers)} and {len(voices)})")
    # Shuffled anew for each script, so that voices which fit equally well take turns.
    order = stable_rank(seed, script.id)
    free = sorted(voices, key=lambda voice: stable_rank(order, voice.name))
    chosen: dict[str, Voice] = {}
    # Those who can have their gender choose first, so that nobody else takes such a voice from them.
    for any_gender in (False, True):
        for speaker in script.speakers:
            fitting = [voice for voice in free if any_gender or (speaker.gender and voice.gender == speaker.gender)]
            if fitting and speaker.name not in chosen:
                chosen[speaker.name] = min(fitting, key=lambda voice: _distance(speaker, voice))
                free.remove(chosen[speaker.name])
    return chosen


def _distance(speaker: Speaker, voice: Voice) -> tuple[bool, float]:
    other_gender = bool(speaker.gender and voice.gender and speaker.gender != voice.gender)
    if not speaker.age:
        return other_gender, 0
    return other_gender, _UNKNOWN_AGE if voice.age is None else abs(voice.age - speaker.age)


def _voice(row: Row, folder: Path) -> Voice:
    if row["rejected"] or row["text_origin"] == "synthetic" or row.get("span"):
        raise BadRow("Set aside, synthetic or not cut")
    if not row["speaker"] or len(speakers_of(row)) > 1:
        raise BadRow("Not one known speaker")
    if row["duration"] and not SHORTEST <= row["duration"] <= LONGEST:
        raise BadRow("Too short or too long")
    samples = audio.load_clip(row["audio"])
    if not SHORTEST <= len(samples) / audio.SAMPLE_RATE <= LONGEST:
        raise BadRow("Too short or too long")
    clip = folder / f"{digest(row['source'], row['speaker'], row['id'])}.wav"
    soundfile.write(clip, samples, audio.SAMPLE_RATE)
    return Voice(row["speaker"], row["gender"], _YEARS.get(row["age"]), row["license"], str(clip), cloned=True)
