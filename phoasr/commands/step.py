"""`phoasr step`."""

import argparse
from pathlib import Path

from phoasr import runner
from phoasr.commands.recipe_options import add_recipe_options, recipe_options
from phoasr.processors import STEP_NAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=", ".join(STEP_NAMES))
    parser.add_argument("source", metavar="SOURCE", help="as for `phoasr build`")
    parser.add_argument("--out", type=Path, required=True, metavar="ROWS.jsonl", help="every row, in order, no audio")
    add_recipe_options(parser)


def run(arguments: argparse.Namespace) -> None:
    read, kept = runner.run_step(arguments.name, arguments.source, arguments.out, **recipe_options(arguments))
    print(
        f"{arguments.name} kept {kept.rows:,} of {read.rows:,} rows ({kept.hours:,.3f} of {read.hours:,.3f} hours). "
        f"All of them are in {arguments.out}."
    )
