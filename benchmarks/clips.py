"""Real clips with their transcripts, as rows for the steps."""

import csv
import io
import json
import random
import re
from pathlib import Path

import soundfile

from benchmarks.harness import DATA
from phoasr.core import audio
from phoasr.core.rows import Row, new_row
from phoasr.processors.clean import Clean

# How many clips of each list most of the tuning was done on. A sample takes them last.
_TUNED_ON = {"validated": 260, "invalidated": 130}


def common_voice_table(language: str = "vi", name: str = "validated") -> list[Row]:
    """The lines of one of Common Voice's lists in their order, each with its clip as `file`."""
    folder = DATA / f"commonvoice-{language}"
    with (folder / f"{name}.tsv").open(encoding="utf-8") as file:
        lines = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [line | {"file": folder / "clips" / line["path"]} for line in lines]


def common_voice(name: str, count: int | None = None) -> list[tuple[Path, str]]:
    """Vietnamese clips that listeners `validated` or `invalidated`, shuffled, with those that were tuned on last."""
    table = common_voice_table(name=name)
    random.Random(7).shuffle(table)
    table = table[_TUNED_ON[name] :] + table[: _TUNED_ON[name]]
    return [(row["file"], row["sentence"]) for row in table[:count]]


def fleurs() -> list[tuple[Path, str]]:
    rows = map(json.loads, (DATA / "fleurs-vi" / "metadata.jsonl").read_text("utf-8").splitlines())
    return [(DATA / "fleurs-vi" / row["file_name"], row["text"]) for row in rows]


def marked_ljspeech() -> list[tuple[audio.Samples, str, list[tuple[str, str, str]]]]:
    """Each clip with its text, and the start, end and spelling of each word by the Montreal Forced Aligner."""
    clips, folder = [], DATA / "ljspeech"
    for name, _, text in (line.split("|") for line in (folder / "metadata.csv").read_text("utf-8").splitlines()):
        tier = (folder / "TextGrid" / f"{name}.TextGrid").read_text("utf-8").split("item [2]")[0]
        marked = re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.+)"', tier)
        clips.append((audio.load(folder / "wavs" / f"{name}.wav"), text, marked))
    return clips


def pipeline_words(result: dict) -> list[dict]:
    """The words of a `transformers.pipeline` result, as phoasr's metrics take them."""
    timed = ((chunk["text"].strip(), *chunk["timestamp"]) for chunk in result["chunks"])
    return [{"word": word, "start": start, "end": end or start} for word, start, end in timed]


def cleaned(clips: list[tuple[Path, str]], telephone: bool = False) -> list[Row]:
    """The rows that pass `clean`, after 8 kHz μ-law if `telephone`."""
    rows = [
        new_row(id=path.stem, language="vi", text=text, audio=_mu_law(path) if telephone else path)
        for path, text in clips
    ]
    return [row for row in Clean().run(rows) if row["rejected"] is None]


def write_manifest(file: Path, clips: list[tuple[Path, str]], with_text: bool = True) -> Path:
    rows = ({"id": path.stem, "audio": str(path), "text": text if with_text else None} for path, text in clips)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def _mu_law(path: Path) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, audio.load(path, 8_000).clip(-1, 1), 8_000, "ULAW", format="WAV")
    return buffer.getvalue()
