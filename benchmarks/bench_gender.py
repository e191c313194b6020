"""Gender from pitch, against what Common Voice's speakers say of themselves."""

from benchmarks.harness import DATA, show
from phoasr.dataset_builders import open_source
from phoasr.processors import Corpus
from phoasr.processors.classify import Classify


def main() -> None:
    for name in ("commonvoice-vi", "commonvoice-en"):
        rows = [row for row in open_source(DATA / name).rows() if row["gender"] in ("male", "female")]
        rows = [row for row in rows if not row["rejected"]]
        show(f"{name}: clips with a gender", len(rows))
        show(f"{name}: their speakers", len({row["speaker"] for row in rows}))
        for label, step in (("each clip alone", Classify()), ("pooled by speaker", None)):
            blank = [row | {"gender": None} for row in rows]
            found = (step or Classify().fit(Corpus.of(blank))).run(blank)
            for gender in ("female", "male"):
                own = [new["gender"] for new, row in zip(found, rows, strict=True) if row["gender"] == gender]
                show(f"{name}, {label}: of {len(own)} {gender} clips, right", own.count(gender))
                show(f"{name}, {label}: of {len(own)} {gender} clips, left null", own.count(None))
