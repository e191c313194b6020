"""A CTC model's batches, loss and decoding."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.nn.functional import ctc_loss
from transformers import AddedToken, AutoFeatureExtractor, AutoModelForCTC

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.metrics.ratios import as_counts
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.pretrained import loading_as, model_config
from phoasr.core.progress import note
from phoasr.core.rows import Row
from phoasr.core.text import SPEAKER_CHANGE, plain_words, spoken_words
from phoasr.training import ctc_letters
from phoasr.training.passes import passes
from phoasr.training.settings import CtcSettings
from phoasr.training.speech_task import SpeechTask
from phoasr.training.task import Batch, Scored

_MASKING = ("mask_time_prob", "mask_feature_prob", "mask_feature_length")
# For each million weights: a second of wav2vec2-base comes to about 50 MB.
_BYTES_A_SECOND = 500_000
# People say up to this many letters a second. FastConformer has only 12.5 frames for them.
_LETTERS_A_SECOND = 20


class CtcTask(SpeechTask):
    decoding = "Each clip was decoded alone: greedy, in float32, with no language model."
    by_length = True
    learning_rate = 1e-4
    settings: CtcSettings

    def __init__(self, settings: CtcSettings, labels: Iterable[Row]) -> None:
        super().__init__(settings, labels)
        folder = model_folder(settings.model)
        masking = {name: getattr(settings, name) for name in _MASKING}
        with loading_as(settings.model, "a CTC model"):
            self.extractor = AutoFeatureExtractor.from_pretrained(folder)
            config = model_config(settings.model)
            config.update({name: value for name, value in masking.items() if hasattr(config, name)})
            self.model, loading = AutoModelForCTC.from_pretrained(
                folder, config=config, dtype=torch.float32, output_loading_info=True
            )
        self._frames_in_one_second, in_three = (len(self._logits(self.model, _silence(n))) for n in (1, 3))
        self._frame_rate = (in_three - self._frames_in_one_second) / 2
        head = next(name for name, _ in self.model.named_children() if name.endswith("_head"))
        trained = None if f"{head}.weight" in loading["missing_keys"] else ctc_letters.own_tokenizer(folder)
        self._choose_vocabulary(head, trained, labels)
        self._cased = ctc_letters.casing(self.processor)
        if hasattr(self.model, "freeze_feature_encoder"):
            self.model.freeze_feature_encoder()

    def train(self, mode: bool = True) -> Self:
        """A Conformer keeps its batch statistics: those of a few padded clips would spoil them."""
        super().train(mode)
        for module in self.modules():
            if isinstance(module, torch.nn.BatchNorm1d):
                module.eval()
        return self

    def scores_as_base(self) -> bool:
        return self._keeps_vocabulary

    def check(self, row: Row, *, training: bool) -> None:
        super().check(row, training=training)
        if not training:
            return
        tokens = self._tokens(row)
        if not tokens:
            raise BadRow("no text")
        if self.processor.unk_token_id in tokens:
            said = set("".join(self._turns(row)))
            letters = {letter for letter in said if self.processor.unk_token_id in self._encode([letter])}
            raise BadRow(f"unknown letters ({' '.join(sorted(letters))})")
        # A doubled letter needs a blank between, and a time mask needs room.
        needed = len(tokens) + sum(first == second for first, second in pairwise(tokens))
        needed = max(needed, getattr(self.model.config, "mask_time_length", 0))
        if (frames := self._frames(row["duration"])) < needed:
            raise BadRow(f"too few frames ({frames}, and the text needs {needed})")

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        budget = self.pass_seconds(_BYTES_A_SECOND * self.model.num_parameters() / 1e6) * SAMPLE_RATE
        parts = passes(self.heard(rows, rng), lambda clip: len(clip[1]), budget)
        return [self._batch(part) for part in parts]

    def forward(
        self, labels: torch.Tensor, label_lengths: torch.Tensor, frames: torch.Tensor, **features: torch.Tensor
    ) -> torch.Tensor:
        log_probs = self.model(**features).logits.float().log_softmax(-1).transpose(0, 1)
        frames, blank = frames.clamp(max=len(log_probs)), self.processor.pad_token_id
        return ctc_loss(log_probs, labels, frames, label_lengths, blank, reduction="sum", zero_infinity=True)

    def score(self, model: Any, rows: list[Row], *, final: bool) -> Scored:
        paths = [self._logits(model, samples).argmax(-1).tolist() for samples in self.clips(rows)]
        scored = self.scored(rows, [self.processor.decode(path) for path in paths])
        # A model that has learnt nothing yet writes only blanks.
        blanks = as_counts((path.count(self.processor.pad_token_id), len(path)) for path in paths)
        return scored if final else Scored(scored.outputs, scored.counts | {"blank_share": blanks})

    def save(self, model: Any, folder: Path) -> None:
        model.config.language = self.languages[0]
        super().save(model, folder)
        self.extractor.save_pretrained(folder)

    def usage(self, name: str) -> str:
        return (
            "import soundfile\n"
            "from transformers import pipeline\n\n"
            f'recognise = pipeline("automatic-speech-recognition", model={name!r})\n'
            'samples, rate = soundfile.read("speech.wav", dtype="float32")  # 16 kHz mono\n'
            'print(recognise(samples)["text"])'
        )

    def _choose_vocabulary(self, head_name: str, own: Any | None, labels: Iterable[Row]) -> None:
        choice = self.settings.vocabulary
        if choice == "model" and own is None:
            raise PhoasrError(f"{self.settings.model} has no letters of its own yet. Use --vocabulary data.")
        words, has_turns = Counter[str](), False
        for turns in map(self._turns, labels):
            words.update(" ".join(turns).split())
            has_turns |= len(turns) > 1
        letters = ctc_letters.count_letters(words)
        if own is not None and (choice == "model" or (choice == "auto" and ctc_letters.spells(own, letters))):
            self.processor = own
        elif self._frame_rate < _LETTERS_A_SECOND:
            self.processor = ctc_letters.subword_tokenizer(words)
            note(f"The model gets a new vocabulary of {len(self.processor):,} letters and parts of words.")
        else:
            self.processor = ctc_letters.new_tokenizer(letters)
            note(f"The model gets a new vocabulary of {len(letters)} letters: {''.join(sorted(letters))}")
        self._keeps_vocabulary = self.processor is own
        added = has_turns and SPEAKER_CHANGE not in self.processor.get_vocab()
        if added:
            self.processor.add_tokens([AddedToken(SPEAKER_CHANGE, lstrip=True, rstrip=True, normalized=False)])
        if added or not self._keeps_vocabulary:
            head = ctc_letters.new_head(self.model.get_submodule(head_name), self.processor, own)
            self.model.set_submodule(head_name, head)
            self.model.config.update({"vocab_size": len(self.processor), "pad_token_id": self.processor.pad_token_id})
            self.new_modules = (head_name,)

    def _turns(self, row: Row) -> list[str]:
        """What each speaker in turn says, in plain words."""
        spoken = self.settings.text_column == "text" and row.get("spoken_text")
        text, words_of = (spoken, plain_words) if spoken else (row["text"] or "", spoken_words)
        turns = (" ".join(words_of(turn, self.language(row))) for turn in text.split(SPEAKER_CHANGE))
        return list(filter(None, turns))

    def _encode(self, turns: list[str]) -> list[int]:
        return self.processor.encode(f" {SPEAKER_CHANGE} ".join(map(self._cased, turns)), add_special_tokens=False)

    def _tokens(self, row: Row) -> list[int]:
        return self._encode(self._turns(row))

    def _frames(self, seconds: float) -> int:
        """The model's frames for a clip, or one fewer."""
        return self._frames_in_one_second + math.floor((seconds - 1) * self._frame_rate)

    def _features(self, clips: list[Samples]) -> dict[str, torch.Tensor]:
        # With a mask, the extractor leaves padding out of its statistics. Group-norm models must not be given it.
        features = self.extractor(
            clips, sampling_rate=SAMPLE_RATE, padding=True, return_attention_mask=True, return_tensors="pt"
        )
        if not self.extractor.return_attention_mask:
            del features["attention_mask"]
        return dict(features)

    def _batch(self, heard: list[tuple[Row, Samples]]) -> Batch:
        labels = [self._tokens(row) for row, _ in heard]
        inputs = {
            "labels": torch.tensor([token for tokens in labels for token in tokens], dtype=torch.long),
            "label_lengths": torch.tensor([len(tokens) for tokens in labels]),
            "frames": torch.tensor([self._frames(len(samples) / SAMPLE_RATE) for _, samples in heard]),
        }
        return Batch(inputs | self._features([samples for _, samples in heard]), len(inputs["labels"]))

    @torch.no_grad()
    def _logits(self, model: Any, samples: Samples) -> torch.Tensor:
        return model(**{name: value.to(model.device) for name, value in self._features([samples]).items()}).logits[0]


def _silence(seconds: int) -> Samples:
    return np.zeros(seconds * SAMPLE_RATE, np.float32)
