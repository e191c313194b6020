"""The marks that corpora put in their transcripts."""

import re

from phoasr.core.errors import BadRow

_MISSING_WORDS = re.compile(r"[<\[](unk|unknown|unintelligible|inaudible|spoken_noise|không rõ)[>\]]", re.IGNORECASE)
_NO_SPEECH = re.compile(
    # Literal line breaks, as in FOSD and LSVSC, and the usual tags for noise and silence.
    r"(\\r)?\\n(?!\w)|\\r\\n|\ufeff|!SIL\b|[<\[](sil|silence|noise|music|laugh|laughter|cough|breath)[>\]]",
    re.IGNORECASE,
)


def without_marks(text: str, marks: re.Pattern[str] | None = None, upper_case: bool = False) -> str:
    """The words that were said. `marks` are a corpus's own, and `upper_case` says that it has no real case."""
    if missing := _MISSING_WORDS.search(text):
        raise BadRow(f"words are missing from the transcript ({missing[0]})")
    words = _NO_SPEECH.sub(" ", text)
    if marks:
        words = marks.sub(" ", words)
    if words != text:
        words = " ".join(words.split())
    # A word or two in capitals may be an abbreviation; a sentence in capitals has lost its case.
    if words.isupper() and (upper_case or len(words.split()) > 2):
        words = words.lower()
    return words
