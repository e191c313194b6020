"""An OpenAI-compatible endpoint on loopback that writes made-up scripts, and fails as a test tells it to."""

import json
import random
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_WORDS = """morning garden window because little brother always market yesterday kitchen should bring another friend
would think about really never water street school money evening weather people together before there where""".split()  # noqa: SIM905


def sentence(rng):
    return f"I think that the {' '.join(rng.choices(_WORDS, k=8))} is what we need."


def good_answer(request):
    rng = random.Random(f"{request.get('seed')} {request['messages']}")
    if "Invent" in request["messages"][-1]["content"]:
        people = [
            {"age": 30, "gender": gender, "occupation": "cook", "role": "friend"} for gender in ("female", "male")
        ]
        return json.dumps({"topic": sentence(rng), "speakers": people})
    return json.dumps({"turns": [{"speaker": speaker, "text": sentence(rng)} for speaker in "ABAB"]})


class ChatServer(ThreadingHTTPServer):
    """`answer` takes a request's body and gives a reply's text, a status with its body, or None to never answer."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.keys = good_answer, [], set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def first(self, *answers):
        """Give these answers, one to each request, and good ones after them."""
        left = list(answers)
        self.answer = lambda request: left.pop(0) if left else good_answer(request)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"].removeprefix("Bearer "))
        answer = self.server.answer(request)
        if answer is None:
            time.sleep(1)
            return
        if isinstance(answer, str):
            message = {"role": "assistant", "content": answer}
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            answer = 200, json.dumps({"choices": [{"index": 0, "message": message}], "usage": usage})
        status, body = answer
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body.encode())))
        self.send_header("Retry-After", "0.05")
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
