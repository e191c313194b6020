"""Simulated conversations: their gaps and their speed beside Lhotse's, and what a model gains from them."""

import json
import random
import sys
import tempfile
from itertools import permutations, product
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
HALVINGS = 5
STEPS, SHARE = 150, 0.2
CHANGE = "change of speaker"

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
    """Means over random halves of the files, and their other halves: recordings differ more than simulators do."""
    manifest, cuts, trials = _manifest(clips, folder), _cuts(clips), []
    for seed in range(HALVINGS):
        files = random.Random(seed).sample(RTTM, len(RTTM))
        for fitting, held_out in permutations([files[::2], files[1::2]]):
            settings = {"mix.rttm": fitting, "mix.conversations": 150}
            phoasr.converse(folder / "ours", "mix", manifest, seed=len(trials), settings=settings)
            theirs = [
                sorted(Stretch(one.start, one.end, one.speaker) for one in meeting.supervisions)
                for meeting in simulate(cuts, fitting, repeats=2, seed=len(trials))
            ]
            sides = {"phoasr": read_rttm([folder / "ours"]), "Lhotse": theirs}
            sides |= {"fitted": read_rttm(fitting), "held-out": read_rttm(held_out)}
            trials.append({name: _gaps(recordings) for name, recordings in sides.items()})
    print(f"Turns of {np.mean([cut.duration for cut in cuts]):.1f} s on average")
    for kind, real in product(trials[0]["fitted"], ("fitted", "held-out")):
        ours, peer = (
            np.array([ks_2samp(trial[name][kind], trial[real][kind]).statistic for trial in trials])
            for name in ("phoasr", "Lhotse")
        )
        show(f"KS to {real} gaps, {kind}, Lhotse", peer.mean())
        label = f"KS to {real} gaps, {kind}, phoasr (closer in {sum(ours < peer)} of {len(trials)})"
        show(label, ours.mean(), at_most=0.1 if real == "fitted" else peer.mean())
    for name in ("Lhotse", "phoasr"):
        shares = np.array([[np.mean(trial[side][CHANGE] < 0) for side in (name, "fitted")] for trial in trials])
        distance = 100 * abs(np.diff(shares)).mean()
        show(
            f"Overlapping changes, {name}'s distance from the fitted share",
            distance,
            "points",
            at_most=5 if name == "phoasr" else None,
        )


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
    return {"all": np.concatenate([same, change]), "same speaker": same, CHANGE: change}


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
