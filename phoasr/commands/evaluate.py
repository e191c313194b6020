"""`phoasr evaluate`."""

import argparse

from phoasr.commands.score import add_scoring_arguments, scoring_options, show
from phoasr.core.rows import SPLITS
from phoasr.evaluation import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="ID", help="a Whisper or CTC model: a Hub id or a folder")
    parser.add_argument("--dataset", required=True, metavar="SOURCE", help="a build, a Hub dataset or any other source")
    parser.add_argument("--compare", metavar="ID", help="a second model, for a paired test")
    parser.add_argument("--split", choices=SPLITS, help="default: test, or else all rows")
    parser.add_argument("--config", metavar="NAME", help="the config of a build or a Hub dataset")
    parser.add_argument("--limit", type=int, metavar="N", help="read only the first rows")
    parser.add_argument("--out", metavar="FILE", help="a new file for the model's hypotheses, as JSON lines")
    add_scoring_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("split", "config", "limit", "out")}
    show(evaluate(arguments.model, arguments.dataset, **options, **scoring_options(arguments)), arguments)
