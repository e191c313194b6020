"""`phoasr report`."""

import argparse

from phoasr.reporting import report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a finished build")
    parser.add_argument("--out", metavar="FILE", help="where to write the page (default: DIR/report.html)")


def run(arguments: argparse.Namespace) -> None:
    print(report(arguments.folder, arguments.out))
