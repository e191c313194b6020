"""One spelling for characters that look alike, and the text that no tidying makes speakable."""

import html
import re
import unicodedata

from phoasr.core.text.characters import SPEAKER_CHANGE, Translation, is_said, nfc

_TYPOGRAPHY = (
    dict.fromkeys("“”„‟«»〝〞", '"')
    | dict.fromkeys("‘’‚‛‹›ʼ`´", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "...", "。": ".", "、": ",", "⁄": "/", "µ": "μ", "℃": "°C", "℉": "°F"}
)
# Variation selectors, the keycap, skin tones, Hangul fillers and decorations.
_DECORATION = re.compile("[\ufe00-\ufe0f\u20e3\U0001f3fb-\U0001f3ff\u3164•]")
_COMPATIBLE = ("<wide>", "<font>", "<square>")
_JOINERS = "\u200c\u200d"
# Persian and Indic scripts spell with joiners; elsewhere they are litter.
_STRAY_JOINER = re.compile(f"(?<![\u0600-\u0dff])[{_JOINERS}]")
_CLAUSE_DASH = re.compile(r"(?<=[^\W\d])[—―](?=[^\W\d])")
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5});")
_STYLE_TAG = re.compile("</?(?:[biu]|em|strong)>")
_SPEAKER_CHANGE = re.compile(SPEAKER_CHANGE, re.IGNORECASE)
_DETACHED_MARK = re.compile(rf"(?<!{SPEAKER_CHANGE}) (?=[.,;:!?]{{1,3}}(?: |$))")

_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕѐёАВЕКМНОРСТУХІЈЅοόὸΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsèëABEKMHOPCTYXIJSoóòABEZHIKMNOPTYX",
)
_GREEK_OR_CYRILLIC = re.compile("[\u0370-\u052f\u1f00-\u1fff]")
_SYMBOL_LETTERS = "αβγδΔθλμπσΩω"

_MISSING_WORDS = re.compile(
    r"[<\[(](?:unk|unknown|oov|inaudible|unintelligible|spoken_noise|không nghe rõ|nghe không rõ)[>\])]", re.IGNORECASE
)
# UTF-8 read as Latin-1 or Windows-1252, characters that a decoder gave up on, and private ones.
_MOJIBAKE = re.compile(
    "Ã[¡-º¼-¿]|á[º»][\x80-\x9f¡-¿‡‹‘“•—™›ŸƒŒ‰]|Ä[‘ƒ©\x83\x90\x91]|Æ[°¡]|â[€\x80]|[\ufffd\ue000-\uf8ff]"
)


def _tidy_character(character: str) -> str:
    if character in _TYPOGRAPHY:
        return _TYPOGRAPHY[character]
    if character.isspace():
        return " "
    category = unicodedata.category(character)
    if category in ("Cc", "Cf", "Cs") and character not in _JOINERS:
        return ""
    if unicodedata.decomposition(character).startswith(_COMPATIBLE) or "ﬀ" <= character <= "ﬆ":
        return unicodedata.normalize("NFKC", character)
    is_picture = category == "So" and character not in "°№\ufffd"
    return " " if is_picture or _DECORATION.match(character) else character


_TIDY = Translation(_tidy_character)


def tidy_characters(text: str) -> str:
    """NFC with plain quotes, dashes and spaces, and without invisible characters or pictures."""
    text = _STRAY_JOINER.sub("", text.translate(_TIDY))
    return nfc(_SPEAKER_CHANGE.sub(f" {SPEAKER_CHANGE} ", text))


def tidy_layout(text: str, *, latin: bool) -> str:
    """Tidy characters, single spaces, and marks joined to their words."""
    if _MOJIBAKE.search(text):  # tidying would hide the damage from `damage`
        return " ".join(text.encode(errors="replace").decode().split())
    text = _STYLE_TAG.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    text = tidy_characters(_CLAUSE_DASH.sub(" - ", text))
    if latin and _GREEK_OR_CYRILLIC.search(text):
        # Only when every such letter has a Latin twin, or real Russian would be half converted.
        twins = text.translate(_LOOK_ALIKES)
        text = text if foreign_script(twins) else nfc(twins)
    return _DETACHED_MARK.sub("", " ".join(text.split()))


def damage(text: str) -> str | None:
    """Why a text in any language cannot be spoken."""
    if found := _MISSING_WORDS.search(text):
        return f"words are missing from the text ({found[0]})"
    if found := _MOJIBAKE.search(text):
        return f"text in a broken encoding ({found[0]!a})"
    return None if any(map(is_said, text.split())) else "no words in the text"


def foreign_script(text: str, scripts: tuple[str, ...] = ()) -> str | None:
    """The first letter that is neither Latin nor of these scripts, by the start of its Unicode name."""
    allowed = ("LATIN", "MODIFIER", *scripts)
    for letter in dict.fromkeys(text):
        is_letter = letter > "\u036f" and letter.isalpha() and letter not in _SYMBOL_LETTERS
        if is_letter and not unicodedata.name(letter, "").startswith(allowed):
            return letter
    return None
