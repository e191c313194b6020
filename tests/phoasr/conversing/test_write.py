import json
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from urllib.request import urlopen

import pytest

from phoasr import converse
from phoasr.cli import main
from phoasr.core.errors import PhoasrError
from phoasr.core.models.checkpoints import model_folder
from support.chat_server import chat_server, good_answer
from support.conversations import contents, rows_in

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "sk-not-a-real-key"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with chat_server() as server:
        yield server


def write(out, url=None, seed=0, **settings):
    settings = {"url": url, "models": "remote", "conversations": 3} | settings
    made = converse(out, "write", recipe="light", seed=seed, settings={f"write.{k}": v for k, v in settings.items()})
    return made["write"], rows_in(out, "scripts.jsonl")


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_scripts_have_a_scenario_turns_and_their_writer_and_the_key_is_in_no_file(server, tmp_path, capsys):
    options = ["--recipe", "light", "--model", "remote", "--url", server.url, "--conversations", "3"]
    main(["converse", "write", "--out", str(tmp_path), *options])
    assert "remote wrote 3 scripts, for 600 tokens in and 60 out." in capsys.readouterr().out
    for script in rows_in(tmp_path, "scripts.jsonl"):
        assert script["writer"] == "remote" and script["language"] == "en" and script["topic"]
        assert script["speakers"][1] == {
            "name": "B",
            "age": 30,
            "gender": "male",
            "occupation": "cook",
            "role": "friend",
        }
        assert [turn["speaker"] for turn in script["turns"]] == list("ABAB")
    assert all(request["response_format"]["json_schema"]["strict"] for request in server.requests)
    assert "dripping" in server.requests[-1]["messages"][1]["content"]
    assert server.keys == {KEY} and KEY.encode() not in all_bytes(tmp_path)


def test_requests_run_in_parallel(server, tmp_path):
    together = threading.Barrier(3, timeout=10)
    server.answer = lambda request: good_answer(request) if together.wait() >= 0 else None
    assert len(write(tmp_path, server.url, retries=0)[1]) == 3 and not together.broken


def test_a_seed_repeats_and_a_stopped_run_asks_only_for_what_is_missing(server, tmp_path):
    _, whole = write(tmp_path / "whole", server.url)
    server.requests.clear()
    server.answer = lambda request: good_answer(request) if len(server.requests) < 5 else (429, "slow down")
    with pytest.raises(PhoasrError, match=r"429: slow down.*write\.parallel"):
        write(tmp_path / "stopped", server.url, parallel=1, retries=1)
    time.sleep(0.2)
    server.first()
    server.requests.clear()
    work, resumed = write(tmp_path / "stopped", server.url)
    assert resumed == whole and len(server.requests) == 2 and work["remote"].prompt_tokens == 600
    assert write(tmp_path / "stopped", server.url, conversations=4)[1][:3] == whole and len(server.requests) == 4
    assert write(tmp_path / "other", server.url, seed=1)[1][0]["turns"] != whole[0]["turns"]


@pytest.mark.parametrize(
    "fault", [(429, "{}"), (503, "busy"), None, (200, '{"choices": ['), (200, "{}"), '{"topic": "x", "speak', "[]", ""]
)
def test_a_passing_fault_costs_no_script(server, tmp_path, fault):
    server.first(fault, fault)
    assert len(write(tmp_path, server.url, conversations=1, timeout=0.5, retries=2)[1]) == 1
    assert not rows_in(tmp_path, "rejects/write.jsonl")
    write(tmp_path, server.url, conversations=1)
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ('{"turns": [{"speaker": "A", "te', "broken JSON"),
        (None, "the endpoint timed out"),
        ((500, f"bad key {KEY}"), "the endpoint failed (500: bad key ***)"),
        ([["A", "Hello there."], ["Z", "Hello."]], "unknown speaker (Z)"),
        ([["A", "Hello there."], ["B", ""]], "empty turn"),
        ([["A", "Hôm nay anh đi đâu thế?"], ["B", "Tôi đi chợ mua ít rau."]], "wrong language (vi)"),
        ([["A", "Sorry to bother you, but my kitchen tap has been dripping."], ["B", "Oh."]], "near-duplicate"),
    ],
)
def test_a_script_that_keeps_failing_is_set_aside_with_its_reason(server, tmp_path, answer, reason):
    if isinstance(answer, list):
        answer = json.dumps({"turns": [{"speaker": speaker, "text": text} for speaker, text in answer]})
    server.answer = lambda request: good_answer(request) if len(server.requests) < 4 else answer
    _, scripts = write(tmp_path, server.url, conversations=2, parallel=1, attempts=2, timeout=0.3, retries=0)
    (reject,) = rows_in(tmp_path, "rejects/write.jsonl")
    assert len(scripts) == 1 and reject["rejected"].startswith(f"write: {reason}") and len(server.requests) == 5
    assert KEY.encode() not in all_bytes(tmp_path)


def test_options_that_a_service_refuses_are_left_out_and_json_is_found_in_chatter(server, tmp_path):
    def answer(request):
        if "max_tokens" in request:
            return 400, "Unsupported parameter: 'max_tokens'"
        if "response_format" in request:
            return 422, "no grammars here"
        return f"<think>{{hm}}</think>Sure! [1]\n```json\n{good_answer(request)}\n```"

    server.answer = answer
    assert len(write(tmp_path, server.url)[1]) == 3
    assert set(server.requests[-1]) == {"model", "messages", "seed", "temperature"}


def test_a_refusal_of_one_prompt_changes_no_other_request(server, tmp_path):
    server.first(*[(400, "not this one")] * 3)
    assert write(tmp_path, server.url, conversations=1, models="/srv/private/model")[1][0]["writer"] == "model"
    assert "response_format" in server.requests[-1]


def test_an_endpoint_that_always_fails_stops_the_run(server, tmp_path):
    server.answer = lambda _: (500, "down")
    with pytest.raises(PhoasrError, match=r"failed 8 times in a row.*down"):
        write(tmp_path, server.url, conversations=100, retries=0)


def test_a_wrong_key_or_address_stops_the_run_without_showing_the_key(server, tmp_path):
    server.answer = lambda _: (401, f"Incorrect API key: {KEY}")
    with pytest.raises(PhoasrError, match=r"401: Incorrect API key: \*\*\*.*OPENAI_API_KEY"):
        write(tmp_path, server.url)
    with socket.socket() as closed, pytest.raises(PhoasrError, match="cannot be reached"):
        closed.bind(("127.0.0.1", 0))
        write(tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}/v1", retries=0)


def test_models_share_a_budget_or_add_up_and_each_service_gets_only_its_own_key(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other")
    with chat_server() as other:
        models = [{"model": "a", "weight": 2}, {"model": "b", "url": other.url, "key_variable": "OTHER_KEY"}]
        models.append({"model": "c", "url": other.url})
        for combine, counts in [("share", {"a": 4, "b": 2, "c": 2}), ("add", {"a": 8, "b": 8, "c": 8})]:
            _, scripts = write(tmp_path / combine, server.url, models=models, conversations=8, combine=combine)
            assert Counter(script["writer"] for script in scripts) == counts
        assert server.keys == {KEY} and other.keys == {"other", "none"}


def test_scripts_that_the_user_edited_and_other_folders_are_left_alone(server, tmp_path):
    write(tmp_path / "out", server.url)
    with (tmp_path / "out" / "scripts.jsonl").open("a") as file:
        file.write("\n")
    before = contents(tmp_path)
    with pytest.raises(PhoasrError, match="changed by someone else"):
        write(tmp_path / "out", server.url)
    with pytest.raises(PhoasrError, match="left alone"):
        write(tmp_path, server.url)
    assert contents(tmp_path) == before


def test_a_local_model_writes_what_the_schema_asks(tmp_path):
    work, (script,) = write(tmp_path, models=SMOL, conversations=1, turns=2, speakers=2, attempts=8)
    assert script["writer"] == SMOL and [turn["speaker"] for turn in script["turns"]] in (["A", "B"], ["B", "A"])
    assert work[SMOL].prompt_tokens > 300 and work[SMOL].reply_tokens > 50


def test_a_real_server_without_structured_output(tmp_path):
    model = str(model_folder(SMOL))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = ["-m", "transformers.cli.transformers", "serve", model, "--host", "127.0.0.1", "--port", str(port)]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen([sys.executable, *command], stdout=log, stderr=log) as served,
    ):
        try:
            while served.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
                    break
                time.sleep(0.3)
            url = f"http://127.0.0.1:{port}/v1"
            work, (script,) = write(
                tmp_path / "out", url, models=model, conversations=1, turns=4, attempts=12, max_tokens=300
            )
        finally:
            served.kill()
    assert len({turn["speaker"] for turn in script["turns"]}) >= 2
    assert sum(each.reply_tokens for each in work.values()) > 50
