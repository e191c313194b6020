"""`phoasr export`."""

import argparse

from phoasr.exporting import FORMATS, export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="DIR|ID", help="a build or a Hub dataset (ORG/NAME@REVISION); for ctranslate2, a Whisper model"
    )
    parser.add_argument("--format", required=True, choices=FORMATS)
    parser.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--config", metavar="NAME", help="the dataset's config (default: its default one)")
    parser.add_argument("--split", metavar="NAME", help="only this split (default: all)")
    parser.add_argument("--quantization", metavar="TYPE", help="the model's weights, such as int8 (default: float16)")


def run(arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("config", "split", "quantization")}
    print(export(arguments.name, arguments.out, arguments.format, **options))
