"""Puts scores, intervals, groups and the worst rows into one result that JSON can hold."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phoasr.core.errors import PhoasrError
from phoasr.core.metrics import COLLAR, Counts, interval, paired_test, ratio
from phoasr.core.metrics.edits import aligned_words
from phoasr.core.text import comparable_pair
from phoasr.evaluation.matching import Matching, Pair
from phoasr.evaluation.measuring import METRICS, Measured, measure
from phoasr.evaluation.transcripts import GROUPINGS, Transcript

Result = dict[str, Any]

DEFAULT_LANGUAGE = "vi"
WORST_ROWS = 10


@dataclass(frozen=True)
class Scoring:
    """How to score. `language` overrides that of the references."""

    language: str | None = None
    collar: float = COLLAR
    worst: int = WORST_ROWS

    def __post_init__(self) -> None:
        if not 0 <= self.collar <= 10:
            raise PhoasrError(f"The collar is in seconds, from 0 to 10, such as 0.2; not {self.collar:g}.")
        if self.worst < 0:
            raise PhoasrError(f"The number of worst rows to show cannot be {self.worst}.")

    def summarise(self, systems: Sequence[tuple[str, Matching]]) -> Result:
        """The result of the first named system, with that of any second and the paired test under `comparison`."""
        (result, measured), *others = (self._system(name, matching) for name, matching in systems)
        for other_result, other in others:
            result["comparison"] = other_result | {"differences": _differences(measured, other)}
        return result

    def _system(self, name: str, matching: Matching) -> tuple[Result, dict[str, Measured]]:
        pairs = [(self._with_language(said), heard) for said, heard in matching.pairs if said.text is not None]
        if not pairs:
            raise PhoasrError("No reference has any text, so there is nothing to score.")
        measured = measure(pairs, self.collar)
        return _scores({metric: found.counts for metric, found in measured.items()}) | {
            "name": name,
            "languages": sorted({str(said.language) for said, _ in pairs}),
            "collar": self.collar,
            **{f"by_{grouping}": _by_group(measured, grouping) for grouping in GROUPINGS},
            "missing": matching.missing,
            "unmatched": matching.unmatched,
            "set_aside": [{"id": said.id, "reason": "no text"} for said, _ in matching.pairs if said.text is None],
            "worst": _worst(pairs, measured["n_wer"], self.worst),
        }, measured

    def _with_language(self, reference: Transcript) -> Transcript:
        language = self.language or reference.language or DEFAULT_LANGUAGE
        return reference if reference.language == language else replace(reference, language=language)


def _scores(counts: Mapping[str, Counts]) -> Result:
    return {metric: ratio(counts[metric]) if metric in counts else None for metric in METRICS} | {
        "rows": len(counts["n_wer"]),
        "words": int(counts["n_wer"][:, 1].sum()),
        "intervals": {metric: list(interval(values)) for metric, values in counts.items()},
    }


def _by_group(measured: Mapping[str, Measured], grouping: str) -> dict[str, Result]:
    names = Counter(row.groups[grouping] for row in measured["n_wer"].references if grouping in row.groups)
    # `Female` and `female` are one group, under its commonest spelling.
    usual = {_folded(name): name for name, _ in reversed(names.most_common())}
    group_of: dict[str | None, str] = {name: usual[_folded(name)] for name in names}
    groups: dict[str | None, dict[str, Counts]] = defaultdict(dict)
    for metric, (references, counts) in measured.items():
        members = defaultdict(list)
        for index, reference in enumerate(references):
            members[group_of.get(reference.groups.get(grouping))].append(index)
        for name, indices in members.items():
            groups[name][metric] = counts[indices]
    return {name: _scores(groups[name]) for name in sorted(filter(None, groups))}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _worst(pairs: Sequence[Pair], measured: Measured, count: int) -> list[Result]:
    errors, words = measured.counts.T
    # Most errors first; among equals, the shortest reference.
    worst = [index for index in np.lexsort((words, -errors))[:count] if errors[index]]
    hypotheses = {id(said): heard for said, heard in pairs}
    rows = []
    for index in worst:
        reference = measured.references[index]
        said, heard = reference.text or "", hypotheses[id(reference)].text or ""
        rows.append(
            {
                "id": reference.id,
                "errors": int(errors[index]),
                "words": int(words[index]),
                "reference": said,
                "hypothesis": heard,
                "alignment": list(map(list, aligned_words(*comparable_pair(said, heard, str(reference.language))))),
            }
        )
    return rows


def _differences(first: Mapping[str, Measured], second: Mapping[str, Measured]) -> dict[str, Result]:
    def same_rows(metric: str) -> bool:
        return [row.id for row in first[metric].references] == [row.id for row in second[metric].references]

    if not same_rows("n_wer"):
        raise PhoasrError(
            "The two sets of hypotheses match the references in different ways, so no paired test is possible. "
            "Give both the references' ids."
        )
    return {
        metric: paired_test(first[metric].counts, second[metric].counts)._asdict()
        for metric in first
        if metric in second and same_rows(metric)
    }
