"""Rows of real speech, and the models that tests use."""

import csv

from phoasr.core.rows import new_row
from phoasr.processors.clean import Clean

TINY = "openai/whisper-tiny"


def common_voice_rows(speech, language, count):
    """The first validated clips, cleaned."""
    folder = speech / f"commonvoice-{language}"
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        table = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[:count]
    rows = [
        new_row(id=row["path"], language=language, text=row["sentence"], audio=folder / "clips" / row["path"])
        for row in table
    ]
    return Clean().run(rows)


def ljspeech_row(speech, name):
    """One clearly read English clip, cleaned."""
    folder = speech / "ljspeech"
    texts = dict(line.split("|")[::2] for line in (folder / "metadata.csv").read_text("utf-8").splitlines())
    return Clean().run([new_row(id=name, language="en", text=texts[name], audio=folder / "wavs" / f"{name}.wav")])[0]


def run_on_texts(step, row, *texts, **columns):
    """The step's results for one clip under several transcripts."""
    return step.run([row | columns | {"text": text} for text in texts])
