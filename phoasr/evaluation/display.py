"""A result as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from phoasr.core.rows import reason_kind
from phoasr.evaluation.summary import Result
from phoasr.evaluation.transcripts import GROUPINGS

_LABELS = {
    "o_wer": "O-WER",
    "n_wer": "N-WER",
    "cer": "CER",
    "f1": "F1",
    "miou": "mIoU",
    "cp_wer": "cpWER",
    "cp_cer": "cpCER",
}
_WIDTH = 100
_LINES_A_ROW = 5
_EXAMPLES = 3


def render(result: Result) -> str:
    sections = [_scores(result), _comparison(result), *map(_errors, result["worst"])]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in sections if lines)


def warnings(result: Result) -> Iterator[str]:
    """A line for each kind of row that was not scored in the usual way."""
    for system in filter(None, (result, result.get("comparison"))):
        if system["missing"]:
            yield f"{system['name']} has no hypothesis for {_some(system['missing'])}; their words count as deleted."
        if system["unmatched"]:
            yield f"{system['name']} has {_some(system['unmatched'])} with no reference; they are not scored."
    for kind in Counter(reason_kind(row["reason"]) for row in result["set_aside"]):
        ids = [row["id"] for row in result["set_aside"] if reason_kind(row["reason"]) == kind]
        yield f"Set aside {_some(ids)}: {kind}."


def _some(ids: Sequence[str]) -> str:
    examples = _printable(", ".join(ids[:_EXAMPLES])) + (", ..." if len(ids) > _EXAMPLES else "")
    return f"{len(ids):,} {'row' if len(ids) == 1 else 'rows'} ({examples})"


def _scores(result: Result) -> list[str]:
    shown = [metric for metric in _LABELS if result[metric] is not None]
    groups = [("all", result)] + [
        (f"{grouping} {name}", scores) for grouping in GROUPINGS for name, scores in result[f"by_{grouping}"].items()
    ]
    rows = [[name, f"{scores['rows']:,}", *(_cell(scores, metric) for metric in shown)] for name, scores in groups]
    title = f"{result['name']}: percent, with 95% intervals (language: {', '.join(result['languages'])})"
    return [title, *_table([["", "rows", *(_LABELS[metric] for metric in shown)], *rows])]


def _cell(scores: Result, metric: str) -> str:
    if scores[metric] is None:
        return "-"
    low, high = scores["intervals"][metric]
    return f"{100 * scores[metric]:.2f} [{100 * low:.1f}, {100 * high:.1f}]"


def _comparison(result: Result) -> list[str]:
    if not (other := result.get("comparison")):
        return []
    rows = [
        [
            _LABELS[metric],
            f"{100 * test['difference']:+.2f} [{100 * test['low']:+.1f}, {100 * test['high']:+.1f}]",
            f"{test['p_value']:.3f}",
        ]
        for metric, test in other["differences"].items()
    ]
    title = f"Paired test: {result['name']} minus {other['name']}"
    return [*_scores(other), "", title, *_table([["", "points", "p"], *rows])]


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def _errors(row: Result) -> list[str]:
    lines = [f"{row['id']}: {row['errors']} wrong of {row['words']} words"]
    with_errors = (columns for columns in _wrapped(row["alignment"]) if any(mark.strip() for *_, mark in columns))
    for columns in islice(with_errors, _LINES_A_ROW):
        parts = zip(("ref", "hyp", "   "), zip(*columns, strict=True), strict=True)
        lines += [f"  {label} {' '.join(cells)}".rstrip() for label, cells in parts]
    return [*lines, "  ..."] if next(with_errors, None) else lines


def _wrapped(alignment: list[list[str | None]]) -> Iterator[list[tuple[str, str, str]]]:
    """Lines of columns, each with a reference word, a hypothesis word and a mark of the same width."""
    line: list[tuple[str, str, str]] = []
    used = 0
    for said, heard in alignment:
        width = max(len(said or ""), len(heard or ""))
        if line and used + width > _WIDTH:
            yield line
            line, used = [], 0
        mark = "" if said == heard else "I" if said is None else "D" if heard is None else "S"
        line.append(((said or "*" * width).ljust(width), (heard or "*" * width).ljust(width), mark.ljust(width)))
        used += width + 1
    yield line


def _printable(text: str) -> str:
    """Ids and names come from users' files, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
