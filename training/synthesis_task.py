"""SpeechT5's batches, loss and samples."""

import copy
import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import SpeechT5FeatureExtractor, SpeechT5ForTextToSpeech, SpeechT5Tokenizer

from phoasr.core.audio import SAMPLE_RATE, Samples
from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.metrics.ratios import as_counts
from phoasr.core.models.checkpoints import model_folder
from phoasr.core.models.pretrained import loading_as, model_config
from phoasr.core.progress import note
from phoasr.core.rows import Row
from phoasr.core.text import SPEAKER_CHANGE, normalize
from phoasr.training.passes import passes
from phoasr.training.speech_task import SpeechTask
from phoasr.training.synthesis_parts import GRIFFIN_LIM, Voices, embed_letters, load_vocoder, with_letters
from phoasr.training.task import Batch, Scored
from phoasr.training.train_speecht5 import SynthesisSettings

_VOICES = "voices.json"
_SAMPLES = 3
# The whole alphabet, since a small corpus lacks some of it.
_VIETNAMESE = "đăâêôơư" + unicodedata.normalize(
    "NFC", "".join(vowel + tone for vowel in "aăâeêioôơuưy" for tone in "\u0300\u0301\u0303\u0309\u0323")
)
_PADDING = -100.0
_BYTES_A_SECOND = 30e6


class SynthesisTask(SpeechTask):
    metric = "mel_error"
    pipeline_tag = "text-to-speech"
    decoding = (
        "The mel error is the mean absolute error of each predicted frame, given the true frames before it, as a share "
        "of that of the clip's average frame. It does not measure how the speech sounds: listen to the samples."
    )
    by_length = True
    learning_rate = 1e-4
    settings: SynthesisSettings

    def __init__(self, settings: SynthesisSettings, labels: Iterable[Row]) -> None:
        super().__init__(settings, labels)
        folder = model_folder(settings.model)
        with loading_as(settings.model, "SpeechT5, such as microsoft/speecht5_tts"):
            if (kind := model_config(settings.model).model_type) != "speecht5":
                raise ValueError(f"it is a {kind} model")
            self.processor = SpeechT5Tokenizer.from_pretrained(folder)
            self.extractor = SpeechT5FeatureExtractor.from_pretrained(folder)
            self.model = SpeechT5ForTextToSpeech.from_pretrained(folder, dtype=torch.float32)
        self._add_letters(labels)
        self._voices = Voices(settings.speaker_model)
        if self._voices.size != (size := self.model.config.speaker_embedding_dim):
            raise PhoasrError(f"--speaker-model must give {size} numbers for a voice, not {self._voices.size}.")
        self._vocoder = load_vocoder(settings.vocoder, self.extractor)
        self._sample_rows: list[Row] = []

    def check(self, row: Row, *, training: bool) -> None:
        super().check(row, training=training)
        if SPEAKER_CHANGE in row["text"]:
            raise BadRow("more than one speaker")
        said, limit = self._said(row), self.model.config.max_text_positions
        if letters := self._unknown(filter(str.isalnum, said)):
            raise BadRow(f"unknown letters ({' '.join(letters)})")
        if (count := len(self._tokens(row))) > limit:
            raise BadRow(f"too many tokens ({count}, and the model takes {limit})")

    def batches(self, rows: list[Row], rng: np.random.Generator) -> list[Batch]:
        budget = self.pass_seconds(_BYTES_A_SECOND) * SAMPLE_RATE
        parts = passes(self.heard(rows, rng), lambda heard: len(heard[1]), budget)
        return [self._batch(part, rng.random()) for part in parts]

    def forward(self, **inputs: torch.Tensor) -> torch.Tensor:
        return self._outputs(self.model, inputs).loss * (inputs["labels"][..., 0] != _PADDING).sum()

    def score(self, model: Any, rows: list[Row], *, final: bool) -> Scored:
        if not final and not self._sample_rows:
            self._sample_rows = rows[-_SAMPLES:]
        errors = []
        for heard in zip(rows, self.clips(rows), strict=True):
            inputs = {name: value.to(model.device) for name, value in self._batch([heard]).inputs.items()}
            predicted, true = self._outputs(model, inputs).spectrogram.float(), inputs["labels"]
            errors.append((predicted.dist(true, 1).item(), true.mean(1, keepdim=True).dist(true, 1).item()))
        outputs = [f"mel error {error / max(whole, 1):.1%}" for error, whole in errors]
        return Scored(outputs, {"mel_error": as_counts(errors)})

    @torch.no_grad()
    def save(self, model: Any, folder: Path) -> None:
        """With a few validation texts, each spoken in the voice of its clip."""
        super().save(model, folder)
        self.extractor.save_pretrained(folder)
        voices = self._voices.embed(self._voices.features(self.clips(self._sample_rows)).to(model.device))
        spoken = []
        for number, (row, voice) in enumerate(zip(self._sample_rows, voices, strict=True), 1):
            spectrogram = model.generate_speech(self._tokens(row)[None].to(model.device), voice[None])
            samples = self._vocoder(spectrogram.float().cpu()).clamp(-1, 1)
            soundfile.write(folder / f"sample-{number}.wav", samples.numpy(), self.extractor.sampling_rate)
            spoken.append({"file": f"sample-{number}.wav", "text": self._said(row), "embedding": voice.tolist()})
        (folder / _VOICES).write_text(json.dumps(spoken))

    def samples(self, folder: Path) -> dict[str, str]:
        return {sample["file"]: sample["text"] for sample in json.loads((folder / _VOICES).read_bytes())}

    def usage(self, name: str) -> str:
        vocoder = SynthesisSettings.model_fields["vocoder"].default
        if self.settings.vocoder != GRIFFIN_LIM:
            own = Path(self.settings.vocoder).expanduser()
            vocoder = own.name if own.is_dir() else self.settings.vocoder
        return (
            "import json\n\nimport soundfile\nimport torch\nfrom phoasr import normalize\n"
            "from transformers import SpeechT5ForTextToSpeech, SpeechT5HifiGan, SpeechT5Tokenizer\n"
            "from transformers.utils import cached_file\n\n"
            f"name = {name!r}\n"
            f"with open(cached_file(name, {_VOICES!r})) as file:\n"
            '    voice = torch.tensor([json.load(file)[0]["embedding"]])\n'
            f'text = normalize("Xin chào, bây giờ là 8h30.", {self.languages[0]!r}, transliterate=True).lower()\n'
            'tokens = SpeechT5Tokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids\n'
            f"vocoder = SpeechT5HifiGan.from_pretrained({vocoder!r})\n"
            "speech = SpeechT5ForTextToSpeech.from_pretrained(name).generate_speech(tokens, voice, vocoder=vocoder)\n"
            f'soundfile.write("speech.wav", speech.numpy(), {self.extractor.sampling_rate})'
        )

    def _add_letters(self, labels: Iterable[Row]) -> None:
        languages, found = set[str](), set[str]()
        for row in labels:
            languages.add(self.language(row))
            found.update(self._said(row))
        if "vi" in languages:
            found.update(_VIETNAMESE)
        if letters := self._unknown(letter for letter in found if unicodedata.category(letter)[0] in "LM"):
            note(f"The tokenizer gets {len(letters)} more letters: {''.join(letters)}")
            self.processor = with_letters(self.processor, letters)
            embed_letters(self.model, self.processor, letters)
            self.new_modules = ("speecht5.encoder.prenet.embed_tokens",)

    def _unknown(self, letters: Iterable[str]) -> list[str]:
        pieces = self.processor.sp_model
        return sorted(letter for letter in set(letters) if pieces.unk_id() in pieces.encode(letter))

    def _said(self, row: Row) -> str:
        spoken = row.get("spoken_text") if self.settings.text_column == "text" else None
        return (spoken or normalize(row["text"] or "", self.language(row), transliterate=True)).lower()

    def _tokens(self, row: Row) -> torch.Tensor:
        """Marks that the tokenizer lacks are left out."""
        tokens = self.processor.encode(self._said(row), verbose=False)
        return torch.tensor([token for token in tokens if token != self.processor.unk_token_id])

    def _batch(self, heard: list[tuple[Row, Samples]], voice_place: float = 0.5) -> Batch:
        tokens = [self._tokens(row) for row, _ in heard]
        spectrograms = [self._spectrogram(clip) for _, clip in heard]
        inputs = {
            "input_ids": pad_sequence(tokens, True, self.processor.pad_token_id),
            "attention_mask": pad_sequence([torch.ones_like(own) for own in tokens], True),
            "labels": pad_sequence(spectrograms, True, _PADDING),
            "voices": self._voices.features([clip for _, clip in heard], voice_place),
        }
        return Batch(inputs, sum(map(len, spectrograms)))

    def _spectrogram(self, clip: Samples) -> torch.Tensor:
        # The extractor changes itself while it works, and threads share it.
        extractor = copy.copy(self.extractor)
        frames = extractor(audio_target=clip, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values[0]
        # The model predicts several frames at a time.
        return frames[: len(frames) - len(frames) % self.model.config.reduction_factor]

    def _outputs(self, model: Any, inputs: dict[str, torch.Tensor]) -> Any:
        given = {name: value for name, value in inputs.items() if name != "voices"}
        return model(**given, speaker_embeddings=self._voices.embed(inputs["voices"]), use_cache=False)
