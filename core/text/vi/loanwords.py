"""Foreign words as Vietnamese syllables: phones, then onset, nucleus and coda, then spelling and repair."""

import re
from collections.abc import Iterator
from functools import lru_cache

from phoasr.core.text.characters import SPEAKER_CHANGE, VOCABULARY, strip_accents
from phoasr.core.text.choices import default_reading
from phoasr.core.text.vi.letters import spelled
from phoasr.core.text.vi.phonics import guessed_phones, known_phones
from phoasr.core.text.vi.syllables import ACUTE, STOPS, TONELESS, is_syllable, spell, with_tone
from phoasr.core.text.vi.tables import Table


def _sounds(table: str) -> dict[str, list[str]]:
    return {phone: [way.strip("-") for way in ways] for phone, *ways in map(str.split, table.split(","))}


# Each phone's spellings, the closest first; a dash is none. Later ones repair a syllable that does not exist.
_ONSETS = _sounds("""
    B b, CH ch, D đ, DH đ, F ph, G g, HH h, JH gi d, K c, KH kh, L l, M m, N n, NG ng, NY nh, P p b, R r, S x, SH s,
    T t, TH th, V v, W v, Y d, Z d, ZH gi d
""")
_NUCLEI = _sounds("""
    AA a, AE a, AH ơ â ă, AO o ô, AW ao a, AY ai a, EH e ê, EO eo e, ER ơ â, EY ây ê, IH i, IY i, OW ô, OY oi o,
    UH u, UW u
""")
_CODAS = _sounds("""
    B p, CH t, D t, DH t, F p, G c ch, JH t, K c ch, KH c ch, L n, M m, N n, NG ng nh, P p, S t, SH t, T t, TH t, V p,
    Z t, ZH t
""")
# After a final vowel these are heard as a syllable of their own only in careful speech, and are left out.
_FADING = ("Z", "ZH", "DH")
_GLIDED = {"a": "oa", "ai": "oai", "ă": "oă", "â": "uâ", "ây": "uây", "e": "oe", "ê": "uê", "i": "uy", "ơ": "uơ"}
_CLUSTER_STARTS = {"b": "bờ", "c": "cờ", "g": "gờ", "k": "cờ", "p": "pờ", "s": "xơ", "x": "xơ"}
_BY_LETTER = {"a": "AA", "o": "AO", "i": "IY", "u": "UW", "y": "IY"}

_SETTLED = Table("loanwords.tsv")
_WORD = re.compile(rf"{SPEAKER_CHANGE}|[^\W\d_]+(?:['’-][^\W\d_]+)*")
_VOWEL_LETTERS = re.compile("[aeiouy]+")
_MAX_JOINED = 24


def transliterate(text: str) -> str:
    return " ".join(map(_transliterate_word, text.split(" ")))


@lru_cache(VOCABULARY)
def _transliterate_word(word: str) -> str:
    return _WORD.sub(lambda found: _say(found[0]), word)


def _say(word: str) -> str:
    key = word.lower().replace("’", "'")
    if is_syllable(word) or word == SPEAKER_CHANGE:
        return word
    if key in _SETTLED:
        return default_reading(_SETTLED[key][0].pattern)
    if "-" in word:
        parts = word.split("-")
        return word if all(map(is_syllable, parts)) else " ".join(map(_say, parts))
    if not key.isascii() and (syllables := _split_joined(key)):
        return " ".join(syllables)
    letters = re.sub("[^a-z']", "", strip_accents(key).translate(str.maketrans("łøßæðþıœ", "losedtie")))
    if not letters.strip("'"):
        return word  # another script
    if known := known_phones(letters):
        phones = _with_written_vowels(known, letters)
    else:
        phones = guessed_phones(letters.replace("'", ""))
    said = " ".join(_syllables(phones))
    return said or default_reading(spelled(letters.replace("'", "")))


def _split_joined(word: str) -> list[str] | None:
    """`kilômét`, `Đắk` and `Krông` are Vietnamese spellings already."""
    word = re.sub("k$", "c", word)
    if is_syllable(word):
        return [word]
    if word[0] in _CLUSTER_STARTS and word[1:2] in ("c", "k", "l", "n", "r", "t") and is_syllable(word[1:]):
        return [_CLUSTER_STARTS[word[0]], word[1:]]
    for end in range(1, len(word) if len(word) <= _MAX_JOINED else 0):
        head, rest = word[:end], word[end:]
        if is_syllable(head) and strip_accents(rest[0]) not in "aeiouy" and (tail := _split_joined(rest)):
            return [head, *tail]
    return None


def _with_written_vowels(phones: list[str], letters: str) -> list[str]:
    """Vietnamese speakers say a weak vowel, and the o of `doctor`, as it is written: `ca na đa`, not `ca nơ đơ`."""
    written = _VOWEL_LETTERS.findall(letters)
    count = sum(phone[-1].isdecimal() for phone in phones)
    if len(written) == count + 1 and written[-1] == "e":
        written.pop()
    vowels = iter(written if len(written) == count else [""] * count)
    plain = []
    for phone in phones:
        letter = next(vowels) if phone[-1].isdecimal() else ""
        follows_letter = phone == "AH0" or (phone.startswith("AA") and letter == "o")
        plain.append(_BY_LETTER[letter] if follows_letter and letter in _BY_LETTER else phone.rstrip("012"))
    return plain


def _syllables(phones: list[str]) -> Iterator[str]:
    nuclei = [index for index, phone in enumerate(phones) if phone in _NUCLEI]
    onset = phones[: nuclei[0]] if nuclei else []
    for index, following in zip(nuclei, [*nuclei[1:], None], strict=False):
        between = phones[index + 1 : following]
        if following is not None and not between and phones[index] == "ER":
            between = ["R"]
        split = len(between) if following is None else _onset_start(between)
        yield from _syllable(onset, phones[index], between[:split])
        onset = between[split:]


def _onset_start(consonants: list[str]) -> int:
    """Where the next syllable starts. A lone consonant opens it; of several, the first closes the one before."""
    sounded = [phone for phone in consonants if phone not in ("W", "Y")]
    if len(sounded) < 2:
        return int(consonants[:1] == ["NG"])
    if sounded[0] == "S" or (len(sounded) == 2 and sounded[1] in ("R", "L") and sounded[0] not in ("N", "M", "R", "L")):
        return 0
    return 2 if sounded[0] == "R" and len(sounded) > 2 else 1


def _syllable(onset: list[str], nucleus: str, coda: list[str]) -> Iterator[str]:
    """One syllable, after a short one for each consonant that Vietnamese cannot join to it."""
    nuclei, glide = _NUCLEI[nucleus], onset[-1:] == ["W"]
    if len(onset) > 1 and onset[-1] == "Y":
        onset, nuclei = onset[:-1], ["iu", *nuclei] if nuclei == ["u"] else nuclei
    if glide:
        onset, nuclei = onset[:-1], [*(_GLIDED[vowel] for vowel in nuclei if vowel in _GLIDED), *nuclei]
    if onset[-2:] == ["T", "R"]:
        onset, firsts = onset[:-2], ["tr"]
    else:
        onset, firsts = onset[:-1], _ONSETS[onset[-1]] if onset else [""]
    for phone in onset:
        yield _ONSETS[phone][0] + ("ơ" if phone in ("S", "SH") else "ờ")
    yield _repaired(firsts, nuclei, coda)


def _repaired(onsets: list[str], nuclei: list[str], coda: list[str]) -> str:
    """The closest syllable that exists, with the rising tone that a final stop demands."""
    heard = [phone for phone in coda if phone in _CODAS and phone not in _FADING][:1]
    if heard == ["L"] and nuclei[0] in ("e", "i", "oe"):
        nuclei, heard = [nuclei[0] + ("u" if nuclei[0] == "i" else "o"), *nuclei], []
    # No Vietnamese diphthong takes a coda. The glide wins in `lai` for like, and the coda in `ghêm` for game.
    if heard and nuclei[0] in ("ai", "oai", "oi", "ao", "ây", "uây") and not (nuclei[0] == "ây" and heard[0] in "MNKT"):
        heard = []
    endings = [*(_CODAS[heard[0]] if heard else ()), ""]
    ways = (spell(onset, vowel + end) for end in endings for vowel in nuclei for onset in onsets)
    toneless = next(way for way in ways if way in TONELESS)
    return with_tone(toneless, ACUTE if toneless.endswith(STOPS) else "")
