"""`phoasr score`."""

import argparse
import json
from typing import Any

from phoasr.core.metrics import COLLAR
from phoasr.core.progress import note
from phoasr.evaluation import score
from phoasr.evaluation.display import render, warnings
from phoasr.evaluation.summary import WORST_ROWS, Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("references", metavar="REF", help="JSON lines with `id` and `text`, or SegLST")
    parser.add_argument("hypotheses", metavar="HYP", help="the same for the transcripts to score")
    parser.add_argument("--compare", metavar="HYP2", help="a second system's transcripts, for a paired test")
    add_scoring_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    show(score(arguments.references, arguments.hypotheses, **scoring_options(arguments)), arguments)


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", metavar="CODE", help="the language of every row (default: its own, or else vi)")
    parser.add_argument(
        "--collar", type=float, default=COLLAR, metavar="SECONDS", help="the tolerance of F1 (default: %(default)s)"
    )
    parser.add_argument(
        "--worst", type=int, default=WORST_ROWS, metavar="N", help="rows to show aligned (default: %(default)s)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, with scores as fractions")


def scoring_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("compare", "language", "collar", "worst")}


def show(result: Result, arguments: argparse.Namespace) -> None:
    print(json.dumps(result, ensure_ascii=False) if arguments.json else render(result), flush=True)
    for warning in warnings(result):
        note(warning)
