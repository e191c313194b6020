"""The record that marks a folder of conversations as finished, and says what may be done with it."""

from pydantic import BaseModel

FORMAT_VERSION = 1
RECORD_FILE = "conversations.json"
ROWS_FILE = "metadata.jsonl"
# What the stages keep for themselves.
WORK_FOLDER = ".converse"


class Amount(BaseModel):
    conversations: int = 0
    rows: int = 0
    hours: float = 0.0


class ConversationRecord(BaseModel):
    """`credit` names where the voices and the timing came from, and `splits` has the amount in each split."""

    format_version: int = FORMAT_VERSION
    seed: int
    license: str | None
    credit: str
    local_only: bool
    splits: dict[str, Amount]
