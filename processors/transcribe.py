"""The `transcribe` step: labels for clips that have no text."""

from typing import ClassVar, Literal

import pyarrow as pa
from pydantic import Field

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow
from phoasr.core.judging.labels import expected_wer
from phoasr.core.metrics import n_wer
from phoasr.core.models import vad
from phoasr.core.models.aligners import load_aligner
from phoasr.core.models.recognisers import Hypothesis, is_chunkformer, is_whisper
from phoasr.core.rows import COLUMNS, Row, reject
from phoasr.core.text import expand_words, spoken_words, tidy, unspeakable
from phoasr.processors.listening import ListeningStep

# Twice as fast as anyone speaks: a label with more words than this for its speech was invented.
_MOST_WORDS_A_SECOND = 14
# A CTC model's alignment score for a wrong text is nearly always lower, even in a language that it does not know.
_LEAST_SUPPORT = 0.17


class Transcribe(ListeningStep):
    """Label clips that have no text with two recognisers, and keep the labels that can be trusted.

    Both rules keep a label on which the models agree within `max_wer`, which is all that `agreement`, the PhoASR
    paper's rule, keeps. `confidence` also keeps one whose expected WER is at most `max_expected_wer`. `label_wer` is
    the models' disagreement under the first rule, and the expected WER under the second. Empty and invented labels
    are never kept.
    """

    name: ClassVar[str] = "transcribe"
    writes: ClassVar[dict[str, pa.DataType]] = {
        column: COLUMNS[column] for column in ("raw_text", "text", "text_origin")
    } | {"second_text": pa.string(), "label_wer": pa.float64()}

    # `model` writes the labels and this one checks them. A CTC model is best: two Whispers can invent the same words.
    second_model: str | None = "facebook/wav2vec2-base-960h"
    rule: Literal["confidence", "agreement"] = "confidence"
    max_wer: float = Field(0.05, ge=0)
    max_expected_wer: float = Field(0.25, ge=0, le=1)
    tone_style: Literal["hòa", "hoà"] = "hòa"

    def models(self) -> list[str]:
        return [self.model, *filter(None, [self.second_model])]

    def wants(self, row: Row) -> bool:
        return not row["text"]

    def process(self, rows: list[Row]) -> None:
        for language, own, clips in self.clips_by_language(rows):
            labels = self.hear(clips, language)
            seconds = self.hear(clips, language, self.second_model) if self.second_model else [None] * len(clips)
            for row, clip, label, second in zip(own, clips, labels, seconds, strict=True):
                row["second_text"] = second and second.text
                try:
                    self._label(row, clip, label, second)
                except BadRow as reason:
                    reject(row, self.name, str(reason))

    def _label(self, row: Row, clip: Samples, label: Hypothesis, second: Hypothesis | None) -> None:
        """A label that is not kept stays in `raw_text` only, so that nothing takes it for the clip's text."""
        language = row["language"]
        row["raw_text"], text = label.text or None, tidy(label.text, language, self.tone_style)
        if not (words := spoken_words(text, language)):
            raise BadRow("no words heard")
        if label.confidence == 0 or unspeakable(text, language) or len(words) > _MOST_WORDS_A_SECOND * _speech(clip):
            raise BadRow("invented words")
        disagreement = n_wer([text], [second.text], language) if second else None
        agreed = disagreement is not None and disagreement <= self.max_wer
        if self.rule == "agreement" or not label.word_probabilities:
            row["label_wer"] = round(disagreement or 0.0, 4)
            if second and not agreed:
                raise BadRow(f"the models disagree (WER {disagreement:.0%})")
        else:
            row["label_wer"] = round(expected_wer(label, second, language), 4)
            if not agreed and row["label_wer"] > self.max_expected_wer:
                raise BadRow(f"unsure of the words (expected WER {row['label_wer']:.0%})")
            if not agreed and not self._supported(clip, text, language):
                raise BadRow("the second model does not hear these words")
        row["text"], row["text_origin"] = text, "model"

    def _supported(self, clip: Samples, text: str, language: str) -> bool:
        if not self.second_model or is_whisper(self.second_model) or is_chunkformer(self.second_model):
            return True
        readings = [readings for _, readings in expand_words(text, language)]
        (alignment,) = load_aligner("ctc", self.second_model).align([clip], [readings], language)
        return not isinstance(alignment, BadRow) and alignment.score >= _LEAST_SUPPORT


def _speech(clip: Samples) -> float:
    """The seconds of speech in a clip."""
    return float((vad.Detector().probabilities(clip) > 0.3).sum() * vad.FRAME / SAMPLE_RATE)
