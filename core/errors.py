"""The errors that users are meant to read."""

import importlib
from types import ModuleType


class PhoasrError(Exception):
    """Stops the run. Its message names the cause and the fix, and is shown without a traceback."""


class BadRow(PhoasrError):
    """One row cannot be used. Its message is the reason, and the run goes on."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise PhoasrError(
            f"This needs {module}, which did not import ({error}). "
            f'Install it from the phoasr checkout: pip install ".[{extra}]"'
        ) from error
