"""Drives headless Chromium through its DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
import time
import unittest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = unittest.skipUnless(CHROMIUM, "Chromium is not installed")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe""".split()
KEY_CODES = {"Enter": 13, "Tab": 9, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39}
KEY_CODES |= {"ArrowDown": 40}
PATIENCE = 120  # seconds

HELPERS = """
var faults = [];
addEventListener('error', event => faults.push(event.message));
addEventListener('securitypolicyviolation', event => faults.push(event.blockedURI));
var all = (selector, root = document) => [...root.querySelectorAll(selector)];
var texts = (selector, root) => all(selector, root).map(node => node.textContent);
var part = title => all('section').find(node => node.firstChild.textContent.startsWith(title));
var type = (box, words) => { box.value = words; box.dispatchEvent(new Event('input')); };
"""


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        shell = ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null &>/dev/null', "-"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen([*shell, CHROMIUM, *flags], **pipes)
        self.unread, self.sent, self.session = b"", 0, {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")
        self.send("Page.addScriptToEvaluateOnNewDocument", source=HELPERS)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.terminate()
        self.process.wait()
        self.process.stdout.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method, **params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def evaluate(self, script):
        expression = f"(async () => {{ {script} }})()"
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.send("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]
        return reply["result"].get("value")

    def run(self, script):
        """Returns what the script returns, if the page has had no fault and loaded nothing."""
        result = self.evaluate(script)
        troubles = self.evaluate("return [...faults, ...performance.getEntriesByType('resource')]")
        assert troubles == [], troubles
        return result

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(f"return Boolean({condition})"):
            assert time.monotonic() < deadline, condition
            time.sleep(0.02)

    def open(self, page, fragment="", width=1280, theme="light"):
        self.resize(width)
        self.send(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": theme}],
        )
        for url in "about:blank", page.as_uri() + fragment:
            self.send("Page.navigate", url=url)
            is_blank = json.dumps(url == "about:blank")
            self.wait_for(
                "document.readyState == 'complete' && "
                f"(document.URL == 'about:blank') == {is_blank}"
            )
        assert self.run("return document.body.dataset.ready") == "true"

    def resize(self, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def back(self):
        self.evaluate(
            "history.back(); await new Promise(done => addEventListener('hashchange', done))"
        )

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.send("Input.dispatchKeyEvent", type="keyUp", **event)

    def drag(self, node, start=0.5, end=0.5, clicks=1):
        """From one share of the node's width to another. Without a distance, it is a click."""
        script = f"const node = {node}; node.scrollIntoView({{block: 'center'}});"
        box = self.run(script + "return node.getBoundingClientRect().toJSON()")
        for count in range(1, clicks + 1):
            for kind, share in ("Pressed", start), ("Moved", end), ("Released", end):
                place = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
                button = {"button": "left", "clickCount": count}
                self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", **place, **button)

    def pdf(self):
        return base64.b64decode(self.send("Page.printToPDF")["data"])

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])
