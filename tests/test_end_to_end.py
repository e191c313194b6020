"""The whole job on real Vietnamese speech: build, push, load, train, push and transcribe."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from datasets import Audio, load_dataset
from huggingface_hub import snapshot_download
from transformers import pipeline

import phoasr
from phoasr.core.metrics import cer
from phoasr.core.models.checkpoints import model_folder
from support.speech import TINY

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def build(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole") / "build"
    model_folder(TINY)
    # whisper-tiny knows too little Vietnamese for the shipped limit.
    settings = {"verify.model": TINY, "verify.limit": 12, "punctuate.model": TINY, "transcribe.model": TINY}
    phoasr.build([speech / "vivos"], folder, recipe="light", settings=settings)
    return folder


def test_from_real_clips_to_a_published_model(build, hub, tmp_path):
    commit = phoasr.push(build, "org/phoasr", tag="v1")
    dataset = load_dataset("org/phoasr", revision="v1").cast_column("audio", Audio(decode=False))
    row = max(dataset["train"], key=lambda row: len(row["text"]))
    samples, rate = soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="float32")
    assert len(samples) / rate == pytest.approx(row["duration"])
    assert [word["word"] for word in row["words"]] == row["text"].split()
    assert row["text"][0].isupper() and not row["text"].isupper() and row["text"][-1] in ".?!"
    rejects = load_dataset("org/phoasr", "rejects", revision="v1")["train"]
    assert sum(map(len, dataset.values())) + len(rejects) == 26

    command = [Path(sys.executable).with_name("accelerate"), "launch", "training/train_whisper.py", "--model", TINY]
    options = ["--dataset", "org/phoasr@v1", "--out", tmp_path / "model", "--push", "org/whisper"]
    brief = ["--max-steps", "2", "--batch-size", "4", "--validation-rows", "2", "--test-rows", "2"]
    subprocess.run([*command, *options, *brief], cwd=ROOT, check=True)

    checkpoint = Path(snapshot_download("org/whisper", revision="v1"))
    card = (checkpoint / "README.md").read_text("utf-8")
    assert commit in card and "O-WER" in card and "N-WER" in card
    heard = pipeline("automatic-speech-recognition", model=str(checkpoint))(samples)["text"]
    assert cer([row["text"]], [heard], "vi") < 0.7


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_outside_the_checkout_builds(kind, tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip = [tmp_path / "venv" / "bin" / "pip", "--quiet"]
    package = f"git+file://{tmp_path / 'clone'}"
    if kind == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, tmp_path / "clone"], check=True)
        (package,) = tmp_path.glob("phoasr-*.whl")
    subprocess.run([*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", package], check=True)
    shutil.rmtree(tmp_path / "clone")

    sample = ROOT / "demo" / "sample" / "synthetic-sample.jsonl"
    command = [tmp_path / "venv" / "bin" / "phoasr", "build", sample, "--recipe", "light", "--limit", "4"]
    subprocess.run([*command, "--out", "build"], cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "build" / "build.json").read_text("utf-8"))["files"]
    assert (tmp_path / "build" / "report.html").is_file()
