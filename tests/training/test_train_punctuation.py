import json
from collections import Counter

import numpy as np
import pytest

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import new_row
from phoasr.processors import Punctuate
from phoasr.training.punctuation_tasks import RewriterTask
from phoasr.training.train_punctuation import PunctuationSettings, train_punctuation
from support.side_models import tiny_bart, tiny_encoder
from support.training import noise_row, write_dataset

QUICK = {"batch_size": 4, "precision": "fp32", "validation_rows": 2, "test_rows": 2, "validate_every": 1000}


def punctuated(model, *texts):
    rows = Punctuate(model=str(model)).run([new_row(text=text, language="en") for text in texts])
    return [row["rejected"] or row["text"] for row in rows]


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    return tiny_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def tagger(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    (folder / "prose.txt").write_text("\n".join(["Well, we saw NASA in Paris.\nA heading", "Are you there?"] * 2))
    lines = ["Well, we saw NASA in Paris.", "Are you there?"]
    (folder / "prose.jsonl").write_text("\n".join(json.dumps({"text": line}) for line in lines * 10))
    options = QUICK | {"max_steps": 60, "learning_rate": 1e-2, "text_license": "cc-by-sa-4.0"}
    train_punctuation(model=str(encoder), dataset=str(folder), out=folder / "out", **options)
    return folder / "out"


def test_the_tagger_learns_and_needs_no_audio(tagger):
    assert punctuated(tagger, "well we saw nasa in paris", "ARE YOU THERE", "are you <sc> there") == [
        "Well, we saw NASA in Paris.",
        "Are you there?",
        "Are you <sc> there?",
    ]


def test_the_tagger_adds_only_what_is_missing(tagger):
    assert punctuated(tagger, "Well we saw nasa in paris", "well we saw nasa in paris!", "Giá 3,5 triệu.") == [
        "Well, we saw nasa in paris.",
        "Well we saw NASA in Paris!",
        "Giá 3,5 triệu.",
    ]


def test_long_text_of_rare_words_comes_back_whole(tagger):
    words = [f"zq{number}xkvj\u00ad{number},5wqz" for number in range(300)]
    (text,) = punctuated(tagger, " ".join(words))
    assert [word.lower().rstrip(",.?!") for word in text.split()] == words


def test_the_card_has_the_licence_and_a_snippet_that_runs(tagger, monkeypatch, capsys):
    monkeypatch.chdir(tagger.parent)
    card = (tagger / "README.md").read_text()
    assert "cc-by-sa-4.0" in card
    exec(card.split("```python\n")[1].split("```")[0])
    assert capsys.readouterr().out.startswith("Hôm")


def test_an_untrained_encoder_cannot_punctuate(encoder):
    with pytest.raises(PhoasrError, match="cannot punctuate"):
        punctuated(encoder, "are you there")


def test_the_rewriter_learns_from_a_dataset_and_other_words_are_refused(bart, tmp_path):
    rows = [noise_row(number, "Well, are you there?") for number in range(6)]
    unusable = [noise_row(6, "Far " + "too " * 40 + "long."), noise_row(7, "no marks")]
    dataset = write_dataset(tmp_path / "data", train=rows[:4] + unusable, validation=rows[4:])
    options = QUICK | {"max_steps": 60, "learning_rate": 2e-2, "test_rows": 0}
    result = train_punctuation(model=str(bart), dataset=str(dataset), out=tmp_path / "out", **options)
    assert (result["best"]["o_wer"], result["best"]["refused"]) == (0, 0)
    set_aside = (tmp_path / "out" / "run" / "set_aside.jsonl").read_text()
    assert "too many tokens" in set_aside and "not whole sentences" in set_aside
    assert punctuated(tmp_path / "out", "well are you there", "well are we there") == [
        "Well, are you there?",
        "punctuate: the model changed a word",
    ]


def test_the_rewriters_inputs_are_mixed_as_in_the_paper(bart):
    task = RewriterTask(PunctuationSettings(model=str(bart), dataset="", out="unused"), [])
    batches = task.batches([{"text": "Yes, Ann."}] * 1000, np.random.default_rng(0))
    inputs = [task.processor.batch_decode(batch.inputs["input_ids"], skip_special_tokens=True) for batch in batches]
    shares = {text: count / 1000 for text, count in Counter(text for part in inputs for text in part).items()}
    assert shares == pytest.approx({"yes ann": 0.85, "Yes Ann": 0.05, "yes, ann.": 0.05, "Yes, Ann.": 0.05}, abs=0.03)
