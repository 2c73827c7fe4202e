import itertools
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from livemorph.formats import Video, VideoWriter, read_frames


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv", ".mov", ".webm"])
def test_frames_in_order_and_at_random(suffix, numbered, tmp_path):
    path = numbered.write(tmp_path / f"100%d \u00e9{suffix}", 200)
    with read_frames(path) as frames:
        assert (frames.fps, frames.count, frames.live) == (25, 200, False)
        seen = [(f.index, numbered.number(f.image), round(f.timestamp * 25)) for f in frames]
    assert seen == [(i, i, i) for i in range(200)]
    with Video(path) as video:
        with pytest.raises(ValueError, match="no frame 200"):
            video.frame(200)
        order = [199, 0, 150, 150, 149, 1, 77, 13, 190]
        assert [numbered.number(video.frame(i).image) for i in order] == order


@pytest.mark.parametrize("trimmed", [0, 5, 30])
def test_random_access_to_a_trimmed_video_of_varying_rate(trimmed, numbered, tmp_path):
    path = numbered.write(tmp_path / "a.mp4", 300)
    data = bytearray(path.read_bytes())
    index = data.rindex(b"moov")
    # Split the one run of equal durations into a fast and a slow half, and move the start.
    at = data.index(b"stts", index) + 8
    (tick,) = struct.unpack_from(">I", data, at + 8)
    data[at : at + 12] = struct.pack(">5I", 2, 150, tick // 2, 150, 3 * tick // 2)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        at = data.index(box, index) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + 8)
    struct.pack_into(">I", data, data.index(b"elst", index) + 16, trimmed * tick // 2)
    path.write_bytes(data)

    with Video(path) as video:
        assert video.count == 300 - trimmed
        order = [260, 3, 140, 0, 200, 100, 269, 160]
        assert [numbered.number(video.frame(i).image) - trimmed for i in order] == order


def test_what_is_no_video_is_refused(put, tmp_path):
    with pytest.raises(ValueError, match="not a video"):
        read_frames(put("a.mp4", "junk"))
    with pytest.raises(FileNotFoundError):
        read_frames(tmp_path / "none.mp4")


def test_the_writer_drops_nothing_silently(tmp_path):
    path = tmp_path / "a.mp4"
    with VideoWriter(path) as writer:
        for channels in [(), (1,), (3,), (4,)]:
            writer.write(np.zeros((31, 90, *channels), np.uint8)[:, ::2])
        with pytest.raises(ValueError, match="frame 4 is 10x10"):
            writer.write(np.zeros((10, 10), np.uint8))
        with pytest.raises(ValueError, match="uint8"):
            writer.write(np.zeros((31, 45)))
    with pytest.raises(ValueError, match="no frame"), VideoWriter(path):
        pass
    with pytest.raises(FileNotFoundError):
        VideoWriter(tmp_path / "none" / "a.mp4")
    assert [frame.image.shape for frame in read_frames(path)] == [(32, 46, 3)] * 4
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_an_error(tmp_path):
    script = """if True:
        import resource, sys, numpy, livemorph.formats as formats
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        with formats.VideoWriter(sys.argv[1]) as writer:
            for _ in range(100):
                writer.write(numpy.random.randint(0, 255, (96, 96), "uint8"))"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "a.avi"], capture_output=True)
    assert b"is the disk full?" in result.stderr
    assert not list(tmp_path.iterdir())


class Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.connections += 1
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        while not server.drop.wait(0.005):
            data = cv2.imencode(".jpg", server.picture)[1].tobytes()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
            try:
                self.wfile.write(head + data + b"\r\n")
            except OSError:
                return
        server.drop.clear()


@pytest.fixture
def camera(numbered):
    with ThreadingHTTPServer(("127.0.0.1", 0), Stream) as server:
        server.connections, server.drop, server.picture = 0, threading.Event(), numbered.image(1)
        server.url = f"http://user:secret@127.0.0.1:{server.server_port}/video"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_slow_reader_gets_the_newest_frame(camera):
    with read_frames(camera.url) as slow, read_frames(camera.url) as clock:
        assert (slow.live, slow.count) == (True, None)
        gaps = []
        while len(gaps) < 20 and max(gaps, default=0) < 10:
            before = next(slow).index
            list(itertools.islice(clock, 30))
            gaps.append(next(slow).index - before)
        assert max(gaps) >= 10


def test_a_dropped_stream_is_reopened(camera, numbered, caplog):
    with read_frames(camera.url) as frames:
        first = next(frames)
        camera.drop.set()
        while camera.connections < 2:
            next(frames)
        camera.picture = numbered.image(2)
        later = next(frame for frame in frames if numbered.number(frame.image) == 2)
    assert numbered.number(first.image) == 1
    assert later.index > first.index
    assert later.timestamp > first.timestamp
    assert "reconnecting" in caplog.text
    assert "secret" not in caplog.text


def test_closing_from_another_thread_ends_the_loop(camera):
    threads = set(threading.enumerate())
    frames = read_frames(camera.url)
    (reader,) = (t for t in set(threading.enumerate()) - threads if t.name == "camera")
    threading.Timer(0.1, frames.close).start()
    for _ in frames:
        pass
    reader.join(60)
    assert not reader.is_alive()


def test_a_program_that_never_closes_its_stream_ends_cleanly(camera):
    script = "import sys, livemorph.formats as f; frames = f.read_frames(sys.argv[1]); next(frames)"
    subprocess.run([sys.executable, "-c", script, camera.url], check=True, timeout=120)
