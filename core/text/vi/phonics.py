"""The ARPAbet phones of a foreign word: from CMUdict, or else from its letters."""

import lzma
import re
from bisect import bisect_left
from functools import cache
from pathlib import Path

# The first rule that matches wins. Names that CMUdict lacks are rarely English, so vowels have their Italian values.
_RULES = r"""
    shch SH CH; sch SH; tch CH; chr K R; ch CH; sh SH; zh ZH; kh KH; ph F; th TH; gh(?=[aeiou]) G; gh; ck K; cz CH; sz S
    wh W; ^kn N; ^wr R; ^ps S; ^ng NG; ng(?![aeiouy]) NG; nh NY; tion SH AH N; qu K W; q K; ^x S; x K S
    c(?=[eiy]) S; c K; g(?=e$) JH; g G; j JH; (?<=[aeiou])h(?![aeiouy]); h HH
    eau OW; igh AY; ee IY; ea(?!$) IY; oo UW; ou UW; oa(?!$) OW; a[iy](?![aeiou]) AY; e[iy](?![aeiou]) EY
    o[iy](?![aeiou]) OY; a[uwo](?![aeiou]) AW; ow(?![aeiou]) OW; ew(?![aeiou]) UW; eo EO; [iy]+$ IY; ie$ IY
    (?<=[aeiouy][^aeiouy])e(?=s?$); er(?![aeiouyr]) ER; y(?=[aeou]) Y; a AA; e EH; [iy]+ IY; o OW; u UW
"""
_LETTER_RULES = [(rule[0], rule[1:]) for rule in map(str.split, re.split("[;\n]", _RULES)) if rule]
_LETTERS = re.compile("|".join(f"({pattern})" for pattern, _ in _LETTER_RULES) + "|([a-z])")
_DOUBLED = re.compile(r"([b-df-hj-np-tv-xz])\1+")


@cache
def dictionary() -> list[str]:
    """CMUdict's sorted lines, each a word and its first pronunciation."""
    return lzma.decompress(Path(__file__).with_name("cmudict.xz").read_bytes()).decode().splitlines()


def known_phones(word: str) -> list[str] | None:
    """The phones of a word in lower case, their vowels marked for stress."""
    lines = dictionary()
    index = bisect_left(lines, f"{word} ")
    return lines[index].split()[1:] if index < len(lines) and lines[index].startswith(f"{word} ") else None


def guessed_phones(word: str) -> list[str]:
    phones: list[str] = []
    for found in _LETTERS.finditer(_DOUBLED.sub(r"\1", word)):
        rule = (found.lastindex or 0) - 1
        phones += _LETTER_RULES[rule][1] if rule < len(_LETTER_RULES) else [found[0].upper()]
    return phones
