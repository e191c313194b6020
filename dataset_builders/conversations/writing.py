"""The stage `write`: language models write scenarios, and then their turns.

Every reply is stored under its request, and all else follows from the replies. So a run resumes, and a rerun costs
no tokens, by doing the same again.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.models.chat import Chat, Endpoint, Reply, Request
from phoasr.core.privacy import without_paths
from phoasr.core.progress import progress
from phoasr.core.rows import digest, stable_rank
from phoasr.dataset_builders.conversations.folder import SCRIPTS_FILE, Folder, json_lines
from phoasr.dataset_builders.conversations.prompts import Prompts, with_names
from phoasr.dataset_builders.conversations.scripts import Originality, Scenario, Script, check_language, validated
from phoasr.dataset_builders.conversations.settings import Writer, WriteSettings

Result = TypeVar("Result")

# Scripts are finished this many at a time, so that a model that cannot write them shows it early.
_CHUNK = 256


@dataclass
class Work:
    """What one model did. The tokens include those of failed tries, and of replies from earlier runs."""

    scripts: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0


def write(folder: Folder, settings: WriteSettings, language: str, seed: int) -> dict[str, Work]:
    """Write `scripts.jsonl`, and return each model's work."""
    state = folder.journal("state")
    file = folder.path / SCRIPTS_FILE
    earlier = [_digest(file.read_bytes())] if file.exists() else []
    if earlier and earlier[0] not in (state.get("scripts") or ()):
        raise PhoasrError(
            f"{file} was written or changed by someone else, and `write` would replace it. "
            "Go on with `phoasr converse speak` and then `mix`, or move the file away."
        )
    writing = _Writing(folder, settings, language, seed)
    jobs = ((f"script-{seed}-{number:05}", writer) for number, writer in enumerate(_assigned(settings), 1))
    scripts: list[Script] = []
    while chunk := dict(islice(jobs, _CHUNK)):
        scripts += writing.scripts(chunk)
        if not scripts:
            break
    failure = "No script passed its checks. Try a larger model in write.models, or raise write.max_tokens."
    folder.set_aside("write", writing.rejects, None if scripts else failure)
    content = b"".join(json_lines({"id": script.id} | script.model_dump() for script in scripts))
    # With the earlier digest too, in case the run is killed between these two lines.
    state.put("scripts", [_digest(content), *earlier])
    folder.write(SCRIPTS_FILE, [content])
    return writing.work


def _assigned(settings: WriteSettings) -> Iterator[Writer]:
    """The model for each script. Asking for more scripts changes none of the earlier ones."""
    if settings.combine == "add":
        yield from (writer for _ in range(settings.conversations) for writer in settings.models)
        return
    counts = [0] * len(settings.models)
    for _ in range(settings.conversations):
        number = min(range(len(counts)), key=lambda number: (counts[number] + 0.5) / settings.models[number].weight)
        counts[number] += 1
        yield settings.models[number]


class _Writing:
    def __init__(self, folder: Folder, settings: WriteSettings, language: str, seed: int) -> None:
        self.settings, self.language, self.seed = settings, language, seed
        self.prompts, self.stored = Prompts.of(settings, language), folder.journal("replies")
        self.work = {_name(writer): Work() for writer in settings.models}
        self.rejects: list[dict[str, Any]] = []
        self.originality = Originality()
        self.originality.admit(self.prompts.example.model_copy(update={"id": "the example"}))
        self._chats: dict[Writer, Chat] = {}

    def scripts(self, writers: Mapping[str, Writer]) -> list[Script]:
        def script(id: str, answer: Any) -> Script:
            turns = answer.get("turns") if isinstance(answer, dict) else answer
            values = dict(scenarios[id]) | {"id": id, "writer": _name(writers[id]), "turns": turns}
            script = validated(Script, values).checked(self.language)
            check_language(script)
            self.originality.admit(script)
            self.work[_name(writers[id])].scripts += 1
            return script

        scenarios = self._ask("scenarios", writers, lambda _, seed: self.prompts.scenario(seed), _scenario)
        left = {id: writer for id, writer in writers.items() if id in scenarios}
        scripts = self._ask("turns", left, lambda id, seed: self.prompts.turns(scenarios[id], seed), script)
        return [scripts[id] for id in writers if id in scripts]

    def _ask(
        self,
        part: str,
        writers: Mapping[str, Writer],
        request: Callable[[str, int], Request],
        accept: Callable[[str, Any], Result],
    ) -> dict[str, Result]:
        """Ask again for whatever `accept` refuses. It sees answers in order, so their arrival decides nothing."""
        accepted: dict[str, Result] = {}
        refused: dict[str, dict[str, Any]] = {}
        # A request that got no reply is sent again as it was, so that a rerun finds its reply at once.
        answered = Counter[str]()
        for attempt in range(self.settings.attempts):
            left = {id: writer for id, writer in writers.items() if id not in accepted}
            requests = {id: request(id, stable_rank(self.seed, f"{id} {part} {answered[id]}") % 2**31) for id in left}
            replies = self._replies(f"writing {part}{', again' if attempt else ''}", left, requests)
            for id in left:
                reply = replies[id]
                try:
                    if isinstance(reply, BadRow):
                        raise reply
                    answered[id] += 1
                    work = self.work[_name(left[id])]
                    work.prompt_tokens += reply.prompt_tokens
                    work.reply_tokens += reply.reply_tokens
                    accepted[id] = accept(id, _json_in(reply.text))
                except BadRow as reason:
                    refused[id] = {"rejected": f"write: {reason}", "reply": getattr(reply, "text", None)}
        self.rejects += [{"id": id, "writer": _name(writers[id])} | refused[id] for id in refused if id not in accepted]
        return accepted

    def _replies(
        self, label: str, writers: Mapping[str, Writer], requests: Mapping[str, Request]
    ) -> dict[str, Reply | BadRow]:
        keys = {id: digest(writers[id].model, requests[id]) for id in writers}
        replies: dict[str, Reply | BadRow] = {
            id: Reply(*stored) for id, key in keys.items() if (stored := self.stored.get(key))
        }
        with progress(None, label, total=len(writers) - len(replies), unit="replies") as bar:
            for writer in dict.fromkeys(writers.values()):
                ids = [id for id in writers if writers[id] == writer and id not in replies]
                for number, reply in self._chat(writer).replies([requests[id] for id in ids]) if ids else ():
                    replies[ids[number]] = reply
                    if isinstance(reply, Reply):
                        self.stored.put(keys[ids[number]], reply)
                    bar.update()
        return replies

    def _chat(self, writer: Writer) -> Chat:
        settings = self.settings
        if writer not in self._chats:
            if url := writer.url or settings.url:
                variable = writer.key_variable or (None if writer.url else settings.key_variable)
                limits = settings.parallel, settings.timeout, settings.retries
                self._chats[writer] = Endpoint(writer.model, url, variable, *limits)
            else:
                from phoasr.core.models.chat_local import LocalChat

                self._chats[writer] = LocalChat(writer.model, settings.parallel)
        return self._chats[writer]


def _scenario(_id: str, answer: Any) -> Scenario:
    scenario = validated(Scenario, answer)
    if not scenario.topic or len(scenario.speakers) < 2:
        raise BadRow("a scenario without a topic or two speakers")
    if not all(speaker.age and speaker.gender for speaker in scenario.speakers):
        raise BadRow("a speaker without an age or a gender")
    return with_names(scenario)


def _json_in(text: str) -> Any:
    """Without structured output, models put their thoughts, a greeting or a code fence around the JSON."""
    text = text.rpartition("</think>")[2]
    start = re.search(r"\{|\[\s*\{", text)
    try:
        return json.JSONDecoder(strict=False).raw_decode(text[start.start() if start else 0 :])[0]
    except (ValueError, RecursionError) as error:
        raise BadRow("broken JSON") from error


def _name(writer: Writer) -> str:
    """A model in a folder, here or on a server, goes by the folder's name, since it is published with the rows."""
    return str(without_paths(writer.model))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
