"""`phoasr sources`."""

import argparse
import json

from phoasr.dataset_builders.corpora import corpora


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print them as JSON, with their credits")


def run(arguments: argparse.Namespace) -> None:
    known = corpora().values()
    if arguments.json:
        shown = {"name", "title", "repo", "access", "hours", "license", "credit"}
        print(json.dumps([corpus.model_dump(include=shown) | {"url": corpus.page} for corpus in known]))
        return
    print(f"{'name':15}{'hours':>7}  {'licence':17}{'access':19}where")
    for corpus in known:
        print(f"{corpus.name:15}{corpus.hours:7,.0f}  {corpus.license:17}{corpus.access:19}{corpus.page}")
    print("\nGive a name as a SOURCE, or NAME=PATH for a copy that you have downloaded.")
