import json
import unicodedata

import pytest

from phoasr.core.errors import PhoasrError
from phoasr.core.rows import new_row
from phoasr.corrections import read_corrections

FILE = {
    "clips": [{"source": "a", "id": "bản-1", "decision": "drop"}, {"id": 7, "text": "Xin chào."}],
    "speakers": [{"source": "a", "name": "Lan"}],
    "recordings": [{"name": "talk"}],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_decisions_find_their_rows(encoding):
    corrections = read_corrections(json.dumps(FILE, ensure_ascii=False).encode(encoding))
    assert corrections.clip(new_row(source="a", id=unicodedata.normalize("NFD", "bản-1"))).decision == "drop"
    assert corrections.clip(new_row(source="b", id="bản-1")) is None
    corrected = corrections.clip(new_row(source="b", id="7"))
    assert (corrected.decision, corrected.text) == ("keep", "Xin chào.")
    assert corrections.removal(new_row(source="a", speaker="Lan")) == "speaker removed"
    assert corrections.removal(new_row(source="b", speaker="Lan")) is None
    assert corrections.removal(new_row(source="b", recording="talk")) == "recording removed"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,decision", "Invalid JSON"),
        ("[" * 100_000, "Invalid JSON"),
        ('{"speaker": []}', "At speaker"),
        ('{"clips": [{"id": "a", "decision": "perhaps"}]}', r"At clips\.0\.decision"),
        ('{"clips": [{"id": "a", "text": " "}]}', r"At clips\.0\.text"),
        ('{"clips": [{"id": "a"}]}', "neither a decision nor a text"),
        ('{"clips": [{"id": "a", "decision": "keep"}, {"id": "a", "decision": "drop"}]}', "two different decisions"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, content, message):
    (tmp_path / "mine.json").write_text(content)
    with pytest.raises(PhoasrError, match=f"mine.json cannot be applied.*{message}"):
        read_corrections(tmp_path / "mine.json")
