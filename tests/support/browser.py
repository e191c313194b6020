"""Headless Chromium, driven over its DevTools pipe."""

import base64
import itertools
import json
import os
import select
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --remote-debugging-pipe --mute-audio"""
_PATIENCE = 60


class Page:
    """One tab. `events` holds all that the browser has told of it."""

    def __init__(self, process):
        self.process, self.numbers, self.events, self.unread, self.session = process, itertools.count(1), [], b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def call(self, method, **parameters):
        number = self._send(method, parameters)
        while (message := self._receive()).get("id") != number:
            self.events.append(message)
            if message.get("method") == "Page.javascriptDialogOpening":
                self._send("Page.handleJavaScriptDialog", {"accept": True})
        assert "error" not in message, message
        return message["result"]

    def open(self, file):
        self.events.clear()
        self.call("Page.navigate", url=Path(file).as_uri())
        self.wait_for("document.readyState === 'complete'")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, expression):
        return wait_until(lambda: self.value(expression))

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.innerText)")

    def click(self, selector, text=""):
        """Click, with the mouse, the first match that holds `text`."""
        x, y = self.value(f"""{{
            const all = [...document.querySelectorAll({json.dumps(selector)})];
            const element = all.find(each => each.textContent.includes({json.dumps(text)}));
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2];
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def download(self, selector, file):
        """Click, and wait for `file` to arrive."""
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(file.parent))
        self.click(selector)
        wait_until(lambda: file.exists() and file.stat().st_size)

    def screenshot(self, file):
        Path(file).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def problems(self):
        """Exceptions, logged errors, and requests for anything but the page and its own data."""
        errors = [entry for entry in self.heard("Log.entryAdded") if entry["entry"]["level"] == "error"]
        requests = [each["request"]["url"] for each in self.heard("Network.requestWillBeSent")[1:]]
        return self.heard("Runtime.exceptionThrown") + errors + [url for url in requests if url[:5] != "data:"]

    def _send(self, method, parameters):
        message = {"id": next(self.numbers), "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        return message["id"]

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], _PATIENCE)[0], "Chromium does not answer"
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)


def wait_until(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


@contextmanager
def chromium_page(profile):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("no chromium on PATH")
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    # Chromium reads descriptor 3 and writes 4, and ends when they close.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        yield Page(process)
