"""What a language model is asked: first for a scenario, then for its turns, each after an example."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Self

import yaml

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.models.chat import Request
from phoasr.dataset_builders.conversations.scripts import Scenario, Script, read_scripts
from phoasr.dataset_builders.conversations.settings import MOST_TURNS, WriteSettings

_AREAS = (
    *("cooking", "eating out", "shopping", "money", "moving house", "repairs", "neighbors", "children", "parents"),
    *("school", "exams", "a first job", "a problem at work", "a small business", "farming", "the weather", "traffic"),
    *("a journey", "a holiday", "a festival", "a wedding", "health", "a visit to the doctor", "sport", "exercise"),
    *("music", "films", "books", "phones", "pets", "gardening", "a hobby", "old friends", "childhood", "paperwork"),
    *("plans for the weekend", "a misunderstanding", "a lost thing", "a gift", "learning something new"),
)
_MOODS = ("cheerful", "worried", "curious", "tired", "nostalgic", "practical", "teasing", "mildly annoyed")
_LANGUAGES = {"vi": "Vietnamese", "en": "English"}
_TEXT = {"type": "string"}
_SPEAKER = {
    "age": {"type": "integer", "minimum": 8, "maximum": 95},
    "gender": {"type": "string", "enum": ["female", "male"]},
    "occupation": _TEXT,
    "role": _TEXT,
}


@dataclass(frozen=True)
class Prompts:
    settings: WriteSettings
    language: str
    example: Script

    @classmethod
    def of(cls, settings: WriteSettings, language: str) -> Self:
        if settings.example is None:
            examples = yaml.safe_load(Path(__file__).with_name("examples.yaml").read_bytes())
            example = Script(**examples.get(language, examples["en"]))
            return cls(settings, language, example.checked(language if language in examples else "en"))
        _, first = next(read_scripts(settings.example.expanduser(), language), ("", BadRow("it is empty")))
        if isinstance(first, BadRow):
            raise PhoasrError(f"write.example must start with a script such as those in scripts.jsonl: {first}.")
        return cls(settings, language, first)

    def scenario(self, seed: int) -> Request:
        """The seed draws what it is about, since a model that is always asked the same writes much the same."""
        rng, example = random.Random(seed), self.example
        area, count = rng.choice(self.settings.topics or _AREAS), rng.randint(*self.settings.speakers)
        shown = {
            "topic": example.topic,
            "speakers": [one.model_dump(include=set(_SPEAKER)) for one in example.speakers],
        }
        return self._request(
            self._ask_scenario("home", "practical", len(example.speakers), example.language),
            shown,
            self._ask_scenario(area, rng.choice(_MOODS), count, self.language),
            _object({"topic": _TEXT, "speakers": _list(_object(_SPEAKER), count, count)}),
            seed,
        )

    def turns(self, scenario: Scenario, seed: int) -> Request:
        example, count = self.example, self.settings.turns
        line = _object({"speaker": {"type": "string", "enum": [one.name for one in scenario.speakers]}, "text": _TEXT})
        return self._request(
            self._ask_turns(example, len(example.turns), example.language),
            example.model_dump(include={"turns"}),
            self._ask_turns(scenario, count, self.language),
            _object({"turns": _list(line, max(2, count * 3 // 4), min(MOST_TURNS, count * 5 // 4))}),
            seed,
        )

    def _ask_scenario(self, area: str, mood: str, count: int, language: str | None) -> str:
        return (
            f"Invent a {mood} everyday conversation among {count} people about {area}. Give one specific topic from "
            "their own experience, and each speaker's age, gender, occupation and role, varied as in real life. "
            f"Answer in JSON, with the text in {_name(language)}."
        )

    def _ask_turns(self, scenario: Scenario, count: int, language: str | None) -> str:
        people = (
            f"{one.name}: {', '.join(f'{key} {value}' for key, value in one if value and key != 'name')}"
            for one in scenario.speakers
        )
        return (
            f"Write a new conversation of {count} turns in {_name(language)}, as people really talk, with short and "
            "long turns. Give only the words that are said. Answer in JSON.\n"
            f"Topic: {scenario.topic}\n" + "\n".join(people)
        )

    def _request(self, earlier: str, answer: Any, question: str, schema: dict[str, Any], seed: int) -> Request:
        turns = (("user", earlier), ("assistant", json.dumps(answer, ensure_ascii=False)), ("user", question))
        messages = [{"role": role, "content": content} for role, content in turns]
        return Request(messages, schema, seed, self.settings.temperature, self.settings.max_tokens)


def with_names(scenario: Scenario) -> Scenario:
    """Speakers are called by letters, so that a model invents no names."""
    named = [
        one.model_copy(update={"name": name}) for name, one in zip(ascii_uppercase, scenario.speakers, strict=False)
    ]
    return scenario.model_copy(update={"speakers": named})


def _name(language: str | None) -> str:
    return _LANGUAGES.get(language or "") or f"the language whose ISO code is {language}"


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    """OpenAI's strict mode needs every property to be required, and no others allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list(items: dict[str, Any], fewest: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": fewest, "maxItems": most}
