"""An audio classifier's batches, loss and error rate."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from transformers import AutoFeatureExtractor, AutoModelForAudioClassification

from phoasr.core.audio import SAMPLE_RATE
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.metrics.ratios import as_counts
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.classifiers import HEARD_SECONDS, Classifier, excerpt
from phoasr.core.models.estimators import TRAIT_KEY
from phoasr.core.models.pretrained import loading_as, model_config
from phoasr.core.rows import Row
from phoasr.training.passes import passes
from phoasr.training.speech_task import SpeechTask
from phoasr.training.task import Batch, Scored
from phoasr.training.train_classifier import ClassifierSettings

_IGNORED = -100
# For each million weights, as in CTC training.
_BYTES_A_SECOND = 500_000


class ClassifierTask(SpeechTask):
    metric = "error_rate"
    pipeline_tag = "audio-classification"
    decoding = f"Each clip was judged alone, by at most {HEARD_SECONDS} s from its middle."
    by_length = True
    learning_rate = 1e-4
    settings: ClassifierSettings

    def __init__(self, settings: ClassifierSettings, labels: Iterable[Row]) -> None:
        super().__init__(settings, labels)
        names = sorted({str(row["text"]) for row in labels if not self._fault(row)})
        if len(names) < 2:
            raise PhoasrError(
                f"A classifier needs two labels or more, and `{settings.text_column}` has {len(names)} in the "
                "training rows, not counting estimates. Add a source that has them, or choose another --label."
            )
        folder, config = model_folder(settings.model), model_config(settings.model)
        id2label = dict(enumerate(names))
        trained = config.id2label == id2label
        config.update({"id2label": id2label, "label2id": {name: id for id, name in id2label.items()}})
        config.update({TRAIT_KEY: settings.label})
        with loading_as(settings.model, "a speech encoder such as facebook/wav2vec2-xls-r-300m"):
            self.processor = AutoFeatureExtractor.from_pretrained(folder)
            self.model = AutoModelForAudioClassification.from_pretrained(
                folder, config=config, dtype=torch.float32, ignore_mismatched_sizes=True
            )
        heads = (name for name, _ in self.model.named_children() if name in ("projector", "classifier"))
        self.new_modules = () if trained else tuple(heads)
        if hasattr(self.model, "freeze_feature_encoder"):
            self.model.freeze_feature_encoder()
        self._classifier = Classifier(self.model, self.processor)

    def check(self, row: Row, *, training: bool) -> None:
        if fault := self._fault(row):
            raise BadRow(fault)
        super().check(row | {"text": str(row["text"])}, training=training)

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        longest = round(self.settings.crop_seconds * SAMPLE_RATE)
        budget = self.pass_seconds(_BYTES_A_SECOND * self.model.num_parameters() / 1e6) * SAMPLE_RATE
        batches = []
        for part in passes(self.heard(rows, rng), lambda heard: min(len(heard[1]), longest), budget):
            # One length and no padding, which would change what a group-norm model hears.
            size = int(np.clip(np.median([len(clip) for _, clip in part]), SAMPLE_RATE, longest))
            features = self._classifier.features([excerpt(clip, size, rng.random()) for _, clip in part])
            labels = torch.tensor([self.model.config.label2id.get(str(row["text"]), _IGNORED) for row, _ in part])
            batches.append(Batch(features | {"labels": labels}, len(part)))
        return batches

    def forward(self, labels: torch.Tensor, **features: torch.Tensor) -> torch.Tensor:
        return cross_entropy(self.model(**features).logits.float(), labels, ignore_index=_IGNORED, reduction="sum")

    def score(self, model: Any, rows: list[Row], *, final: bool) -> Scored:
        classifier = Classifier(model, self.processor)
        outputs = [classifier.decide([observation]) for observation in classifier.observe(self.clips(rows))]
        errors = as_counts((output != str(row["text"]), 1) for output, row in zip(outputs, rows, strict=True))
        return Scored(outputs, {"error_rate": errors})

    def usage(self, name: str) -> str:
        return (
            "import soundfile\n"
            "from transformers import pipeline\n\n"
            f'classify = pipeline("audio-classification", model={name!r})\n'
            'samples, rate = soundfile.read("speech.wav", dtype="float32")  # 16 kHz mono\n'
            'print(classify(samples)[0]["label"])'
        )

    def _fault(self, row: Row) -> str | None:
        if row["text"] in (None, ""):
            return f"no {self.settings.label}"
        if self.settings.text_column in (row.get("estimated") or ()):
            return f"its {self.settings.label} is an estimate"
        return None
