"""`phoasr transcribe`."""

import argparse
from pathlib import Path

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.progress import note
from phoasr.transcription import render, transcribe_files
from phoasr.transcription.files import destinations, name_files
from phoasr.transcription.formats import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="audio or video files, or folders of them")
    parser.add_argument("--model", required=True, metavar="ID", help="a Whisper or CTC model: a Hub id or a folder")
    parser.add_argument("--format", choices=FORMATS, help="default: the suffix of --out, or else txt")
    parser.add_argument("--language", metavar="CODE", help="default: the model's own, or else detected for each file")
    parser.add_argument("--out", type=Path, metavar="PATH", help="a folder, or a file for one input (default: stdout)")
    parser.add_argument("--overwrite", action="store_true", help="replace transcripts that are already there")


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out
    suffix = out.suffix[1:].lower() if out else None
    format = arguments.format or (suffix if suffix in FORMATS else "txt")
    files = name_files(arguments.audio)
    targets = destinations(files, out, format, arguments.overwrite) if out else {}
    failed = 0
    for name, result in transcribe_files(
        files, arguments.model, language=arguments.language, word_times=format != "txt"
    ):
        if isinstance(result, BadRow):
            failed += 1
            note(f"{files[name]}: {result}")
            continue
        if not result["text"]:
            note(f"{files[name]}: no speech")
        if out:
            targets[name].parent.mkdir(parents=True, exist_ok=True)
            targets[name].write_text(render(result, format), encoding="utf-8")
        else:
            heading = f"==> {files[name]} <==\n" if len(files) > 1 and format != "json" else ""
            print(heading + render(result, format), end="", flush=True)
    if failed:
        raise PhoasrError(f"{failed} of {len(files)} files could not be read.")
