import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from phoasr.core.errors import PhoasrError
from phoasr.core.loading import open_dataset

CARD = b"""---
license: cc-by-4.0
configs:
- {config_name: other, data_files: other/*.parquet}
- {config_name: usual, default: true, data_files: [{split: test, path: [usual/*.parquet]}]}
---
"""


def version(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"id": range(rows)}), buffer)
    return {"README.md": CARD, "usual/0.parquet": buffer.getvalue(), "other/0.parquet": b"never read"}


@pytest.mark.parametrize("streaming", [False, True])
def test_a_tag_opens_its_own_rows_and_only_the_configs_files(hub, streaming):
    commit = hub.seed("org/speech", version(2), tag="v1")
    hub.seed("org/speech", version(3))
    opened = open_dataset("org/speech@v1", streaming=streaming)
    assert (opened.commit, opened.config, opened.licenses) == (commit, "usual", ["cc-by-4.0"])
    assert [row["id"] for row in opened.splits["test"]] == [0, 1]
    assert not hub.requests("resolve/.*/other")


def test_offline_a_revision_is_served_from_the_cache_or_not_at_all(hub, monkeypatch):
    hub.seed("org/speech", version(1), tag="v0")
    hub.seed("org/speech", version(2), tag="v1")
    hub.seed("org/speech", version(3))
    assert [len(open_dataset("org/speech", revision=tag).splits["test"]) for tag in ("v1", None)] == [2, 3]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert len(open_dataset("org/speech", revision="v1").splits["test"]) == 2
    with pytest.raises(PhoasrError, match="v0"):
        open_dataset("org/speech", revision="v0")


@pytest.mark.parametrize("streaming", [False, True])
def test_a_folder_opens_whatever_its_name(hub, tmp_path, streaming):
    folder = tmp_path / "bản [2] @home"
    for path, content in version(2).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(content)
    opened = open_dataset(folder, streaming=streaming)
    assert len(list(opened.splits["test"])) == 2
    assert opened.commit.startswith("local-")


def test_each_refusal_names_its_cause(hub, tmp_path):
    hub.seed("org/gated", version(1), gated=True)
    hub.seed("org/plain", {"README.md": b"No metadata."})
    hub.seed("org/bare", {"a.txt": b""})
    for name, config, message in [
        ("org/gated", None, f"{hub.url}/datasets/org/gated"),
        ("org/gated", "best", "Choose from: other, usual"),
        ("org/plain", None, "lists no data files"),
        ("org/bare", None, "README.md"),
        (tmp_path, None, "not a finished build"),
        (tmp_path / "typo", None, "neither a folder nor"),
    ]:
        with pytest.raises(PhoasrError, match=message):
            open_dataset(name, config=config)
