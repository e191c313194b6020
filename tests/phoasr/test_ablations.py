import json

import pytest

from phoasr import ablations, runner
from phoasr.training.train_whisper import train_whisper
from support.builds import NO_MODELS, write_corpus
from support.training import tiny_whisper


@pytest.mark.slow
def test_both_tables_come_from_their_own_runs(tmp_path, monkeypatch):
    rows = [
        {"speaker": f"{region}-{split}", "region": region, "split": split}
        for region in ablations.REGIONS
        for split in ("train", "validation", "test")
    ]
    settings = NO_MODELS | {"build.region_subsets": True}
    runner.build([write_corpus(tmp_path / "talks", rows)], tmp_path / "build", recipe="paper", settings=settings)
    # In this process, which saves nine start-ups. The test of the release goes through the launcher.
    monkeypatch.setattr(ablations, "launch", lambda script, **options: train_whisper(**options))
    model = str(tiny_whisper(tmp_path / "model"))
    results = ablations.ablate(str(tmp_path / "build"), tmp_path / "runs", model=model, max_steps=1)

    runs = {run.name: json.loads((run / "run" / "settings.json").read_text()) for run in (tmp_path / "runs").iterdir()}
    assert (runs["timestamps-75"]["timestamp_share"], runs["accents-south"]["dataset_config"]) == (0.75, "region_south")
    lines = ablations.tables(results).splitlines()
    assert [line.split(" | ")[0] for line in lines if line[2:3] not in ("", "-")] == [
        f"| {name}"
        for name in ("Timestamp share", "0%", "25%", "50%", "75%", "100%", "Trained on", *ablations.REGIONS, "mixed")
    ]
    assert f"{100 * results['accents']['mixed']['by_region']['central']['n_wer']:.2f}/" in lines[-1]
