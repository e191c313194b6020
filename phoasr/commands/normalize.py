"""`phoasr normalize`: lines in on stdin, their spoken form out."""

import argparse
import io
import json
import sys
from typing import cast

from phoasr.core.errors import PhoasrError
from phoasr.core.text import Lexicon, expand_words, normalize


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--language", default="vi", help="the text's language (default: vi)")
    parser.add_argument("--transliterate", action="store_true", help="spell foreign words as Vietnamese syllables")
    parser.add_argument("--readings", metavar="FILE", help="a table of your own abbreviations and readings")
    parser.add_argument("--json", action="store_true", help="also list each written word with its ways to be said")


def run(arguments: argparse.Namespace) -> None:
    lexicon = Lexicon.load(arguments.readings) if arguments.readings else None
    options = {"language": arguments.language, "transliterate": arguments.transliterate, "lexicon": lexicon}
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    if sys.stdin.isatty():
        print("Type a line to get its spoken form. Ctrl-D ends.", file=sys.stderr)
    encoding = json.detect_encoding(stdin.peek(4)[:4])
    try:
        for line in io.TextIOWrapper(stdin, encoding):
            spoken = normalize(line, **options)
            if arguments.json:
                words = [word._asdict() for word in expand_words(line, **options)]
                spoken = json.dumps({"spoken": spoken, "words": words}, ensure_ascii=False)
            # At once, as a program may be waiting for this line before it sends the next.
            sys.stdout.buffer.write(f"{spoken}\n".encode())
            sys.stdout.buffer.flush()
    except UnicodeError as error:
        raise PhoasrError(f"The input is not {encoding} text. Convert it to UTF-8, for example with iconv.") from error
