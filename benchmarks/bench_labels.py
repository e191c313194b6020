"""Hours that `transcribe` keeps against the true WER of its labels, beside the paper's rule."""

from benchmarks.clips import cleaned, common_voice
from benchmarks.harness import show
from phoasr.core.metrics import n_wer
from phoasr.core.rows import Row
from phoasr.processors.transcribe import Transcribe


def labelled(step: Transcribe, rows: list[Row]) -> list[Row]:
    unlabelled = [row | {"truth": row["text"], "text": None} for row in rows]
    return [row for row in step.run(unlabelled) if row["rejected"] is None]


def report(label: str, kept: list[Row], rows: list[Row]) -> None:
    show(f"{label}: hours kept", 100 * sum(row["duration"] for row in kept) / sum(row["duration"] for row in rows), "%")
    if kept:
        error = n_wer([row["truth"] for row in kept], [row["text"] for row in kept], "vi")
        show(f"{label}: true WER of {len(kept)} labels", 100 * error, "%")


def main(count: int = 150) -> None:
    for name, telephone in (("Common Voice", False), ("By telephone", True)):
        rows = cleaned(common_voice("validated", count), telephone)
        # The paper's rule needs two models that know the language, and the light recipe's second one does not.
        papers = Transcribe(rule="agreement", second_model="openai/whisper-base")
        report(f"{name}, the paper's rule", labelled(papers, rows), rows)
        every = labelled(Transcribe(max_expected_wer=1), rows)
        for limit in (0.1, 0.15, 0.2, 0.25, 0.3, 1):
            report(f"{name}, expected WER up to {limit:.0%}", [row for row in every if row["label_wer"] <= limit], rows)
