import time
from types import SimpleNamespace

import pytest

from phoasr.core import hub as versions
from phoasr.core.errors import PhoasrError
from phoasr.core.hub import check_upload, dataset_commit, upload

SHARDS = {f"data/{number}.parquet": bytes([number]) * 2000 for number in range(5)}
FILES = SHARDS | {"README.md": b"A card."}


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between tries, which are noted and not taken."""
    asked = []
    monkeypatch.setattr(versions, "time", SimpleNamespace(sleep=asked.append))
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=asked.append, time=time.time))
    return asked


def send(files=FILES, tag="v1", repo="org/speech", **options):
    return upload(".", repo, repo_type="dataset", tag=tag, files=files, **options)


def stored(hub, revision="main"):
    return {path: content for path, content in hub.files("org/speech", revision).items() if path != ".gitattributes"}


def test_a_folder_goes_up_private_and_tagged_without_its_hidden_files(hub, tmp_path):
    for path in ("model.safetensors", "sub/config.json", ".cache/state.json", ".env"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(path)
    commit = upload(tmp_path, "org/model", repo_type="model", tag="v1")
    repo = hub.repo("org/model", "model")
    assert repo.private
    assert repo.tags == {"v1": commit}
    assert set(hub.files("org/model", "v1", "model")) == {".gitattributes", "model.safetensors", "sub/config.json"}


def test_a_tag_never_moves_and_is_checked_before_anything_is_sent(hub):
    commit = send()
    hub.log.clear()
    for other in (FILES | {"data/0.parquet": b"x" * 2000}, FILES | {"README.md": b"A cart."}, SHARDS):
        with pytest.raises(PhoasrError, match="never moves"):
            send(other)
    with pytest.raises(PhoasrError, match="never moves"):
        check_upload("org/speech", repo_type="dataset", tag="v1")
    assert send() == commit
    assert not hub.requests("^(POST|PUT)")


def test_a_new_version_sends_what_changed_and_removes_what_it_lacks(hub):
    send()
    hub.log.clear()
    newer = {"data/0.parquet": SHARDS["data/0.parquet"], "data/9.parquet": b"new", "README.md": b"Another."}
    send(newer, "v2")
    assert (stored(hub, "v1"), stored(hub, "v2"), stored(hub)) == (FILES, newer, newer)
    assert ".gitattributes" in hub.files("org/speech")
    assert [request.received for request in hub.requests("PUT")] == [3]


def test_a_public_repository_needs_asking_and_a_private_one_stays_private(hub, capsys):
    hub.seed("org/open", {})
    with pytest.raises(PhoasrError, match="--public"):
        send(repo="org/open")
    assert not hub.files("org/open")
    send(repo="org/new", public=True)
    assert not hub.repo("org/new").private
    send()
    send(tag="v2", public=True)
    assert hub.repo("org/speech").private
    assert "stays private" in capsys.readouterr().err


@pytest.mark.parametrize("how", [429, 503, "cut", "lost"])
def test_every_request_may_fail_once_and_no_shard_arrives_twice(hub, how):
    hub.seed("org/speech", {"data/old.parquet": b"old"}, private=True)
    for route in ("speech$", "revision", "create", "preupload", "batch", "tree", "validate", "commit", "tag"):
        hub.fail(route, how)
    hub.fail("PUT", "cut" if how == "lost" else how, after=2)
    commit = send()
    assert stored(hub, "v1") == FILES
    assert hub.repo("org/speech").tags == {"v1": commit}
    assert all(fault.seen for fault in hub.faults)
    assert sum(request.received for request in hub.requests("PUT") if request.status == 200) == 5 * 2000


def test_a_push_that_fails_on_a_shard_has_no_tag_leaves_main_whole_and_resumes(hub):
    older = {"data/old.parquet": b"old"}
    send(older, "v0")
    hub.fail("PUT", 500, after=2, times=10_000)
    with pytest.raises(PhoasrError, match="Nothing was tagged; run the same command"):
        send()
    assert list(hub.repo("org/speech").tags) == ["v0"]
    assert stored(hub) == older
    hub.faults.clear()
    hub.log.clear()
    send()
    assert len(hub.requests("PUT")) == 3
    assert stored(hub, "v1") == FILES


def test_a_rate_limit_is_waited_out_for_as_long_as_the_hub_says(hub, waits):
    hub.rate_limit_seconds = 200
    hub.fail("commit", 429)
    send()
    assert waits == [201]


def test_many_files_take_several_commits_with_the_card_last(hub):
    hub.seed("org/speech", {f"data/old-{number}.parquet": b"old" for number in range(110)}, private=True)
    many = {"README.md": b"A card."} | {f"data/{number}.parquet": b"same" for number in range(110)}
    hub.store(b"same")
    send(many)
    assert stored(hub, "v1") == many
    assert ["README.md" in files for files in hub.repo("org/speech").commits.values()][-3:] == [False, False, True]


def test_without_a_login_the_message_says_how_to_get_one(hub, monkeypatch, waits):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(PhoasrError, match="hf auth login"):
        send()
    assert not waits


@pytest.mark.parametrize(
    ("repo", "tag", "message"),
    [("speech", "v1", "ORG/NAME"), ("org/a b", "v1", "not a repo"), ("org/x", "v 1", "tag"), ("org/x", "main", "tag")],
)
def test_bad_names_are_refused_before_any_request(hub, repo, tag, message):
    with pytest.raises(PhoasrError, match=message):
        send(repo=repo, tag=tag)
    assert not hub.log


def test_a_revision_resolves_to_its_commit(hub):
    first, second = hub.seed("org/speech", FILES, tag="v1"), hub.seed("org/speech", SHARDS)
    assert (dataset_commit("org/speech", "v1"), dataset_commit("org/speech")) == (first, second)
    with pytest.raises(PhoasrError, match="no tag, branch or commit v7"):
        dataset_commit("org/speech", "v7")
    with pytest.raises(PhoasrError, match="no repository org/other"):
        dataset_commit("org/other")
