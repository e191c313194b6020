"""Simulated conversations: their gaps and their speed beside Lhotse's, and what a model gains from them."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from lhotse import CutSet, MonoCut, Recording, SupervisionSegment
from scipy.stats import ks_2samp

import phoasr
from benchmarks import tuning
from benchmarks.harness import DATA, run_peer, run_phoasr, show
from benchmarks.peers.lhotse_simulate import simulate
from phoasr.core import audio
from phoasr.core.files import read_jsonl
from phoasr.core.rows import Row
from phoasr.dataset_builders.conversations.rttm import Stretch, read_rttm
from phoasr.dataset_builders.conversations.timing import measure_gaps

RTTM = sorted((DATA / "rttm").rglob("*.rttm"))
STEPS, SHARE = 150, 0.2

Recordings = list[list[Stretch]]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build = tuning.built(folder, test_share=0.25)
        clips = word_timed_clips(build, folder / "clips")
        gaps(clips, folder / "short")
        gaps(joined(clips, folder / "joined"), folder / "long")
        for repeats in (1, 10):
            speed(clips, repeats, folder / f"speed-{repeats}")
        gain(build, folder / "gain")


def word_timed_clips(build: Path, folder: Path) -> list[Row]:
    """A build's rows without their splits, each with its audio in a file."""
    folder.mkdir()
    rows = []
    for row in phoasr.open_source(build).rows():
        (file := folder / f"{row['id']}.flac").write_bytes(row["audio"]["bytes"])
        rows.append({key: row[key] for key in ("id", "speaker", "text", "spoken_text", "words")} | {"audio": str(file)})
    return rows


def joined(clips: list[Row], folder: Path) -> list[Row]:
    """Each speaker's clips in pairs, for turns of about the length that the paper mixes."""
    folder.mkdir()
    rows, waiting = [], {}
    for second in clips:
        if (first := waiting.pop(second["speaker"], None)) is None:
            waiting[second["speaker"]] = second
            continue
        samples = [audio.load(row["audio"]) for row in (first, second)]
        shift = len(samples[0]) / audio.SAMPLE_RATE
        later = [word | {edge: word[edge] + shift for edge in ("start", "end")} for word in second["words"]]
        (file := folder / f"{first['id']}.flac").write_bytes(audio.encode_flac(np.concatenate(samples)))
        texts = {key: f"{first[key]} {second[key]}" for key in ("text", "spoken_text")}
        rows.append(first | texts | {"audio": str(file), "words": first["words"] + later})
    return rows


def gaps(clips: list[Row], folder: Path) -> None:
    """Both simulators are fitted on every other file, and the rest are held out."""
    fitting, held_out = RTTM[::2], RTTM[1::2]
    phoasr.converse(
        folder / "ours", "mix", _manifest(clips, folder), settings={"mix.rttm": fitting, "mix.conversations": 300}
    )
    theirs = [
        sorted(Stretch(one.start, one.end, one.speaker) for one in meeting.supervisions)
        for meeting in simulate(_cuts(clips), fitting, repeats=4)
    ]
    ours = read_rttm([folder / "ours"])
    print(f"Turns of {np.mean([end - start for recording in ours for start, end, _ in recording]):.1f} s on average")
    fitted, unseen = (_gaps(read_rttm(files)) for files in (fitting, held_out))
    for kind, drawn in _gaps(ours).items():
        lhotse = _gaps(theirs)[kind]
        show(f"KS to the fitted gaps, {kind}, Lhotse", ks_2samp(lhotse, fitted[kind]).statistic)
        show(f"KS to the fitted gaps, {kind}, phoasr", ks_2samp(drawn, fitted[kind]).statistic, at_most=0.1)
        peer = ks_2samp(lhotse, unseen[kind]).statistic
        show(f"KS to held-out gaps, {kind}, Lhotse", peer)
        show(f"KS to held-out gaps, {kind}, phoasr", ks_2samp(drawn, unseen[kind]).statistic, at_most=peer)
    shares = {"fitted": fitted, "held out": unseen, "Lhotse": _gaps(theirs), "phoasr": _gaps(ours)}
    shares = {name: 100 * np.mean(own["change of speaker"] < 0) for name, own in shares.items()}
    for name, share in shares.items():
        show(f"Changes of speaker that overlap, {name}", share, "%")
    show("  phoasr's distance from the fitted share", abs(shares["phoasr"] - shares["fitted"]), "points", at_most=5)


def speed(clips: list[Row], repeats: int, folder: Path) -> None:
    """Whole commands, for each clip that they use. Lhotse is given its clips trimmed, and writes no training rows."""
    rows = [row | {key: f"{row[key]}-{n}" for key in ("id", "speaker")} for n in range(repeats) for row in clips]
    seconds = run_phoasr("converse", "mix", _manifest(rows, folder), "--out", folder / "ours")
    ours = sum(map(len, read_rttm([folder / "ours"]))) / seconds
    _cuts(rows).to_file(folder / "cuts.jsonl")
    theirs = []
    for jobs in (1, 2):
        out = folder / f"lhotse-{jobs}"
        seconds = run_peer("lhotse_simulate.py", folder / "cuts.jsonl", DATA / "rttm", out, jobs, python=sys.executable)
        theirs.append(sum(len(cut["supervisions"]) for cut in read_jsonl(out / "cuts.jsonl")) / seconds)
        show(f"{len(rows):,} clips, Lhotse with {jobs} jobs", theirs[-1], "clips a second")
    show(f"{len(rows):,} clips, phoasr", ours, "clips a second")
    show(f"{len(rows):,} clips, phoasr against Lhotse's best", ours / max(theirs), "x", at_least=2)


def gain(build: Path, folder: Path) -> None:
    """whisper-tiny, tuned for the same steps with and without conversations of its training speakers."""
    phoasr.converse(folder / "test", "mix", build, settings={"source.split": "test"})
    phoasr.converse(folder / "train", "mix", build, settings={"source.split": "train", "mix.conversations": 250})
    phoasr.build(folder / "train", folder / "talks")
    common = {"model": tuning.TINY, "dataset": str(build), "max_steps": STEPS, "validate_every": STEPS, "test_rows": 0}
    for name, mix in (("with", {str(folder / "talks"): SHARE}), ("without", {})):
        phoasr.train_whisper(**common, out=folder / name, mix=mix)
    for label, dataset in (("conversations", folder / "test"), ("single clips", build)):
        result = phoasr.evaluate(str(folder / "with"), str(dataset), compare=str(folder / "without"))
        other = result["comparison"]
        print(f"{result['rows']} rows of {label}, {result['words']:,} words")
        for metric in ("cp_wer", "cp_cer", "n_wer") if label == "conversations" else ("n_wer",):
            for name, scores in (("without", other), ("with", result)):
                low, high = scores["intervals"][metric]
                show(f"{metric}, tuned {name} conversations ({low:.1%} to {high:.1%})", 100 * scores[metric], "%")
            test = other["differences"][metric]
            show(f"  difference ({100 * test['low']:+.1f} to {100 * test['high']:+.1f})", 100 * test["difference"])


def _gaps(recordings: Recordings) -> dict[str, np.ndarray]:
    same, change = (np.array([gap.seconds for gap in kind]) for kind in measure_gaps(recordings))
    return {"all": np.concatenate([same, change]), "same speaker": same, "change of speaker": change}


def _manifest(rows: list[Row], folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    (file := folder / "clips.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def _cuts(rows: list[Row]) -> CutSet:
    def cut(row: Row) -> MonoCut:
        recording = Recording.from_file(row["audio"], row["id"])
        start = row["words"][0]["start"]
        duration = round(min(row["words"][-1]["end"], recording.duration) - start, 2) - 0.01
        said = SupervisionSegment(row["id"], row["id"], 0, duration, text=row["text"], speaker=row["speaker"])
        return MonoCut(row["id"], start, duration, 0, [said], recording=recording)

    return CutSet.from_cuts(map(cut, rows))
