"""Everything that is particular to Vietnamese."""

import re
from collections.abc import Iterator

from phoasr.core.text.language import Language, Rewrite, Said
from phoasr.core.text.vi import loanwords, reader, respelling, syllables, variants, writing

# What keyboards, fonts and PDF files give for Đ, ă, Ơ and ư.
_LOOK_ALIKES = str.maketrans("ÐðƉɖǍǎĀāƟƢƣ", "ĐđĐđĂăĂăƠƯư")
_HAS_LOOK_ALIKE = re.compile("[ÐðƉɖǍǎĀāƟƢƣ]")
# The VNI and TCVN3 encodings seen as Latin-1 (`Vieät`, `ViÖt`, `®­îc`), and letters saved as question marks.
_LEGACY_LETTER = re.compile(r"[aeoöô][äåøûïëü]|[a-z][¸µ¶·¹¨©ª«¬ÇÈÊËÎÏÐÑÖ×ØÞß]|^[ñÑ§®][a-zà-ÿ]|[a-zA-Z]\?[a-z]")


def _true_letters(word: re.Match[str]) -> str:
    """Only where that makes a Vietnamese syllable: Māori and Norður keep their letters."""
    letters = word[0].translate(_LOOK_ALIKES)
    return letters if syllables.is_syllable(letters) or "Ð" in word[0] else word[0]


class Vietnamese(Language):
    def respell(self, text: str, tone_style: str) -> str:
        if _HAS_LOOK_ALIKE.search(text):
            text = syllables.LETTERS.sub(_true_letters, text)
        return syllables.place_tones(text, tone_style)

    def unspeakable(self, text: str) -> str | None:
        words = text.split()
        damaged = [word for word in words if _LEGACY_LETTER.search(word)]
        # One such word may be a foreign name.
        if len(damaged) >= max(2, len(words) // 5) and not re.search("[Ạ-ỹ]", text):
            return f"text in a broken encoding ({damaged[0][:20]})"
        return super().unspeakable(text)

    def read(self, words: list[str]) -> Iterator[Said]:
        return reader.read(words)

    def loanwords(self, text: str) -> str:
        return loanwords.transliterate(text)

    def in_english_letters(self, word: str) -> str:
        return respelling.in_english_letters(word)

    def unify(self, words: list[str]) -> list[str]:
        return variants.unify(words)

    def find_numbers(self, words: list[str]) -> list[Rewrite]:
        return [*writing.find_numbers(words)]

    def tone_variants(self, word: str) -> list[str]:
        return syllables.tone_variants(word)
