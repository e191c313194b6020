"""`phoasr download`."""

import argparse
from collections import Counter

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import reason_kind
from phoasr.dataset_builders.downloading import download


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "urls", nargs="+", metavar="URL", help="a video, playlist, channel, YouTube id, or file of them"
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to fill, which is then a source")
    parser.add_argument("--language", default="vi", help="the language spoken and captioned (default: vi)")
    parser.add_argument(
        "--automatic", action="store_true", help="take automatic captions where there are no manual ones"
    )
    parser.add_argument("--pause", type=float, default=1.5, metavar="SECONDS", help="between requests (default: 1.5)")
    parser.add_argument("--limit", type=int, metavar="N", help="stop when N videos are downloaded")
    parser.add_argument("--cookies", metavar="FILE", help="cookies in Netscape format, for sites that ask to sign in")


def run(arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("language", "automatic", "pause", "limit", "cookies")}
    outcomes = download(arguments.urls, arguments.out, **options)
    counts = Counter(
        f"skipped: {reason_kind(one.detail)}" if one.status == "skipped" else one.status for one in outcomes
    )
    for kind, count in sorted({"downloaded": 0, **counts}.items()):
        print(f"{count:>6} {kind}")
    if outcomes and counts["failed"] == len(outcomes):
        raise PhoasrError("Every video failed. Check the addresses and the network, and that yt-dlp is up to date.")
