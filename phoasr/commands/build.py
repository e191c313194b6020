"""`phoasr build`."""

import argparse
from pathlib import Path

from phoasr import runner
from phoasr.commands.recipe_options import add_recipe_options, recipe_options
from phoasr.core.errors import PhoasrError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a corpus's name, a Hub id, a folder, an archive or a manifest, or NAME=PATH (default: the recipe's own)",
    )
    parser.add_argument("--out", metavar="DIR", help="a new folder, an earlier build, or an fsspec URL")
    parser.add_argument("--corrections", type=Path, metavar="FILE", help="apply decisions saved from the report")
    parser.add_argument("--ray", metavar="ADDRESS", help="run the models on a Ray cluster")
    parser.add_argument("--dry-run", action="store_true", help="show the hours, downloads, disk and time, and stop")
    add_recipe_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from phoasr.runner.store import REPORT_FILE
    from phoasr.runner.summary import describe

    options = recipe_options(arguments)
    if arguments.dry_run:
        print(runner.estimate(arguments.sources, **options))
        return
    if not arguments.out:
        raise PhoasrError("Say where the dataset goes, with --out DIR.")
    out = arguments.out
    print(
        describe(runner.build(arguments.sources, out, corrections=arguments.corrections, ray=arguments.ray, **options))
    )
    print(f"\nDataset: {out}")
    if "://" not in out:
        print(f"Report: {Path(out, REPORT_FILE)}")
