"""Reading users' text files, within stated limits.

UTF-8, UTF-16 and UTF-32 are told apart by their first bytes. Any other encoding is ambiguous, and must be named.
Problems are raised as `BadRow`: they cost one row where the file belongs to a row, and stop the run otherwise.
"""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import tee
from pathlib import Path
from typing import IO, Any

from phoasr.core.errors import BadRow

# In characters. The first is for files that are read whole; those read by line may have any size.
MAX_TEXT = 1 << 26
MAX_LINE = 1 << 24

Readable = str | Path | bytes | IO[bytes]


def read_text(file: Readable, encoding: str | None = None, *, name: str | None = None) -> str:
    """A whole file, without its byte order mark and with `\\n` for every line ending."""
    with _open_text(file, encoding, name, "strict") as (stream, name):
        text = stream.read(MAX_TEXT + 1)
    if len(text) > MAX_TEXT:
        raise BadRow(f"file too large ({name} has over {MAX_TEXT:,} characters; split it)")
    return text


def read_lines(
    file: Readable, encoding: str | None = None, *, name: str | None = None, errors: str = "strict"
) -> Iterator[str]:
    """A file's lines without their endings, one at a time."""
    with _open_text(file, encoding, name, errors) as (stream, name):
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
            if len(line := line.removesuffix("\n")) > MAX_LINE:
                raise BadRow(f"line too long (line {number} of {name} has over {MAX_LINE:,} characters; split it)")
            # Files that were joined end to end have a byte order mark at each seam.
            yield line.removeprefix("\ufeff")


def read_jsonl(path: str | Path) -> Iterator[dict[str, Any]]:
    """The objects of a JSON Lines file, one at a time. Empty lines and comments are skipped."""
    for _, record in parse_json_lines(read_lines(path), Path(path).name):
        if isinstance(record, BadRow):
            raise record
        yield record


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any] | BadRow]]:
    """As `parse_json_lines`, for a file that may also be one JSON array or object. Its first line decides."""
    lines, ahead = tee(read_lines(path))
    first = next(filter(None, map(str.strip, ahead)), "")
    del ahead
    if not first.startswith("[") and first != "{":
        yield from parse_json_lines(lines, path.name)
        return
    try:
        document = json.loads("\n".join(lines), strict=False)
    except (ValueError, RecursionError) as error:
        raise BadRow(f"{path} is neither JSON lines nor a JSON array: {error}.") from error
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        yield number, item if isinstance(item, dict) else BadRow(f"not a JSON object (item {number} of {path.name})")


def parse_json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any] | BadRow]]:
    """Each line's number with its object, or with the reason that it has none."""
    for number, line in enumerate(lines, 1):
        line = line.strip().removesuffix(",")
        if not line or line.startswith(("#", "//", "```")):
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        yield number, record if isinstance(record, dict) else BadRow(f"not a JSON object (line {number} of {name})")


@contextmanager
def _open_text(file: Readable, encoding: str | None, name: str | None, errors: str) -> Iterator[tuple[IO[str], str]]:
    name = name or (Path(file).name if isinstance(file, str | Path) else "the file")
    try:
        with _open_bytes(file) as raw:
            encoding = encoding or json.detect_encoding(raw.read(4))
            raw.seek(0)
            with io.TextIOWrapper(raw, encoding, errors) as stream:
                yield stream, name
    except UnicodeError as error:
        raise BadRow(f"unknown text encoding ({name} is not {encoding}; save it as UTF-8)") from error
    except (OSError, EOFError) as error:
        raise BadRow(f"unreadable file ({name}: {getattr(error, 'strerror', None) or error})") from error


def _open_bytes(file: Readable) -> IO[bytes]:
    if isinstance(file, str | Path):
        path = Path(file)
        # A pipe, such as the shell's <(...), cannot be rewound after its first bytes are read.
        return io.BytesIO(path.read_bytes()) if path.is_fifo() else path.open("rb")
    return io.BytesIO(file) if isinstance(file, bytes) else file
