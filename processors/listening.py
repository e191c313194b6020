"""What the steps that listen with Whisper share: their model, its window, and the clips."""

from collections.abc import Iterator
from typing import Self

from phoasr.core import audio
from phoasr.core.errors import BadRow
from phoasr.core.models.recognisers import Hypothesis, is_whisper, load_recogniser
from phoasr.core.rows import Row, reject
from phoasr.processors.step import Corpus, Step

_WINDOW_CLIPS = 16


class ListeningStep(Step):
    model: str = "openai/whisper-small"
    # Encode only a sample of the padding that fills a clip's 30 s, if a few of the source's clips show no harm.
    short_window: bool = True

    def models(self) -> list[str]:
        return [self.model]

    @property
    def window_is_short(self) -> bool:
        return self.short_window and (self.fitted or {}).get("short_window", True)

    def fit(self, corpus: Corpus) -> Self:
        if not self.short_window or not any(self.wants({"text": text}) for text in corpus.table["text"].to_pylist()):
            return self
        if not is_whisper(self.model):
            return self
        from phoasr.core.models.whisper import load_whisper
        from phoasr.core.models.whisper_forcing import tolerates_short_window

        # Every step takes the same clips, so that their full windows are encoded once.
        groups = self.clips_by_language(corpus.sample(_WINDOW_CLIPS, seed=0))
        whisper = load_whisper(self.model)
        tolerated = all(tolerates_short_window(whisper, clips, language) for language, _, clips in groups)
        return self.model_copy(update={"fitted": {"short_window": tolerated}})

    def clips_by_language(self, rows: list[Row]) -> list[tuple[str, list[Row], list[audio.Samples]]]:
        """As the function does, but also rejects rows in a language that this step's Whisper does not know."""
        if is_whisper(self.model):
            from phoasr.core.models.whisper import load_whisper

            for row in rows:
                if not load_whisper(self.model).knows(row["language"]):
                    reject(row, self.name, f"a language that the model does not know ({row['language']})")
        return list(clips_by_language(self.name, [row for row in rows if row["rejected"] is None]))

    def hear(self, clips: list[audio.Samples], language: str, model: str | None = None) -> list[Hypothesis]:
        """What this step's model, or another one, makes of the clips. Only the step's own window has been checked."""
        if model is None and is_whisper(self.model):
            from phoasr.core.models.whisper import load_whisper

            return load_whisper(self.model).transcribe(clips, language, self.window_is_short)
        return load_recogniser(model or self.model).transcribe(clips, language)

    def notes(self) -> list[str]:
        if self.short_window and not self.window_is_short:
            return ["The model hears this source differently with a short window, so the full 30 s were encoded."]
        return []


def clips_by_language(step: str, rows: list[Row]) -> Iterator[tuple[str, list[Row], list[audio.Samples]]]:
    """Each language with its rows and their clips. A row that no model could take is rejected."""
    groups: dict[str, tuple[list[Row], list[audio.Samples]]] = {}
    for row in rows:
        try:
            clip = audio.load_clip(row["audio"])
        except BadRow as reason:
            reject(row, step, str(reason))
            continue
        own, clips = groups.setdefault(row["language"], ([], []))
        own.append(row)
        clips.append(clip)
    return ((language, own, clips) for language, (own, clips) in groups.items())
