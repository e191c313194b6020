"""Rows of real speech, and the models that tests use."""

from phoasr.core.rows import new_row
from phoasr.dataset_builders import open_source
from phoasr.processors.clean import Clean

TINY = "openai/whisper-tiny"


def common_voice_rows(speech, language, count):
    """The first validated clips, cleaned."""
    listed = open_source(speech / f"commonvoice-{language}" / "validated.tsv", limit=count).rows()
    rows = [new_row(id=row["id"], language=language, text=row["raw_text"], audio=row["audio"]) for row in listed]
    return Clean().run(rows)


def ljspeech_row(speech, name):
    """One clearly read English clip, cleaned."""
    folder = speech / "ljspeech"
    texts = dict(line.split("|")[::2] for line in (folder / "metadata.csv").read_text("utf-8").splitlines())
    return Clean().run([new_row(id=name, language="en", text=texts[name], audio=folder / "wavs" / f"{name}.wav")])[0]


def run_on_texts(step, row, *texts, **columns):
    """The step's results for one clip under several transcripts."""
    return step.run([row | columns | {"text": text} for text in texts])
