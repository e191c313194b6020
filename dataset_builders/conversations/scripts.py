"""What a script is, the file that holds scripts, and the checks that one must pass."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from phoasr.core.errors import BadRow
from phoasr.core.files import read_records
from phoasr.core.text import SPEAKER_CHANGE, plain_words, tidy, unspeakable
from phoasr.dataset_builders import spellings
from phoasr.dataset_builders.conversations.settings import MOST_SPEAKERS, MOST_TURNS

Model = TypeVar("Model", bound=BaseModel)

_MOST_CHARACTERS = 2_000
# Stage directions and markup, which a voice would read aloud or obey.
_UNSAID = re.compile(rf"\([^()]*\)|\[+[^\[\]]*\]+|(?<!\*)\*[^*]+\*(?!\*)|[*\[\]]|{SPEAKER_CHANGE}", re.IGNORECASE)
# Scripts are compared by their runs of this many words.
_RUN = 4
_MOST_SHARED, _MOST_REPEATED = 0.4, 0.3
# The language identifier's names, where they are not Whisper's.
_IDENTIFIED_AS = {"nb": "no", "jw": "jv"}


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class Speaker(_Part):
    name: str = ""
    age: int | None = Field(None, ge=1, le=120)
    gender: Annotated[str | None, BeforeValidator(lambda value: value and spellings.gender(str(value)))] = None
    occupation: str | None = None
    role: str | None = None


class Line(_Part):
    speaker: str
    text: str = Field(max_length=_MOST_CHARACTERS)


class Scenario(_Part):
    topic: str | None = None
    speakers: list[Speaker] = Field([], max_length=MOST_SPEAKERS)


class Script(Scenario):
    """`writer` is the model that wrote it. Without `speakers`, those of the turns have no age or gender."""

    id: str = ""
    language: str | None = None
    writer: str | None = None
    turns: list[Line] = Field(max_length=MOST_TURNS)

    def checked(self, language: str) -> Self:
        """With its text tidy, and with only the speakers who speak. Raises `BadRow` if it cannot be spoken."""
        speakers = self.speakers or [Speaker(name=name) for name in dict.fromkeys(turn.speaker for turn in self.turns)]
        known = {speaker.name.casefold(): speaker for speaker in speakers}
        if len(known) < len(speakers):
            raise BadRow("two speakers have one name")
        turns = []
        for number, turn in enumerate(self.turns, 1):
            if turn.speaker.casefold() not in known:
                raise BadRow(f"unknown speaker ({turn.speaker[:40]})")
            text = tidy(_UNSAID.sub(" ", turn.text), language)
            if not plain_words(text, language):
                raise BadRow(f"empty turn (number {number})")
            if reason := unspeakable(text, language):
                raise BadRow(reason)
            turns.append(Line(speaker=known[turn.speaker.casefold()].name, text=text))
        heard = [speaker for speaker in speakers if any(turn.speaker == speaker.name for turn in turns)]
        if len(heard) < 2:
            raise BadRow("fewer than two people speak")
        return self.model_copy(update={"language": language, "speakers": heard, "turns": turns})

    @property
    def text(self) -> str:
        return " ".join(turn.text for turn in self.turns)


def validated(kind: type[Model], values: Any) -> Model:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadRow(f"wrong shape ({'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']})") from error


def read_scripts(file: Path, language: str) -> Iterator[tuple[str, Script | BadRow]]:
    """Each line's id with its checked script, or with the reason that it has none."""
    for number, values in read_records(file):
        id = f"line-{number}"
        try:
            if isinstance(values, BadRow):
                raise values
            values = _in_lower_case(values)
            id = str(values.get("id") or id)
            script = validated(Script, values | {"id": id})
            yield id, script.checked(spellings.language(script.language or "") or language)
        except BadRow as reason:
            yield id, reason


def check_language(script: Script) -> None:
    """A language that the identifier does not know passes."""
    import py3langid

    wanted = _IDENTIFIED_AS.get(script.language or "", script.language)
    ranked = [code for code, _ in py3langid.rank(script.text)]
    if wanted in ranked[1:]:
        raise BadRow(f"wrong language ({ranked[0]})")


class Originality:
    """Remembers the scripts that it has admitted, in time and memory that grow only with their length."""

    def __init__(self) -> None:
        self._first_in: dict[int, str] = {}

    def admit(self, script: Script) -> None:
        """Raises `BadRow` for a script that is mostly an earlier one, or that goes round in a loop."""
        words = plain_words(script.text, script.language or "")
        runs = [hash(tuple(words[start : start + _RUN])) for start in range(max(1, len(words) - _RUN + 1))]
        distinct = dict.fromkeys(runs)
        if len(runs) - len(distinct) > _MOST_REPEATED * len(runs):
            raise BadRow("repeats itself")
        for other, count in Counter(filter(None, map(self._first_in.get, distinct))).most_common(1):
            if count > _MOST_SHARED * len(distinct):
                raise BadRow(f"near-duplicate (of {other})")
        for run in distinct:
            self._first_in.setdefault(run, script.id)


def _in_lower_case(values: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a script, and of its speakers and turns."""

    def lowered(part: Any) -> Any:
        return {key.strip().lower(): value for key, value in part.items()} if isinstance(part, Mapping) else part

    return {
        key: [lowered(part) for part in value] if isinstance(value, list) else value
        for key, value in lowered(values).items()
    }
