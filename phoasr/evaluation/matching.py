"""Finds each reference's hypothesis."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

from phoasr.core.errors import PhoasrError
from phoasr.evaluation.transcripts import Transcript, join

Pair = tuple[Transcript, Transcript]


@dataclass
class Matching:
    """Each reference with its hypothesis, which is empty for the `missing` ids. The `unmatched` had no reference."""

    pairs: list[Pair]
    missing: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)


def match(references: list[Transcript], hypotheses: list[Transcript]) -> Matching:
    """Match by id, else by audio file, else whole recordings, else by order: the first that both sides allow."""
    if not references:
        raise PhoasrError("The references hold no rows.")
    if _share(references, hypotheses, "id"):
        return _by_id(references, hypotheses)
    if _share(references, hypotheses, "audio") and not any(
        _repeated(side, "audio") for side in (references, hypotheses)
    ):
        return _by_id(*([replace(row, id=row.audio) for row in side] for side in (references, hypotheses)))
    if _share(references, hypotheses, "session"):
        return _by_id(_recordings(references), _recordings(hypotheses))
    return _by_order(references, hypotheses)


def _share(references: Sequence[Transcript], hypotheses: Sequence[Transcript], key: str) -> bool:
    wanted, found = (set(map(attrgetter(key), side)) for side in (references, hypotheses))
    if key == "id" and (wanted & found) - {None} and None in wanted | found:
        side = "references" if None in wanted else "hypotheses"
        raise PhoasrError(f"Only some of the {side} have an `id`. Give one to every row.")
    return None not in wanted | found and not wanted.isdisjoint(found)


def _repeated(transcripts: Sequence[Transcript], key: str) -> str | None:
    return next((name for name, count in Counter(map(attrgetter(key), transcripts)).items() if count > 1), None)


def _by_id(references: list[Transcript], hypotheses: list[Transcript]) -> Matching:
    for side, transcripts in (("references", references), ("hypotheses", hypotheses)):
        if name := _repeated(transcripts, "id"):
            raise PhoasrError(f"Several {side} have the id {name!r}. Give each row its own.")
    found = {str(hypothesis.id): hypothesis for hypothesis in hypotheses}
    missing = [
        str(reference.id) for reference in references if reference.id not in found and reference.text is not None
    ]
    pairs = [(reference, found.pop(str(reference.id), Transcript())) for reference in references]
    return Matching(pairs, missing, list(found))


def _recordings(transcripts: Sequence[Transcript]) -> list[Transcript]:
    parts = defaultdict(list)
    for transcript in transcripts:
        parts[str(transcript.session)].append(transcript)
    return [join(session, rows) for session, rows in parts.items()]


def _by_order(references: list[Transcript], hypotheses: list[Transcript]) -> Matching:
    if hypotheses and references[0].id and hypotheses[0].id:
        raise PhoasrError(
            f"No hypothesis has a reference's id: the references start with {references[0].id!r} and the hypotheses "
            f"with {hypotheses[0].id!r}. Use the same ids, or none to match the rows by their order."
        )
    numbered = [replace(row, id=row.id or str(number)) for number, row in enumerate(references, 1)]
    if not hypotheses:
        return _by_id(numbered, [])
    if len(references) != len(hypotheses):
        raise PhoasrError(
            f"There are {len(references)} references and {len(hypotheses)} hypotheses, so they cannot be matched by "
            "their order. Give the rows on both sides an `id`."
        )
    return Matching(list(zip(numbered, hypotheses, strict=True)))
