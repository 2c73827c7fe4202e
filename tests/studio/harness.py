"""A real studio process, and a real browser's view of it. The benchmark uses these too."""

import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect, sync_playwright

from livemorph.clients import Control, Producer

PATIENCE_MS = 30_000


class Studio:
    """`livemorph studio`, with its state in `home` and a daemon's address of its own."""

    def __init__(self, home, *arguments, endpoint=None):
        self._sockets = tempfile.TemporaryDirectory()
        self.endpoint = endpoint or f"ipc://{self._sockets.name}/socket"
        self.control = Control(self.endpoint)
        self.command = [sys.executable, "-m", "livemorph.cli", "studio", *map(str, arguments)]
        self.command += ["--port=0", f"--endpoint={self.endpoint}"]
        self.environment = os.environ | {"LIVEMORPH_STATE": str(home)}
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            self.command, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        self.printed = ""
        while "http://" not in (line := self.process.stdout.readline()):
            assert line, f"the studio ended after printing: {self.printed}"
            self.printed += line
        self.address = line.strip()
        parts = urlsplit(self.address)
        self.port, self.prefix = parts.port, parts.path
        self._connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def request(self, method, path, body=None, headers=()):
        """The status, body and headers of the reply. The path is sent just as it is."""
        self._connection.request(method, path, body, dict(headers))
        reply = self._connection.getresponse()
        return reply.status, reply.read(), reply.headers

    def attempt(self, name, **fields):
        status, body, _ = self.request(
            "POST", f"{self.prefix}api/{name}", json.dumps(fields).encode()
        )
        return status, json.loads(body)

    def call(self, name, **fields):
        status, answer = self.attempt(name, **fields)
        assert status == 200, answer
        return answer

    def stop(self, *, crash=False):
        self._connection.close()
        with self.process:
            self.process.kill() if crash else self.process.terminate()
            return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._sockets.cleanup()


def teach(endpoint, samples):
    """Returns the model's version once they are learnt."""
    with Producer(endpoint) as producer:
        for sample in samples:
            producer.send_sample(sample)
    return Control(endpoint).wait_until_learnt()["version"]


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


class Annotator:
    """Works the Annotate view with the mouse. Places are in the picture's pixels."""

    def __init__(self, page):
        self.page = page

    def visit(self, address):
        self.page.goto(address)
        self.wait()

    def wait(self):
        expect(self.page.locator("#annotate")).to_have_attribute("aria-busy", "false")

    def press(self, key):
        self.page.keyboard.press(key)
        self.wait()

    def go_to(self, index):
        self.page.fill("#frame-number", str(index))
        self.page.locator("#frame-number").blur()
        self.wait()

    @property
    def index(self):
        return int(self.page.input_value("#frame-number"))

    def dots(self, kind=""):
        return self.page.locator(f"#stage .dots circle{kind}")

    def points(self):
        """Where the dots are drawn, measured against where the picture is drawn."""
        centres = self.dots().evaluate_all(
            """dots => dots.map(dot => dot.getBoundingClientRect())
                .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
        )
        corner, scale = self.placement()
        return (np.reshape(centres, (-1, 2)) - corner) / scale - 0.5

    def placement(self):
        x, y, scale = self.page.locator("#stage img").evaluate(
            """image => { const box = image.getBoundingClientRect();
                return [box.x, box.y, box.width / image.width] }"""
        )
        return np.array([x, y]), scale

    def on_screen(self, place):
        corner, scale = self.placement()
        return (corner + (np.asarray(place) + 0.5) * scale).tolist()

    def click(self, place):
        self.page.mouse.click(*self.on_screen(place))

    def hold(self, index, place, steps=4):
        """Drag a point and do not let go."""
        self.page.mouse.move(*self.on_screen(self.points()[index]))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(place), steps=steps)

    def drag(self, index, place):
        self.hold(index, place)
        with self.keeping():
            self.page.mouse.up()

    def keeping(self):
        """A context that ends once the edit made in it is refitted and on disk."""
        return self.page.expect_response(lambda reply: reply.url.endswith(("/keep", "/discard")))
