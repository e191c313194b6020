"""The batches, losses and scores of the two kinds of punctuation model."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoModelForTokenClassification, AutoTokenizer

from phoasr.core.errors import BadRow
from phoasr.core.metrics import o_wer_counts
from phoasr.core.metrics.ratios import as_counts
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.pretrained import loading_as
from phoasr.core.models.punctuators import TAGS, Punctuator, Rewriter, Tagger, fastest_attention, is_tagger, tag_of
from phoasr.core.models.seq2seq import Seq2Seq
from phoasr.core.punctuation import Choice, choices_made, marked_words
from phoasr.core.rows import Row
from phoasr.training.passages import is_whole
from phoasr.training.passes import passes
from phoasr.training.task import Batch, Scored, Task
from phoasr.training.train_punctuation import PunctuationSettings

_IGNORED = -100
# The paper's shares of inputs, by whether they keep their case and their marks.
INPUT_MIX = {(False, False): 0.85, (True, False): 0.05, (False, True): 0.05, (True, True): 0.05}


class PunctuationTask(Task):
    metric = "o_wer"
    by_length = True
    learning_rate = 5e-5
    settings: PunctuationSettings

    @classmethod
    def prepare(cls, split: Any, settings: PunctuationSettings) -> Any:
        return split.remove_columns([name for name in split.column_names if name in ("audio", "words", "readings")])

    def check(self, row: Row, *, training: bool) -> None:
        if not is_whole(row["text"] or ""):
            raise BadRow("not whole sentences with capitals and marks")

    def forward(self, labels: torch.Tensor, **inputs: torch.Tensor) -> torch.Tensor:
        logits = self.model(**inputs).logits
        return cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), ignore_index=_IGNORED, reduction="sum")

    def score(self, model: Any, rows: list[Row], *, final: bool) -> Scored:
        made = [choices_made(row["text"]) for row in rows]
        given = [model_input(choices) for choices in made]
        found = self.punctuator(model, final=final).punctuate(given)
        outputs = [output or text for output, text in zip(found, given, strict=True)]
        counts = {"o_wer": o_wer_counts([" ".join(marked_words(choices)) for choices in made], outputs)}
        if isinstance(self, RewriterTask):
            counts["refused"] = as_counts((output is None, 1) for output in found)
        return Scored(outputs, counts)

    def punctuator(self, model: Any, *, final: bool) -> Punctuator:
        raise NotImplementedError

    def usage(self, name: str) -> str:
        return (
            "from phoasr.core.models.punctuators import load_punctuator\n\n"
            f'print(load_punctuator({name!r}).punctuate(["hôm nay ở hà nội trời đẹp"])[0])'
        )


class TaggerTask(PunctuationTask):
    pipeline_tag = "token-classification"
    decoding = "The text was stripped of case and marks, and restored in float32. Only `, . ? !` count as marks."

    def __init__(self, settings: PunctuationSettings, labels: Iterable[Row]) -> None:
        super().__init__(settings, labels)
        folder = model_folder(settings.model)
        with loading_as(settings.model, "a text encoder such as FacebookAI/xlm-roberta-base"):
            config = AutoConfig.from_pretrained(folder)
            trained = is_tagger(config)
            config.update({"id2label": dict(enumerate(TAGS)), "label2id": {tag: id for id, tag in enumerate(TAGS)}})
            self.processor = AutoTokenizer.from_pretrained(folder)
            if None in (self.processor.cls_token_id, self.processor.sep_token_id):
                raise ValueError("its tokenizer does not mark where a text starts and ends")
            self.model = AutoModelForTokenClassification.from_pretrained(
                folder,
                config=config,
                dtype=torch.float32,
                ignore_mismatched_sizes=True,
                attn_implementation=fastest_attention(),
            )
        self.new_modules = () if trained else ("classifier",)
        # The table holds most of a multilingual encoder's weights, and rare names would drift from the rest.
        self.model.get_input_embeddings().requires_grad_(False)
        self._tagger = Tagger(self.model, self.processor)

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        tagged = []
        for row in rows:
            made = choices_made(row["text"])
            for window in self._tagger.windows([word for _, word in made[:-1]]):
                tagged.append((window, [tag_of(made[place]) for place in window.places]))
        batches = []
        for part in passes(tagged, lambda item: len(item[0].tokens), self.settings.micro_batch_tokens):
            inputs = self._tagger.inputs([window for window, _ in part])
            labels = torch.full_like(inputs["input_ids"], _IGNORED)
            for own, (window, tags) in zip(labels, part, strict=True):
                own[window.positions] = torch.tensor(tags)
            batches.append(Batch(inputs | {"labels": labels}, sum(len(tags) for _, tags in part)))
        return batches

    def punctuator(self, model: Any, *, final: bool) -> Punctuator:
        return Tagger(model, self.processor)


class RewriterTask(PunctuationTask):
    pipeline_tag = "text-generation"
    decoding = (
        "The text was stripped of case and marks, and rewritten with 5 beams. Only `, . ? !` count as marks. "
        "An output with other words is refused, and the stripped text is scored in its place."
    )

    def __init__(self, settings: PunctuationSettings, labels: Iterable[Row]) -> None:
        super().__init__(settings, labels)
        folder = model_folder(settings.model)
        with loading_as(settings.model, "a text-to-text model such as vinai/bartpho-syllable-base"):
            self.processor = AutoTokenizer.from_pretrained(folder)
            self.model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32)
        self._limit = Seq2Seq(self.model, self.processor).limit

    def check(self, row: Row, *, training: bool) -> None:
        super().check(row, training=training)
        if not training:
            return
        made = choices_made(row["text"])
        for tokens in map(self._tokens, (model_input(made), model_input(made, case=True, marks=True))):
            if len(tokens) > self._limit:
                raise BadRow(f"too many tokens ({len(tokens)}, and the model takes {self._limit})")
            if self.processor.unk_token_id in tokens:
                raise BadRow("letters that the tokenizer lacks")

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        pairs = []
        for row, (case, marks) in zip(rows, rng.choice([*INPUT_MIX], len(rows), p=[*INPUT_MIX.values()]), strict=True):
            made = choices_made(row["text"])
            texts = model_input(made, case=case, marks=marks), model_input(made, case=True, marks=True)
            pairs.append([torch.tensor(self._tokens(text)) for text in texts])
        batches = []
        for part in passes(pairs, lambda pair: len(pair[0]) + len(pair[1]), self.settings.micro_batch_tokens):
            given, wanted = (list(side) for side in zip(*part, strict=True))
            labels = pad_sequence(wanted, True, _IGNORED)
            inputs = {
                "input_ids": pad_sequence(given, True, self.processor.pad_token_id),
                "attention_mask": pad_sequence([torch.ones_like(tokens) for tokens in given], True),
                "decoder_input_ids": self.model.prepare_decoder_input_ids_from_labels(labels),
                "labels": labels,
            }
            batches.append(Batch(inputs, sum(map(len, wanted))))
        return batches

    def punctuator(self, model: Any, *, final: bool) -> Punctuator:
        rewrite = Seq2Seq(model, self.processor).rewrite
        return Rewriter(rewrite if final else partial(rewrite, beams=1))

    def _tokens(self, text: str) -> list[int]:
        return self.processor.encode(text, verbose=False)


def model_input(made: list[Choice], *, case: bool = False, marks: bool = False) -> str:
    """A punctuated text, by default stripped of both case and marks."""
    text = " ".join(marked_words(made) if marks else [word for _, word in made[:-1]])
    return text if case else text.lower()
