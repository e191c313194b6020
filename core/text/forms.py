"""A text's forms: tidy, spoken, plain and comparable."""

import re
import unicodedata

from phoasr.core.text.characters import SPEAKER_CHANGE
from phoasr.core.text.language import Expansion

_TONES = "\u0300\u0301\u0309\u0303\u0323"
_SAME = {"ngàn": "nghìn", "lẻ": "linh"}


def tidy(text: str, language: str = "vi", tone_style: str = "hòa") -> str:
    if language == "vi":
        text = unicodedata.normalize("NFD", text)
        text = re.sub(rf"(?i)(?<!q)(o(?=[ae])|u(?=y))(.)([{_TONES}])(?![\w\u0300-\u036f])", r"\1\3\2", text)
        if tone_style == "hoà":
            text = re.sub(rf"(?i)(o|u)([{_TONES}])((?<=o.)[ae]|y)(?![\w\u0300-\u036f])", r"\1\3\2", text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def unspeakable(text: str, language: str) -> str | None:
    if "<unk>" in text.lower():
        return "words are missing (<unk>)"
    return None if plain_words(text, language) else "no words"


def expand_words(text: str, language: str = "vi", *, transliterate: bool = False) -> list[Expansion]:
    return [Expansion(word, (_say(word, language),)) for word in text.split()]


def _say(word: str, language: str) -> str:
    from num2words import num2words

    if not plain_words(word, language):
        return ""
    word = re.sub(r"(?<=\d)[.,](?=\d{3})", "", word)
    return " ".join(re.sub(r"\d+", lambda m: f" {num2words(int(m[0]), lang=language)} ", word).split())


def normalize(text: str, language: str = "vi", *, transliterate: bool = False) -> str:
    return " ".join(word.readings[0] or word.written for word in expand_words(text, language))


def write_numbers(text: str, language: str) -> str:
    return text


def plain_words(text: str, language: str) -> list[str]:
    text = tidy(text.replace(SPEAKER_CHANGE, " "), language).lower()
    return "".join(c if unicodedata.category(c)[0] in "LMN" or c == "'" else " " for c in text).split()


def spoken_words(text: str, language: str) -> list[str]:
    return plain_words(normalize(text, language), language)


def comparable_words(text: str, language: str) -> list[str]:
    return [_SAME.get(word, word) for word in spoken_words(text, language)]


def tone_variants(word: str, language: str) -> list[str]:
    letters = unicodedata.normalize("NFD", word)
    if language != "vi" or not re.search(f"[{_TONES}]", letters):
        return []
    tones = "\u0301\u0323" if word.endswith(("c", "ch", "p", "t")) else _TONES
    variants = [unicodedata.normalize("NFC", re.sub(f"[{_TONES}]", tone, letters)) for tone in tones]
    return [variant for variant in variants if variant != word]
