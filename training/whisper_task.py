"""Whisper's batches, loss and decoding."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from phoasr.core.audio import MAX_CLIP_SECONDS, SAMPLE_RATE, Samples
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.recognisers import is_whisper
from phoasr.core.models.whisper import Whisper, whisper_code
from phoasr.core.models.whisper_network import log_mel
from phoasr.core.rows import Row
from phoasr.core.text import SPEAKER_CHANGE
from phoasr.training.augmentation import spec_augment_mask
from phoasr.training.cpu_speed import ATTENTION
from phoasr.training.settings import WhisperSettings
from phoasr.training.speech_task import SpeechTask
from phoasr.training.task import Batch, Scored
from phoasr.training.whisper_labels import NO_SPAN, Form, Labeller, Window

_IGNORED = -100
_TINY_WIDTH, _TINY_RATE = 384, 1e-4
# For each layer and unit of width: a window of whisper-small comes to 1 GB.
_BYTES_A_SECOND = 3_600
_TIME_TOKEN_WEIGHT = 0.3
_CLIPS_GENERATED_TOGETHER = 8


class WhisperTask(SpeechTask):
    decoding = "Each clip was decoded alone by transformers' own generate: greedy, in float32, with its language given."
    settings: WhisperSettings
    mel_filters: torch.Tensor

    def __init__(self, settings: WhisperSettings, labels: Iterable[Row]) -> None:
        super().__init__(settings, labels)
        folder = model_folder(settings.model)
        if not is_whisper(settings.model):
            raise PhoasrError(f"{settings.model} is not a Whisper model. Try --model openai/whisper-small.")
        self.processor = WhisperProcessor.from_pretrained(folder)
        self.model = WhisperForConditionalGeneration.from_pretrained(
            folder, dtype=torch.float32, attn_implementation=ATTENTION
        )
        self.model.model.encoder.embed_positions.requires_grad_(False)
        config, generation = self.model.config, self.model.generation_config
        if not hasattr(generation, "is_multilingual") or not hasattr(generation, "no_timestamps_token_id"):
            raise PhoasrError(
                f"{settings.model} has an outdated generation_config.json. "
                "Copy the model to a folder, with that file from the openai/whisper model of its size."
            )
        has_turns = any(SPEAKER_CHANGE in (row["text"] or "") for row in labels)
        self.labeller = Labeller(self.processor.tokenizer, generation, config.max_target_positions, settings, has_turns)
        if has_turns:
            # Whisper's configs ban angle brackets, so no decoder could write what the model learns.
            banned = generation.suppress_tokens or []
            generation.suppress_tokens = [token for token in banned if token not in self.labeller.change]
        self.learning_rate = _TINY_RATE * min(1, _TINY_WIDTH / config.d_model) ** 2
        self._heads = (settings.attention_weight and getattr(generation, "alignment_heads", None)) or []
        filters = torch.from_numpy(self.processor.feature_extractor.mel_filters).float()
        self.register_buffer("mel_filters", filters.T.contiguous(), persistent=False)

    def language(self, row: Row) -> str:
        return whisper_code(super().language(row))

    def check(self, row: Row, *, training: bool) -> None:
        super().check(row, training=training)
        if training:
            self.labeller.check(row["text"], self.language(row))
        else:
            self.labeller.prefix(self.language(row), Form.PLAIN)

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        clips = [self.labeller.clip(row, samples, self.language(row)) for row, samples in self.heard(rows, rng)]
        windows = sorted(self.labeller.windows(clips, rng), key=lambda window: len(window.tokens))
        config = self.model.config
        most = self.pass_seconds(_BYTES_A_SECOND * config.encoder_layers * config.d_model) // MAX_CLIP_SECONDS
        parts = np.array_split(np.arange(len(windows)), np.ceil(len(windows) / max(1, most)))
        return [self._batch([windows[index] for index in part], rng) for part in parts]

    def forward(
        self,
        samples: torch.Tensor,
        tokens: torch.Tensor,
        targets: torch.Tensor,
        spans: torch.Tensor,
        masked: torch.Tensor | None = None,
    ) -> torch.Tensor:
        features = self.features(samples)
        if masked is not None:
            features = features.masked_fill(masked, 0)
        heard = self.model.model.encoder(features).last_hidden_state
        with self._cross_attention_inputs() as projections:
            states = self.model.model.decoder(input_ids=tokens, encoder_hidden_states=heard, use_cache=False)[0]
        # The output layer is the costliest part of the decoder, so prompts and padding do not pass through it.
        learnt = targets != _IGNORED
        losses = cross_entropy(self.model.proj_out(states[learnt]), targets[learnt], reduction="none")
        loss = losses @ torch.where(targets[learnt] >= self.labeller.first_time, _TIME_TOKEN_WEIGHT, 1.0)
        if self._heads:
            loss = loss + self.settings.attention_weight * self._attention_loss(projections, spans)
        return loss

    def features(self, samples: torch.Tensor) -> torch.Tensor:
        """The feature extractor's result, for a whole batch and on the model's device."""
        with torch.autocast(samples.device.type, enabled=False):
            return log_mel(samples, self.mel_filters)

    def score(self, model: Any, rows: list[Row], *, final: bool) -> Scored:
        transcripts: list[str] = []
        for language, run in groupby(rows, self.language):
            clips = self.clips(list(run))
            if final:
                for start in range(0, len(clips), _CLIPS_GENERATED_TOGETHER):
                    transcripts += self._generate(model, clips[start : start + _CLIPS_GENERATED_TOGETHER], language)
            else:
                transcripts += [heard.text for heard in Whisper(model, self.processor).transcribe(clips, language)]
        return self.scored(rows, transcripts)

    def save(self, model: Any, folder: Path) -> None:
        generation = model.generation_config
        if generation.is_multilingual:
            generation.language, generation.task = whisper_code(self.languages[0]), "transcribe"
            generation.forced_decoder_ids = None
        super().save(model, folder)
        # The processor writes one file for all its parts, and faster-whisper reads only the extractor's own.
        self.processor.feature_extractor.save_pretrained(folder)

    def usage(self, name: str) -> str:
        return (
            "import soundfile\n"
            "from transformers import pipeline\n\n"
            f'recognise = pipeline("automatic-speech-recognition", model={name!r})\n'
            'samples, rate = soundfile.read("speech.wav", dtype="float32")  # 16 kHz mono, of any length\n'
            'result = recognise(samples, return_timestamps="word", generate_kwargs={"num_beams": 1})\n'
            'print(result["text"], result["chunks"])'
        )

    def _batch(self, windows: list[Window], rng: np.random.Generator) -> Batch:
        def padded(values: Iterable[list[Any]], padding: int) -> torch.Tensor:
            return pad_sequence([torch.tensor(one) for one in values], batch_first=True, padding_value=padding)

        # Padding and the end of text share an id, so it is the length that decides what is learnt.
        targets = padded(([_IGNORED] * (w.first_target - 1) + w.tokens[w.first_target :] for w in windows), _IGNORED)
        inputs = {
            "samples": torch.from_numpy(np.stack([window.samples for window in windows])),
            "tokens": padded((window.tokens[:-1] for window in windows), self.labeller.end),
            "targets": targets,
            "spans": padded(([NO_SPAN] * (window.first_target - 1) + window.spans for window in windows), 0),
        }
        if self.settings.spec_augment:
            extractor = self.processor.feature_extractor
            masks = [spec_augment_mask(extractor.feature_size, extractor.nb_max_frames, rng) for _ in windows]
            inputs["masked"] = torch.from_numpy(np.stack(masks))
        return Batch(inputs, int((targets != _IGNORED).sum()))

    @contextmanager
    def _cross_attention_inputs(self) -> Iterator[dict[tuple[int, str], torch.Tensor]]:
        """Collects the queries and keys of the layers with alignment heads, since fused attention shows no weights."""
        projections: dict[tuple[int, str], torch.Tensor] = {}

        def keep(key: tuple[int, str], _module: Any, _inputs: Any, output: torch.Tensor) -> None:
            projections[key] = output

        with ExitStack() as hooks:
            for layer in {layer for layer, _ in self._heads}:
                for name in ("q_proj", "k_proj"):
                    module = getattr(self.model.model.decoder.layers[layer].encoder_attn, name)
                    hooks.enter_context(module.register_forward_hook(partial(keep, (layer, name))))
            yield projections

    def _attention_loss(self, projections: dict[tuple[int, str], torch.Tensor], spans: torch.Tensor) -> torch.Tensor:
        """How far each alignment head is from attending evenly to the frames of the token that it predicts.

        transformers and faster-whisper read word times from these heads, and not from time tokens.
        """
        config = self.model.config
        width = config.d_model // config.decoder_attention_heads

        def heads(name: str) -> torch.Tensor:
            return torch.stack([projections[layer, name].split(width, -1)[head] for layer, head in self._heads], 1)

        attention = (heads("q_proj") * width**-0.5 @ heads("k_proj").mT).float().log_softmax(-1).mean(1)
        frames = torch.arange(attention.shape[-1], device=spans.device)
        inside = (spans[..., :1] <= frames) & (frames < spans[..., 1:])
        sizes = inside.sum(-1).clamp(min=1)
        return -((attention * inside).sum(-1) / sizes + sizes.log()).sum()

    def _generate(self, model: Any, clips: list[Samples], language: str) -> list[str]:
        features = self.processor.feature_extractor(
            clips, sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True
        )
        told = {"language": language, "task": "transcribe"} if model.generation_config.is_multilingual else {}
        tokens = model.generate(**features.to(model.device), **told)
        texts = self.processor.batch_decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [text.strip() for text in texts]
