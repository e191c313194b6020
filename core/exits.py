"""How a command or a training script ends."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from phoasr.core.errors import PhoasrError


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with a message, not a traceback, for errors that users can fix."""
    try:
        yield
    except PhoasrError as error:
        sys.exit(f"phoasr: {error}")
    except KeyboardInterrupt:
        print("\nphoasr: interrupted. Run the same command to go on.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:
        # The reader has left, as `head` does; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        fix = " Free some space and run the same command to go on." if error.errno == errno.ENOSPC else ""
        sys.exit(f"phoasr: {error}.{fix}")
