"""A page in headless Chromium, driven by the DevTools protocol over a pipe."""

import json
import os
import select
import shutil
import subprocess
import time
import unittest

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-features=BackForwardCache",
    "--remote-debugging-pipe",
)
DEADLINE_SECONDS = 120


class Browser:
    def __init__(self, profile):
        if not shutil.which("chromium"):
            raise unittest.SkipTest("no chromium")
        flags = [*FLAGS, f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium reads descriptor 3 and writes 4.
        self.child = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def close(self):
        self.child.stdin.close()
        self.child.wait(DEADLINE_SECONDS)
        self.child.stdout.close()

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.child.stdout], [], [], DEADLINE_SECONDS)[0], "no answer"
            more = self.child.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        self.events.append(message.get("method"))
        return message

    def call(self, method, **parameters):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.child.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _load(self, method, **parameters):
        self.events.clear()
        self.call(method, **parameters)
        while "Page.loadEventFired" not in self.events:
            self._receive()

    def open(self, path, width=1280):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setEmulatedMedia", media="")
        self._load("Page.navigate", url=path.as_uri())

    def back(self):
        history = self.call("Page.getNavigationHistory")
        self._load(
            "Page.navigateToHistoryEntry",
            entryId=history["entries"][history["currentIndex"] - 1]["id"],
        )

    def ask(self, expression):
        """`all(selector)` gives the elements that are visible."""
        helper = "const all = (s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility());"
        answer = self.call(
            "Runtime.evaluate", expression=f"{{{helper}{expression}}}", returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + 20
        while not self.ask(expression):
            assert time.monotonic() < deadline, expression
            time.sleep(0.02)

    def texts(self, selector):
        return self.ask(f"all({json.dumps(selector)}).map((e) => e.textContent.trim())")

    def choose(self, menu, value):
        chosen = self.ask(
            f"const menu = document.getElementById('{menu}'); menu.value = {json.dumps(value)};"
            "menu.dispatchEvent(new Event('change')); menu.value"
        )
        assert chosen == value, f"{menu} lacks {value}"
