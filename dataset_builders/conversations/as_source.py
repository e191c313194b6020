"""A folder of conversations, read as a source."""

from pathlib import Path

from pydantic import ValidationError

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.dataset_builders.conversations.record import (
    FORMAT_VERSION,
    RECORD_FILE,
    ROWS_FILE,
    WORK_FOLDER,
    ConversationRecord,
)
from phoasr.dataset_builders.layouts.manifests import Manifests
from phoasr.dataset_builders.options import SourceOptions
from phoasr.dataset_builders.source import Source
from phoasr.dataset_builders.trees import Tree

# The models of these steps mishear overlapping speech, so they belong before the mixing. And new splits could not keep
# speakers apart, since each of them is in many conversations.
_STEP_DEFAULTS = {
    **{step: {"enabled": False} for step in ("transcribe", "verify", "punctuate", "expand", "align")},
    "split": {"validation": 0, "test": 0},
}


def open_conversations(tree: Tree, origin: str, options: SourceOptions) -> Source | None:
    """Its rows are the training rows, and not the whole conversations or the single turns. None for other trees."""
    if not tree.find(RECORD_FILE):
        if Path(origin, WORK_FOLDER).is_dir():
            raise PhoasrError(f"{options.name} has no conversations yet. Finish them with `phoasr converse`.")
        return None
    try:
        record = ConversationRecord.model_validate_json(tree.read(RECORD_FILE))
    except (BadRow, ValidationError):
        # A corpus may have a file of that name.
        return None
    if record.format_version != FORMAT_VERSION:
        raise PhoasrError(f"{options.name} was made by a later phoasr, in format {record.format_version}. Upgrade.")
    layout = Manifests.of_file(tree, ROWS_FILE, options)
    layout.covers_tree = False
    source = Source.of(origin, layout, None, record.license)
    source.credit, source.step_defaults, source.borrows_speakers = record.credit, _STEP_DEFAULTS, True
    source.local_only |= record.local_only
    return source
