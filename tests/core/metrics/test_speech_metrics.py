import pytest

from phoasr.core.metrics import EVALUATE_PATH

evaluate = pytest.importorskip("evaluate")

WORD = {"word": "xin", "start": 0.0, "end": 1.0}


@pytest.mark.parametrize(
    ("name", "reference", "prediction", "options", "expected"),
    [
        (None, "Có 2 con mèo.", "có hai con chó", {}, 0.25),
        ("n_wer", "2 cats", "two cats", {"language": "en"}, 0),
        ("o_wer", "Xin chào", "xin chào", {}, 0.5),
        ("cer", "chào", "chao", {}, 0.25),
        ("f1", [WORD], [WORD | {"end": 1.4}], {"collar": 0.5}, 1),
        ("miou", [WORD], [WORD | {"end": 0.5}], {}, 0.5),
        ("cp_wer", ["con mèo", "đi chợ"], ["đi chợ", "con"], {}, 0.25),
        ("cp_cer", ["ba", "má"], ["mà", "ba"], {}, 0.25),
    ],
)
def test_each_metric_loads_from_the_local_path(tmp_path, name, reference, prediction, options, expected):
    metric = evaluate.load(EVALUATE_PATH, name, cache_dir=tmp_path)
    assert metric.compute(references=[reference], predictions=[prediction], **options) == expected
