"""Lhotse's conversational simulator, in phoasr's own environment. Arguments: CUTS RTTM_FOLDER OUT JOBS."""

import sys
from pathlib import Path

import numpy as np
from lhotse import CutSet, SupervisionSet
from lhotse.workflows.meeting_simulation import ConversationalMeetingSimulator


def simulate(cuts: CutSet, rttm: list[Path], repeats: int = 1, seed: int = 0) -> CutSet:
    np.random.seed(seed)
    simulator = ConversationalMeetingSimulator()
    simulator.fit(SupervisionSet.from_rttm(rttm))
    sizes = {"num_speakers_per_meeting": [2, 3], "max_utterances_per_speaker": 8, "max_duration_per_speaker": 1000}
    return simulator.simulate(cuts, num_repeats=repeats, seed=seed, **sizes)


if __name__ == "__main__":
    cuts, rttm, out, jobs = sys.argv[1:]
    meetings = simulate(CutSet.from_file(cuts).to_eager(), sorted(Path(rttm).rglob("*.rttm")))
    meetings.save_audios(out, format="flac", num_jobs=int(jobs)).to_file(Path(out, "cuts.jsonl"))
