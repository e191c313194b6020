"""A trained model's README.md and its loss curve."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phoasr.core import licenses
from phoasr.model_cards import markdown

LOSS_CURVE = "loss.svg"

# For each metric, its value and the two ends of its 95% interval, as fractions.
Scores = dict[str, list[float]]

_METRIC_NAMES = {"n_wer": "N-WER", "o_wer": "O-WER", "cer": "CER"}
_HUB_METRICS = {"n_wer": "wer", "o_wer": "wer"}
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Origin:
    """A model or dataset that went into training. `repo` is its Hub id; a local folder has only a `name`."""

    name: str
    repo: str | None
    commit: str
    licenses: list[str | None]
    config: str | None = None


@dataclass(frozen=True)
class Result:
    """The base model (if it could do the task at all) and the tuned one, on the same rows."""

    dataset: Origin
    split: str
    rows: int
    base: Scores
    tuned: Scores


@dataclass(frozen=True)
class ModelCard:
    name: str
    pipeline_tag: str
    languages: list[str]
    base: Origin
    datasets: list[Origin]
    results: list[Result]
    decoding: str
    usage: str
    rows: int
    rows_set_aside: int
    steps: int
    best_step: int
    validations: list[dict[str, float]]
    settings: dict[str, Any]
    # Audio files beside the card, each with the text that it speaks.
    samples: dict[str, str] = field(default_factory=dict)

    @property
    def license(self) -> str | None:
        """The strictest of the base model's and the data's."""
        return licenses.strictest(license for origin in (self.base, *self.datasets) for license in origin.licenses)

    def render(self) -> str:
        return markdown.render(
            "model_card.md.jinja",
            card=self,
            metadata=self._metadata(),
            loss_curve=LOSS_CURVE,
            metric_name=_metric_name,
            figure=_figure,
        )

    def _metadata(self) -> dict[str, Any]:
        metadata: dict[str, Any] = {
            "library_name": "transformers",
            "pipeline_tag": self.pipeline_tag,
            "language": self.languages,
            "license": licenses.card_license(self.license),
            "base_model": self.base.repo,
            "datasets": [dataset.repo for dataset in self.datasets if dataset.repo],
            "tags": ["phoasr"],
            "model-index": self.results and [{"name": self.name, "results": list(map(self._indexed, self.results))}],
        }
        return {key: value for key, value in metadata.items() if value}

    def _indexed(self, result: Result) -> dict[str, Any]:
        dataset = result.dataset
        return {
            "task": {"type": self.pipeline_tag},
            "dataset": {
                "name": dataset.name,
                "type": dataset.repo or "local",
                "config": dataset.config,
                "split": result.split,
                "revision": dataset.commit,
            },
            "metrics": [
                {"type": _HUB_METRICS.get(metric, metric), "name": _metric_name(metric), "value": round(100 * value, 2)}
                for metric, (value, _, _) in result.tuned.items()
            ],
        }


def loss_curve(losses: list[float]) -> str:
    """An SVG of the training loss, averaged down to a few hundred points."""
    width, height, margin = 640, 240, 44
    means = np.array([part.mean() for part in np.array_split(losses, min(len(losses), _CURVE_POINTS))])
    top = max(means.max(), 1e-9)
    across = np.linspace(margin, width - margin, len(means))
    down = height - margin - means / top * (height - 1.5 * margin)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
    floor = height - margin
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        f'font-size="12"><rect width="{width}" height="{height}" fill="white"/>'
        f'<path d="M{margin} {margin / 2}V{floor}H{width - margin}" fill="none" stroke="gray"/>'
        f'<polyline points="{points}" fill="none" stroke="steelblue" stroke-width="2"/>'
        f'<g text-anchor="end"><text x="{margin - 6}" y="{margin / 2 + 4}">{top:.3g}</text>'
        f'<text x="{margin - 6}" y="{floor + 4}">0</text>'
        f'<text x="{width - margin}" y="{floor + 18}">step {len(losses):,}</text>'
        f'<text x="{width - margin}" y="{margin / 2 + 4}">training loss</text></g></svg>\n'
    )


def _metric_name(metric: str) -> str:
    return _METRIC_NAMES.get(metric, metric.replace("_", " "))


def _figure(scores: list[float] | None) -> str:
    return "{:.2%} ({:.1%} to {:.1%})".format(*scores) if scores else "not scored"
