"""Builds of real speech with real, small models."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import phoasr
from phoasr.core import audio
from support.builds import NO_MODELS, read_build, read_config, stamps

TINY, CTC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
SMALL_MODELS = {f"{step}.model": TINY for step in ("transcribe", "verify", "punctuate")} | {
    "transcribe.second_model": CTC,
    "segment.model": CTC,
    "align.model": CTC,
}


@pytest.fixture
def clips(speech):
    """The shortest LibriSpeech clips, with their text."""
    files = sorted((speech / "librispeech").rglob("*.flac"), key=lambda file: file.stat().st_size)
    return [(file, file.with_suffix(".lab").read_text().strip().lower()) for file in files[:6]]


def write_manifest(folder, rows):
    folder.mkdir(exist_ok=True)
    for row in rows:
        row |= {"audio": shutil.copy(row["audio"], folder).rpartition("/")[2], "language": "en"}
    (folder / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "manifest.jsonl"


def test_the_papers_recipe_with_small_models(clips, tmp_path):
    rows = [{"id": f"c{index}", "audio": file, "text": text} for index, (file, text) in enumerate(clips)]
    rows[0]["text"] = "these words are in no clip at all"
    rows[1] |= {"text": None, "speaker": "talker"}
    rows[2] |= {"text": None, "speaker": "talker"}
    source, out = f"vietnam-celeb={write_manifest(tmp_path / 'a', rows)}", tmp_path / "out"
    settings = SMALL_MODELS | {"sources.vietnam-celeb.balance.speaker_minutes": 0.01, "verify.max_wer": 0.3}

    record = phoasr.build(source, out, recipe="paper", settings=settings)
    built = read_build(out)
    assert record.models.keys() == {TINY, CTC} and "187.37" in (out / "README.md").read_text()
    assert built["469h"] and all(len(row["words"]) == len(row["text"].split()) for row in built["469h"].values())
    assert built["rejects"]["c0"]["rejected"].startswith("verify")
    (capped,) = (id for id, row in built["rejects"].items() if row["rejected"].startswith("balance"))
    assert built["3100h"][capped]["text_origin"] == "model" and built["3100h"][capped]["text"]
    assert built["raw"][capped]["text"] is None
    assert built["3100h"]["c0"]["text"].startswith("These words") and built["3100h"]["c0"]["words"] is None

    before = stamps(out, "**/columns/*")
    (tmp_path / "fixes.json").write_text(json.dumps({"clips": [{"id": "c0", "text": clips[0][1]}]}))
    phoasr.build(source, out, recipe="paper", settings=settings, corrections=tmp_path / "fixes.json")
    assert [path.split("-")[-2] for path, _ in stamps(out, "**/columns/*") - before] == ["corrections"]
    assert len(read_config(out, "469h")["c0"]["words"]) == len(clips[0][1].split())


@pytest.mark.slow
def test_a_long_recording_is_cut_by_a_model_in_its_own_process(speech, tmp_path):
    files = sorted((speech / "librispeech").rglob("*.flac"))[:5]
    (tmp_path / "talk").mkdir()
    pause = np.zeros(8000, np.float32)
    soundfile.write(tmp_path / "talk/a.flac", np.concatenate([np.append(audio.load(f), pause) for f in files]), 16_000)
    (tmp_path / "talk/a.txt").write_text("\n".join(file.with_suffix(".lab").read_text().strip() for file in files))
    record = phoasr.build(tmp_path / "talk", tmp_path / "out", recipe="light", language="en", settings=NO_MODELS)
    clips = read_config(tmp_path / "out", "cleaned").values()
    assert len(clips) > 1 and all(clip["text"] and clip["duration"] <= 30 for clip in clips)
    assert list(record.models) == [CTC]
