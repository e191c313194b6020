"""Language models that answer in JSON, and the client for those behind an OpenAI-compatible endpoint."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from phoasr.core.errors import BadRow, PhoasrError
from phoasr.core.progress import note

# A refusal that names no option is taken to be about these.
_LEAST_KNOWN = ("generation_config", "response_format")
# In a row, which is no longer the fault of single requests.
_MOST_FAILURES = 8


class Request(NamedTuple):
    """`schema` is the JSON Schema of the answer."""

    messages: list[dict[str, str]]
    schema: dict[str, Any]
    seed: int
    temperature: float
    max_tokens: int


class Reply(NamedTuple):
    text: str
    prompt_tokens: int
    reply_tokens: int


class Chat(Protocol):
    def replies(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | BadRow]]:
        """Each request's number with its reply, or the reason why it has none, as they come."""


@dataclass
class Endpoint:
    """The client waits and tries again after a time-out, a 429 or a 5xx, for as long as `Retry-After` asks."""

    model: str
    url: str
    key_variable: str | None
    parallel: int
    timeout: float
    retries: int
    _refused: frozenset[str] = frozenset()
    _failures: int = 0

    def replies(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | BadRow]]:
        from openai import OpenAI

        # Local servers need no key, but the client would look for OpenAI's.
        client = OpenAI(base_url=self.url, api_key=self._key or "none", timeout=self.timeout, max_retries=self.retries)
        threads = ThreadPoolExecutor(self.parallel)
        try:
            numbers = {threads.submit(self._reply, client, request): number for number, request in enumerate(requests)}
            for future in as_completed(numbers):
                reply = future.result()
                self._failures = self._failures + 1 if isinstance(reply, BadRow) else 0
                if self._failures >= max(_MOST_FAILURES, self.parallel):
                    raise self._stopped(f"failed {self._failures} times in a row: {reply}", "Check the server.")
                yield numbers[future], reply
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            client.close()

    @property
    def _key(self) -> str:
        return os.environ.get(self.key_variable or "", "").strip()

    def _reply(self, client: Any, request: Request, refused: frozenset[str] = frozenset()) -> Reply | BadRow:
        """After a refusal it tries without the option in question, and if that helps, so do later requests."""
        import openai

        sent = {name: value for name, value in _options(request).items() if name not in refused | self._refused}
        try:
            answer = client.chat.completions.create(model=self.model, messages=request.messages, extra_body=sent)
            usage = (getattr(answer.usage, name, None) or 0 for name in ("prompt_tokens", "completion_tokens"))
            reply = Reply(str(answer.choices[0].message.content or ""), *usage)
        except openai.APITimeoutError:
            return BadRow(f"the endpoint timed out (after {self.timeout:g} s; raise write.timeout)")
        except openai.APIConnectionError:
            raise self._stopped("cannot be reached", "Check the address, and that the server is running.") from None
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            suspects = [name for name in sent if name in error.response.text] + [*filter(sent.get, _LEAST_KNOWN)]
            return self._reply(client, request, refused | {suspects[0]}) if suspects else self._failed(error)
        except openai.APIStatusError as error:
            if error.status_code >= 500 or error.status_code == 408:
                return self._failed(error)
            raise self._stopped(f"answered {self._said(error)}", self._fix(error.status_code)) from None
        except (ValueError, TypeError, AttributeError, LookupError):
            return BadRow("the endpoint's answer is no chat completion")
        if "response_format" in refused - self._refused:
            note(f"{self.model} has no structured output here, so it is only asked for JSON.")
        self._refused |= refused
        return reply

    def _fix(self, status: int) -> str:
        key = f"the key in {self.key_variable}" if self.key_variable else "its key_variable"
        return "Lower write.parallel, or check your quota." if status == 429 else f"Check the model's name and {key}."

    def _failed(self, error: Any) -> BadRow:
        return BadRow(f"the endpoint failed ({self._said(error)})")

    def _stopped(self, what: str, fix: str) -> PhoasrError:
        host = urlsplit(self.url).netloc.rpartition("@")[2]
        return PhoasrError(f"The endpoint at {host} {what}. {fix} The same command goes on from the replies so far.")

    def _said(self, error: Any) -> str:
        """Some services repeat the key in their errors."""
        text = error.response.text.replace(self._key, "***") if self._key else error.response.text
        return f"{error.status_code}: {' '.join(text.split())[:200]}"


def _options(request: Request) -> dict[str, Any]:
    """Each is refused by some service."""
    schema = {"name": "answer", "strict": True, "schema": request.schema}
    return {
        # Without this, `transformers serve` ignores the temperature, and every try gets the same reply.
        "generation_config": '{"do_sample": true}',
        "response_format": {"type": "json_schema", "json_schema": schema},
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "seed": request.seed,
    }
