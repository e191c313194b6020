"""Takes out of captions what nobody says: repeats, markup, labels, sound notes and credits."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

# Rolling captions show the finished line alone for 10 ms, and each cue follows the last at once.
_FLASH, _TOUCHING = 0.05, 0.1
_ROLLING_LINES = 3

_INLINE_TIME = re.compile(r"<\d[\d:]*\.\d{3}>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]{1,80})>")
_MARKUP = re.compile(
    r"<(?!sc>|unk>)(?:/?[A-Za-z][^<>]{0,200}|\d[\d:]*\.\d{3})>|\{\\[^{}]*\}|[\u200b-\u200f\u202a-\u202e\ufeff]"
)
_NOTE = re.compile(r"\[[^\[\]]*\]:?|【[^【】]*】|(?<!\*)\*[^*\n]+\*(?!\*)|\*{2,}|[♪♫]+[^♪♫]*[♪♫]*")
_ASIDE = re.compile(r"\(([^()]*)\):?")
_SOUND = re.compile(
    r"(?i)\b(?:cười|nhạc|vỗ tay|tiếng|khóc|thở dài|ho|laugh\w*|music|applause|sighs?|coughs?|inaudible)\b"
)
_CREDIT = re.compile(
    r"""(?ix) ^\W* (?:
        (?: phụ\ đề | vietsub | (?:biên\ |người\ )?dịch | hiệu\ đính | sub(?:title)?s? | caption(?:s|ed|ing)
          | translat(?:ed|or|ion) | transcri(?:bed|ber|pt) | review(?:ed|er) | sync(?:ed)? | timing )
        (?: \s+ (?: được | thực\ hiện | tiếng\ việt | và | and | & | dịch | corrected | provided ) )*
        (?: \s*: | \s+ (?:by|bởi) \b )
      | (?:https?://|www\.) \S+ $ )"""
)
_TURN = re.compile(r"^\s*(?:>>+|[-–—](?!\d))\s*")
_LABEL = re.compile(r"(\w[\w.'-]{0,19}(?: [\w.'#-]{1,20}){0,4}) ?:(?:\s+|$)")
_ROLE = re.compile(r"(?i)(?:phóng viên|biên tập viên|người (?:dẫn|nói)|dẫn chương trình|khách mời|speaker)\b")
_INTRODUCES = re.compile(r"(?i)\b(?:nói|hỏi|bảo|đáp|rằng|là|gồm|biết|sau|dụ|ý|said|says|asked|is|example|note)$")


@dataclass(frozen=True)
class Caption:
    start: float
    end: float
    text: str
    speaker: str | None = None


def without_repeats(captions: Sequence[Caption]) -> list[Caption]:
    """Drop the lines that rolling captions carry over. Their place decides, so that what is said twice stays."""
    captions = list(dict.fromkeys(captions))
    carried = [0, *(_carried_words(before, caption) for before, caption in pairwise(captions))][: len(captions)]
    is_marked = any(_INLINE_TIME.search(caption.text) or caption.end - caption.start < _FLASH for caption in captions)
    if sum(map(bool, carried)) < max(1 if is_marked else 2, len(captions) / 4):
        return captions
    return [
        replace(caption, text=" ".join(_plain(caption.text).split()[count:])) if count else caption
        for caption, count in zip(captions, carried, strict=True)
    ]


def spoken_parts(captions: Sequence[Caption]) -> Iterator[Caption]:
    """What each caption says, in one part for each of its speakers."""
    turns = [replace(caption, text=text, speaker=speaker) for caption in captions for speaker, text in _turns(caption)]
    labels = Counter(label[1] for turn in turns if (label := _LABEL.match(turn.text)))
    for turn in turns:
        if (label := _LABEL.match(turn.text)) and _is_speaker(label[1], labels[label[1]]):
            turn = replace(turn, text=turn.text[label.end() :], speaker=turn.speaker or label[1])
        if any(map(str.isalnum, turn.text)):
            yield turn


def _carried_words(before: Caption, caption: Caption) -> int:
    """How many words a caption opens with that are the last lines of the one before."""
    if caption.start - before.end > _TOUCHING or _INLINE_TIME.search(caption.text.partition("\n")[0]):
        return 0
    shown, lines = (
        [line.split() for line in _plain(one.text).split("\n") if line.strip()] for one in (before, caption)
    )
    # A caption with nothing new is a flash, or has left its last line open.
    may_be_all = caption.end - caption.start < _FLASH or not caption.text.rpartition("\n")[2].strip()
    for count in range(min(len(lines) - 1 + may_be_all, _ROLLING_LINES), 0, -1):
        if lines[:count] == shown[-count:]:
            return sum(map(len, lines[:count]))
    # Other captions grow word by word.
    old, new = list(chain(*shown)), list(chain(*lines))
    return len(old) if len(old) < len(new) and new[: len(old)] == old else 0


def _plain(text: str) -> str:
    text = re.sub(r"(?i)<br ?/?>|\\n", "\n", text).replace("\\h", " ")
    return unicodedata.normalize("NFC", _MARKUP.sub("", html.unescape(text)))


def _turns(caption: Caption) -> Iterator[tuple[str | None, str]]:
    """Each speaker's name, where the format gives it, and text."""
    first, *voiced = _VOICE.split(caption.text)
    for speaker, text in [(caption.speaker, first), *zip(voiced[::2], voiced[1::2], strict=True)]:
        text = _ASIDE.sub(_spoken_aside, _NOTE.sub(" ", _plain(text))).replace(">>", "\n>>")
        turns: list[list[str]] = []
        for line in filter(None, map(str.strip, text.split("\n"))):
            if _CREDIT.match(line):
                break
            follows_sentence = turns and turns[-1][-1].endswith((".", "?", "!", "…"))
            label = _LABEL.match(line)
            if not turns or _TURN.match(line) or (label and (follows_sentence or label[1].isupper())):
                turns.append([])
            turns[-1].append(_TURN.sub("", line))
        yield from ((speaker, re.sub(r" (?=[,.?!](?: |$))", "", " ".join(" ".join(turn).split()))) for turn in turns)


def _spoken_aside(aside: re.Match[str]) -> str:
    """Round brackets hold a note, unless they give a name or a number for the word before, as news does."""
    follows_word = aside.string[max(0, aside.start() - 3) : aside.start()].rstrip(" ")[-1:].isalnum()
    is_name = aside[1][:1].isupper() or aside[1][:1].isdigit()
    return aside[0] if follows_word and is_name and not _SOUND.search(aside[1]) else " "


def _is_speaker(label: str, count: int) -> bool:
    if not label[0].isupper() or _INTRODUCES.search(label):
        return False
    return count > 1 or bool(_ROLE.match(label)) or not any(word[0].islower() for word in label.split())
