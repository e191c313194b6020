import json
import shutil

import pytest
import soundfile
from datasets import Dataset
from transformers import Wav2Vec2Config, Wav2Vec2Model, set_seed

from phoasr.core import audio
from phoasr.core.errors import PhoasrError
from phoasr.core.loading import OpenedDataset
from phoasr.processors import Classify, Corpus
from phoasr.runner import build
from phoasr.training.train_classifier import train_classifier
from support.builds import NO_MODELS, read_config, write_corpus
from support.side_models import voice
from support.training import noise_row

PITCH_OF = {"Hà Nội": 110, "Cần Thơ": 900}


def rows_of(numbers):
    return [
        noise_row(number, province=province, audio=voice(PITCH_OF[province] + number, seed=number), estimated=[""])
        for number in numbers
        for province in [[*PITCH_OF][number // 2 % 2]]
    ]


def opened(**splits):
    return OpenedDataset({name: Dataset.from_list(rows) for name, rows in splits.items()}, "default", "local-0", [])


@pytest.fixture(scope="module")
def trained(wav2vec2, tmp_path_factory):
    out = tmp_path_factory.mktemp("classifier") / "province"
    # Group norm, or many random layers, would take away all that tells two steady tones apart.
    front = {"conv_dim": [16], "conv_stride": [160], "conv_kernel": [8], "num_feat_extract_layers": 1}
    config = Wav2Vec2Config.from_pretrained(wav2vec2, feat_extract_norm="layer", layerdrop=0, **front)
    set_seed(0)
    base = shutil.copytree(wav2vec2, out.with_name("base"))
    Wav2Vec2Model(config).save_pretrained(base)
    unusable = [noise_row(50, estimated=[""]), noise_row(51, province="Huế", estimated=["province"])]
    data = opened(train=rows_of(range(8)) + unusable, validation=rows_of(range(8, 12)), test=rows_of(range(12, 16)))
    options = {"max_steps": 15, "batch_size": 8, "learning_rate": 1e-2, "precision": "fp32"}
    return out, train_classifier(model=str(base), dataset="voices", out=out, opened=data, **options)


def test_it_learns_from_stated_labels_only(trained):
    out, result = trained
    assert result["tuned"]["voices"]["error_rate"][0] == 0
    assert set(json.loads((out / "config.json").read_text())["label2id"]) == set(PITCH_OF)
    reasons = [json.loads(line)["rejected"] for line in (out / "run" / "set_aside.jsonl").read_text().splitlines()]
    assert reasons == ["no province", "its province is an estimate"]


def test_the_cards_snippet_runs(trained, monkeypatch, capsys):
    out, _ = trained
    monkeypatch.chdir(out.parent)
    soundfile.write("speech.wav", audio.load(voice(905)), audio.SAMPLE_RATE)
    exec((out / "README.md").read_text().split("```python\n")[1].split("```")[0])
    assert capsys.readouterr().out.strip() == "Cần Thơ"


def test_one_label_is_refused(wav2vec2, tmp_path):
    with pytest.raises(PhoasrError, match="two labels or more, and `region` has 0"):
        train_classifier(
            model=str(wav2vec2), dataset="x", label="region", out=tmp_path, opened=opened(train=rows_of([0]))
        )


def test_a_build_caps_predicted_provinces(trained, tmp_path):
    source = write_corpus(tmp_path / "voices", [{"audio": f"{n}.flac"} for n in range(6)] + [{"province": "Huế"}])
    for number in range(6):
        (tmp_path / "voices" / f"{number}.flac").write_bytes(voice((110, 900)[number % 2] + number)["bytes"])
    settings = {"classify.model": str(trained[0]), "classify.gender_by_pitch": False, "balance.province_minutes": 0.04}
    build(source, tmp_path / "out", settings=NO_MODELS | settings)
    kept = read_config(tmp_path / "out", "timestamped").values()
    assert sorted((row["province"], row["estimated"]) for row in kept) == [
        *[("Cần Thơ", ["province"])] * 2,
        *[("Hà Nội", ["province"])] * 2,
        ("Thừa Thiên Huế", None),
    ]


def test_classify_refuses_models_that_it_cannot_use(trained, wav2vec2):
    with pytest.raises(PhoasrError, match="does not say what it predicts"):
        Classify(model=str(wav2vec2)).run(rows_of([0]))
    with pytest.raises(PhoasrError, match="one for each column"):
        Classify(model=[str(trained[0])] * 2).fit(Corpus.of(rows_of([0])))
