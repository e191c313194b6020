import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from accelerate.tracking import GeneralTracker
from filelock import FileLock

from phoasr.core.errors import PhoasrError
from phoasr.core.loading import open_dataset
from phoasr.training import learner
from phoasr.training.ctc_task import CtcTask
from phoasr.training.loop import train
from phoasr.training.settings import CtcSettings, WhisperSettings
from phoasr.training.train_wav2vec2 import train_wav2vec2
from phoasr.training.whisper_task import WhisperTask
from support.training import noise_row, same_weights, weights, write_dataset

SCRIPTS = Path(__file__).parents[2] / "training"


def stopping(kind, at):
    """A task that is interrupted at its `at`th forward pass."""

    class Stopping(kind):
        passes = 0

        def forward(self, **inputs):
            self.passes += 1
            if self.passes == at:
                raise KeyboardInterrupt
            return super().forward(**inputs)

    return Stopping


def history(out):
    return json.loads((out / "run" / "result.json").read_text())


def options(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


@pytest.mark.parametrize(
    ("kind", "settings_kind", "model", "more"),
    [
        (WhisperTask, WhisperSettings, "whisper", {"noise": 0.5, "spec_augment": True}),
        (CtcTask, CtcSettings, "wav2vec2", {"lora_rank": 2}),
        (CtcTask, CtcSettings, "wav2vec2", {"streaming": True}),
    ],
)
def test_a_resumed_run_ends_with_the_same_weights(request, quick, tmp_path, kind, settings_kind, model, more):
    values = quick | more | {"model": str(request.getfixturevalue(model)), "max_steps": 5, "save_minutes": 0}
    train(kind, settings_kind(**values | {"out": tmp_path / "unbroken"}))
    with pytest.raises(KeyboardInterrupt):
        train(stopping(kind, at=3), settings_kind(**values))
    # Starting anew would take five passes.
    train(stopping(kind, at=4), settings_kind(**values))
    assert same_weights(tmp_path / "unbroken", quick["out"])
    assert history(tmp_path / "unbroken")["losses"] == history(quick["out"])["losses"]


@pytest.mark.slow
def test_a_killed_script_resumes_to_the_same_weights(wav2vec2, quick, tmp_path):
    values = quick | {"model": str(wav2vec2), "max_steps": 60, "save_minutes": 0}
    train_wav2vec2(**values | {"out": tmp_path / "unbroken"})
    command = [sys.executable, SCRIPTS / "train_wav2vec2.py", *options(values)]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (quick["out"] / "run" / "state.pt").exists():
            time.sleep(0.01)
        process.kill()
    assert "Resuming after step" in subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert same_weights(tmp_path / "unbroken", quick["out"])


def test_two_processes_learn_as_one_and_score_no_row_twice(whisper, quick, tmp_path):
    rows = [noise_row(number, seconds=0.4) for number in range(42)]
    model = tmp_path / "no-dropout"
    model.mkdir()
    for file in whisper.iterdir():
        (model / file.name).write_bytes(file.read_bytes().replace(b'"dropout": 0.1', b'"dropout": 0.0'))
    values = quick | {"dataset": str(write_dataset(tmp_path / "data", train=rows[:9], validation=rows[9:]))}
    values |= {"model": str(model), "timestamp_share": 0, "segment_share": 0, "precision": "fp32"}
    values |= {"micro_batch_seconds": 30}
    alone = train(WhisperTask, WhisperSettings(**values | {"out": tmp_path / "alone", "pack": False}))

    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*launcher, "--nproc-per-node=2", SCRIPTS / "train_whisper.py", "--no-pack", *options(values)]
    together = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=600).stdout)
    assert together["best"]["rows"] == 33 and together["best"] == alone["best"]
    assert history(quick["out"])["losses"] == pytest.approx(history(tmp_path / "alone")["losses"], rel=1e-5)
    torch.testing.assert_close(weights(quick["out"]), weights(tmp_path / "alone"), atol=2e-5, rtol=0)


def test_the_best_checkpoint_is_kept_and_trackers_are_told(wav2vec2, quick, monkeypatch):
    heads, logged = [], {}

    class BestAtSecond(CtcTask):
        def score(self, model, rows, *, final):
            heads.append(model.lm_head.weight.clone())
            return self.scored(rows, [row["text"] if len(heads) == 2 else "" for row in rows])

    class Recording(GeneralTracker):
        name, requires_logging_directory, tracker = "recording", False, None

        def log(self, values, step):
            logged.setdefault(step, {}).update(values)

    accelerator = learner.Accelerator
    monkeypatch.setattr(learner, "Accelerator", lambda **given: accelerator(**given | {"log_with": Recording()}))
    result = train(BestAtSecond, CtcSettings(**quick | {"model": str(wav2vec2), "max_steps": 3, "validate_every": 1}))
    assert result["best"]["step"] == 2
    assert [torch.equal(head, weights(quick["out"])["lm_head.weight"]) for head in heads] == [False, True, False]
    assert [logged[step]["validation/n_wer"] for step in (1, 2, 3)] == [1, 0, 1]
    assert [logged[step]["loss"] for step in (1, 2, 3)] == history(quick["out"])["losses"]


def test_bad_rows_are_set_aside_and_validation_is_held_out(wav2vec2, quick, tmp_path, capsys):
    bad = [
        noise_row(20, text=""),
        noise_row(21, duration=40.0),
        noise_row(22, "xin chào " * 20, 0.5),
        noise_row(23, rejected="verify: wrong"),
    ]
    broken = noise_row(24, audio={"bytes": b"not audio", "path": None})
    data = write_dataset(tmp_path / "data", train=[*map(noise_row, range(4)), *bad, broken])
    train_wav2vec2(**quick | {"model": str(wav2vec2), "dataset": str(data), "batch_size": 1, "max_steps": 4})
    lines = (quick["out"] / "run" / "set_aside.jsonl").read_text().splitlines()
    assert {row["id"]: row["rejected"].split(" (")[0] for row in map(json.loads, lines)} == {
        "row-20": "no text",
        "row-21": "longer than 30 s",
        "row-22": "too few frames",
        "row-23": "rejected by the build",
    }
    notes = capsys.readouterr().err
    assert "Set aside 4 rows" in notes and "Holding out" in notes and "Skipped the row row-24: broken audio" in notes


def test_a_dataset_that_phoasr_did_not_build(wav2vec2, quick):
    opened = open_dataset(quick["dataset"])
    for name, split in opened.splits.items():
        opened.splits[name] = split.select_columns(["audio", "text"]).rename_column("text", "sentence")
    with pytest.raises(PhoasrError, match="--text-column"):
        train_wav2vec2(model=str(wav2vec2), opened=opened, **quick)
    assert train_wav2vec2(model=str(wav2vec2), opened=opened, text_column="sentence", **quick)["best"]["rows"] == 3


def test_a_loss_that_is_not_finite_stops_the_run(wav2vec2, quick):
    with pytest.raises(PhoasrError, match="The loss became nan"):
        train_wav2vec2(model=str(wav2vec2), learning_rate=1e30, **quick)
    assert not (quick["out"] / "model.safetensors").exists()


def test_out_never_loses_what_is_not_this_run(wav2vec2, quick, tmp_path):
    values = quick | {"model": str(wav2vec2)}
    with pytest.raises(PhoasrError, match="not a training run"):
        train_wav2vec2(**values | {"out": wav2vec2})
    result = train_wav2vec2(**values)
    saved = (quick["out"] / "model.safetensors").stat().st_mtime_ns
    assert train_wav2vec2(**values, workers=1) == result
    with pytest.raises(PhoasrError, match="differs in seed"):
        train_wav2vec2(**values, seed=1)
    with pytest.raises(PhoasrError, match="differs in dataset"):
        train_wav2vec2(**values | {"dataset": str(write_dataset(tmp_path / "new", train=[noise_row(0), noise_row(2)]))})
    with FileLock(quick["out"] / "run" / ".lock"), pytest.raises(PhoasrError, match="Another run"):
        train_wav2vec2(**values)
    assert (quick["out"] / "model.safetensors").stat().st_mtime_ns == saved


def test_a_tracker_that_is_not_installed_is_named(wav2vec2, quick):
    with pytest.raises(PhoasrError, match="dvclive"):
        train_wav2vec2(model=str(wav2vec2), trackers=["dvclive"], **quick)
