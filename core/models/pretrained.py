"""Loading with transformers, with errors that say what kind of model was wanted."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder


@contextmanager
def loading_as(model: str, kind: str) -> Iterator[None]:
    """`kind` goes on from "does not load as"."""
    try:
        yield
    except (ImportError, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise PhoasrError(f"{model} does not load as {kind}: {cause}") from error


def model_config(model: str) -> Any:
    from transformers import AutoConfig

    with loading_as(model, "a model that transformers knows"):
        return AutoConfig.from_pretrained(model_folder(model), trust_remote_code=False)
