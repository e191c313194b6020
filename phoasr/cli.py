"""The `phoasr` command. Only the chosen command's module is imported."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from phoasr.core.exits import plain_errors

# Each has a module in `commands/` with `add_arguments(parser)` and `run(arguments)`.
COMMANDS = {
    "build": "turn sources into a clean, punctuated, word-timed dataset",
    "step": "run one step alone and write every row as JSON lines",
    "sources": "list the corpora that phoasr knows by name",
    "report": "write a page that shows what a build kept and why",
    "push": "upload a build to the Hub and tag it",
    "export": "write a build or a model in another tool's format",
    "evaluate": "measure a model on a dataset",
    "score": "compare transcripts with references",
    "transcribe": "write text or subtitles for audio or video of any length",
    "normalize": "turn lines of text into their spoken form",
    "converse": "make conversations for multi-speaker training, from scripts and voices or from real clips",
    "download": "fetch videos' audio with their captions",
}


def main(argv: Sequence[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    # A Windows pipe or an ASCII locale cannot otherwise carry Vietnamese.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    parser = argparse.ArgumentParser(
        prog="phoasr", description="Messy speech corpora in; clean, word-timed datasets and fine-tuned models out."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if argv and argv[0] == name:
            module = importlib.import_module(f"phoasr.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    with plain_errors():
        arguments.run(arguments)
