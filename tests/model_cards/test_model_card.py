from dataclasses import replace
from xml.etree import ElementTree

import huggingface_hub
import pytest

from phoasr.model_cards.model_card import ModelCard, Origin, Result, loss_curve

DATA = Origin("org/data@v1", "org/data", "d" * 40, ["cc-by-nc-sa-4.0"], "refined")
CARD = ModelCard(
    name="org/tuned",
    pipeline_tag="automatic-speech-recognition",
    languages=["vi"],
    base=Origin("openai/whisper-tiny", "openai/whisper-tiny", "b" * 40, ["apache-2.0"]),
    datasets=[DATA],
    results=[Result(DATA, "test", 1200, {"n_wer": [0.64, 0.6, 0.68]}, {"n_wer": [0.3812, 0.35, 0.41]})],
    decoding="Greedy.",
    usage="print(1)",
    rows=10,
    rows_set_aside=0,
    steps=3,
    best_step=2,
    validations=[{"step": 2, "rows": 5, "n_wer": 0.4}],
    settings={"epochs": 3},
)


def test_the_hub_reads_the_results_and_the_strictest_licence():
    card = huggingface_hub.ModelCard(CARD.render())
    (result,) = card.data.eval_results
    assert (result.metric_type, result.metric_value, result.dataset_revision) == ("wer", 38.12, "d" * 40)
    assert (card.data.license, card.data.datasets) == ("cc-by-nc-sa-4.0", ["org/data"])
    assert "| 1,200 | N-WER | 64.00% (60.0% to 68.0%) | 38.12% (35.0% to 41.0%) |" in card.text


def test_an_unknown_licence_is_not_taken_for_a_free_one():
    card = replace(CARD, datasets=[replace(DATA, licenses=[None])])
    assert huggingface_hub.ModelCard(card.render()).data.license == "unknown"


def test_scores_on_validation_rows_are_said_to_flatter():
    assert "flatter" not in CARD.render()
    assert "flatter" in replace(CARD, results=[replace(CARD.results[0], split="validation")]).render()


def test_names_stay_text():
    odd = replace(DATA, name="a|b <img src=x>\n---")
    text = replace(CARD, results=[replace(CARD.results[0], dataset=odd)]).render()
    assert r"| a\|b \<img src=x\> --- | test |" in huggingface_hub.ModelCard(text).text


@pytest.mark.parametrize("steps", [1, 100_000])
def test_the_loss_curve_is_a_small_falling_line(steps):
    line = ElementTree.fromstring(loss_curve([1 / step for step in range(1, steps + 1)])).find("{*}polyline")
    down = [float(point.split(",")[1]) for point in line.get("points").split()]
    assert len(down) == min(steps, 200) and down == sorted(down)
