"""The `punctuate` step: capitals and `, . ? !` for text that lacks them."""

from typing import ClassVar

import pyarrow as pa

from phoasr.core.models.recognisers import is_whisper
from phoasr.core.punctuation import allowed_choices, has_case, has_marks, words_of, written
from phoasr.core.rows import COLUMNS, Row, reject
from phoasr.processors.listening import ListeningStep


class Punctuate(ListeningStep):
    """Give text capitals and the marks `, . ? !`, never changing a word.

    A Whisper `model` finds those that it hears in the clip. A tagger or a sequence-to-sequence model reads only the
    text, and a row for which the latter writes other words is set aside. Text that has capitals keeps them, text that
    has marks gets no more, and text in capitals only counts as having none.
    """

    name: ClassVar[str] = "punctuate"
    needs: ClassVar[tuple[str, ...]] = ("text",)
    writes: ClassVar[dict[str, pa.DataType]] = {"text": COLUMNS["text"]}

    def wants(self, row: Row) -> bool:
        return bool(words_of(row["text"] or "")) and not (has_case(row["text"]) and has_marks(row["text"]))

    def process(self, rows: list[Row]) -> None:
        if is_whisper(self.model):
            self._from_audio(rows)
        else:
            self._from_text(rows)

    def _from_audio(self, rows: list[Row]) -> None:
        from phoasr.core.models.whisper import load_whisper
        from phoasr.core.models.whisper_punctuation import punctuate

        for language, own, clips in self.clips_by_language(rows):
            places = [allowed_choices(row["text"]) for row in own]
            found = punctuate(load_whisper(self.model), clips, places, language, self.window_is_short)
            for row, chosen in zip(own, found, strict=True):
                row["text"] = written(row["text"], chosen)

    def _from_text(self, rows: list[Row]) -> None:
        from phoasr.core.models.punctuators import load_punctuator

        for row, text in zip(rows, load_punctuator(self.model).punctuate([row["text"] for row in rows]), strict=True):
            if text is None:
                reject(row, self.name, "the model changed a word")
            else:
                row["text"] = text
