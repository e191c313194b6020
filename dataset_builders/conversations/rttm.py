"""Who speaks when, as RTTM."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from phoasr.core.errors import PhoasrError
from phoasr.core.files import read_lines
from phoasr.core.progress import note
from phoasr.dataset_builders.fields import seconds
from phoasr.dataset_builders.trees import is_hidden


class Stretch(NamedTuple):
    start: float
    end: float
    speaker: str


def read_rttm(places: Iterable[str | Path]) -> list[list[Stretch]]:
    """The recordings in some files or folders, each with its stretches of speech in order."""
    return [sorted(recording) for place in places for file in _files(Path(place)) for recording in _recordings(file)]


def rttm_text(recording: str, stretches: Sequence[Stretch]) -> str:
    return "".join(
        f"SPEAKER {recording} 1 {start:.2f} {end - start:.2f} <NA> <NA> {'_'.join(speaker.split())} <NA> <NA>\n"
        for start, end, speaker in stretches
    )


def _files(place: Path) -> list[Path]:
    place = place.expanduser()
    if not place.is_dir():
        return [place]
    files = (file for file in place.rglob("*") if not is_hidden(file.relative_to(place).as_posix()))
    if found := sorted(file for file in files if file.suffix.lower() == ".rttm"):
        return found
    raise PhoasrError(f"{place} holds no .rttm files. Correct mix.rttm.")


def _recordings(file: Path) -> Iterator[list[Stretch]]:
    recordings: dict[str, list[Stretch]] = defaultdict(list)
    unread = []
    for number, line in enumerate(read_lines(file), 1):
        fields = line.split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start, length = seconds(fields[3]), seconds(fields[4])
            if start is None or length is None:
                raise ValueError(line)
            # A name with spaces takes more fields, before the last two.
            recordings[fields[1]].append(Stretch(start, start + length, " ".join([fields[7], *fields[8:-2]])))
        except (ValueError, IndexError):
            unread.append(number)
    if not recordings:
        raise PhoasrError(
            f"{file} has no line such as `SPEAKER talk 1 0.50 2.10 <NA> <NA> A <NA> <NA>`. "
            "Save it as RTTM, with spaces between the fields."
        )
    if unread:
        note(f"{file.name}: {len(unread):,} lines lack a time or a speaker and are left out, such as line {unread[0]}.")
    yield from recordings.values()
