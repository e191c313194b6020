"""The tables of abbreviations, units and symbols beside this file."""

from pathlib import Path
from typing import NamedTuple

from phoasr.core.text.vi.context import Cue, Spot, cue


class Entry(NamedTuple):
    written: str
    pattern: str
    # Where there are any, the entry holds only near one of these; `#` stands for a number that follows.
    cues: Cue


class Table(dict[str, list[Entry]]):
    """Entries by their written form in lower case and without a final dot, in the order of the file."""

    def __init__(self, name: str) -> None:
        for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("# "):
                written, pattern, *cues = line.split("\t")
                entry = Entry(written, f"{{{pattern}}}" if "|" in pattern else pattern, cue("".join(cues)))
                self.setdefault(written.lower().rstrip("."), []).append(entry)

    def find(self, written: str, spot: Spot, *, any_case: bool) -> Entry | None:
        """The first entry that holds here, preferring one in the same case."""
        entries = [entry for entry in self.get(written.lower(), ()) if _holds(entry, spot)]
        exact = [entry for entry in entries if entry.written.rstrip(".") == written or entry.written.islower()]
        return next(iter(exact or (entries if any_case else ())), None)


def _holds(entry: Entry, spot: Spot) -> bool:
    return not entry.cues or spot.near(entry.cues, 4) or ("#" in entry.cues and spot.written(1)[:1].isdecimal())


ABBREVIATIONS = Table("abbreviations.tsv")
UNITS = Table("units.tsv")
CURRENCIES = Table("currencies.tsv")
SYMBOLS = Table("symbols.tsv")
