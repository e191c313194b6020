"""The metrics as a module for the `evaluate` library: `evaluate.load(EVALUATE_PATH, "n_wer")`."""

from collections.abc import Callable
from typing import Any

import datasets
import evaluate

from phoasr.core import metrics

_TEXT = datasets.Value("string")
_WORDS = datasets.List({"word": _TEXT, "start": datasets.Value("float64"), "end": datasets.Value("float64")})
_SPEAKERS = datasets.List(_TEXT)

_METRICS: dict[str, tuple[Callable[..., float], Any]] = {
    "o_wer": (metrics.o_wer, _TEXT),
    "n_wer": (metrics.n_wer, _TEXT),
    "cer": (metrics.cer, _TEXT),
    "f1": (metrics.word_f1, _WORDS),
    "miou": (metrics.mean_iou, _WORDS),
    "cp_wer": (metrics.cp_wer, _SPEAKERS),
    "cp_cer": (metrics.cp_cer, _SPEAKERS),
}


class SpeechMetrics(evaluate.Metric):
    """The config's name chooses the metric; the default is `n_wer`."""

    def _info(self) -> evaluate.MetricInfo:
        function, feature = self._chosen()
        return evaluate.MetricInfo(
            description=function.__doc__,
            citation="",
            inputs_description="`predictions` and `references`, and the function's `language` or `collar`.",
            features=datasets.Features({"predictions": feature, "references": feature}),
        )

    def _compute(self, predictions: list[Any], references: list[Any], **options: Any) -> float:
        function, _ = self._chosen()
        return function(references, predictions, **options)

    def _chosen(self) -> tuple[Callable[..., float], Any]:
        name = "n_wer" if self.config_name == "default" else self.config_name
        if name not in _METRICS:
            raise ValueError(f"There is no metric {name!r}. Choose one of {', '.join(_METRICS)}.")
        return _METRICS[name]
