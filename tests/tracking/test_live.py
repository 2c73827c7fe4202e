import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from livemorph.formats import Video
from tests import scenes
from tests.daemon.harness import PATIENCE

TRUTH = scenes.draw()


class Camera(BaseHTTPRequestHandler):
    """A network camera that films a still object."""

    def do_GET(self):
        picture = cv2.imencode(".jpg", TRUTH.image)[1].tobytes()
        head = f"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=cut")
        self.end_headers()
        self.server.cables.append(cut := threading.Event())
        with suppress(OSError):
            while not cut.wait(0.01):
                self.wfile.write(head.encode() + picture + b"\r\n")

    def log_message(self, *_):
        pass


@pytest.fixture
def camera():
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        server.cables = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_stream_outlives_its_daemon_and_its_connection(camera, daemon, tmp_path):
    table, overlay, log = (tmp_path / name for name in ("points.csv", "overlay.mp4", "log"))
    command = [sys.executable, "-m", "livemorph.cli", "track"]
    command += [f"http://127.0.0.1:{camera.server_port}/", "--endpoint", daemon.endpoint]
    command += ["--json", "--teach", "-o", table, "--overlay", overlay]
    seen, began = [], time.time()

    def read_until(condition):
        deadline = time.monotonic() + PATIENCE
        while not (seen and condition(seen[-1])):
            assert time.monotonic() < deadline
            seen.append(json.loads(process.stdout.readline()))
        return seen[-1]

    with log.open("w") as errors:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
    with process:
        try:
            first = read_until(lambda line: True)
            assert (first["lost"], first["points"], first["version"]) == (True, [], 0)
            assert began < first["time"] < time.time()
            assert first["frame"] > 0, "frames from before it was ready are stale"

            version = daemon.start().teach(scenes.samples(16))["version"]
            read_until(lambda line: line["version"] >= version and not line["lost"])

            daemon.kill()
            connections = len(camera.cables)
            camera.cables[-1].set()
            read_until(lambda line: len(camera.cables) > connections)
            back = time.time()
            last = read_until(lambda line: line["time"] > back)
            assert last["version"] >= version
            assert not last["lost"]
            assert scenes.error(last["points"], TRUTH.points) < 1
        finally:
            process.terminate()
            seen += map(json.loads, process.stdout)
    assert process.returncode == 0, log.read_text()
    for words in ("No model yet: no daemon", "Got model version", "reconnecting"):
        assert words in log.read_text()
    assert len(table.read_text().splitlines()) == 1 + sum(bool(line["points"]) for line in seen)
    with Video(overlay) as drawn:
        assert drawn.count == len(seen)
