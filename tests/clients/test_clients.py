import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from livemorph.clients import Control, Producer, Subscriber, local_daemon
from livemorph.fitting import Tracker
from tests.daemon.harness import PATIENCE, UNSCREENED, run, until
from tests.daemon.scene import sample, samples


def test_with_no_daemon_clients_say_so_and_time_out(daemon):
    with pytest.raises(TimeoutError, match="no daemon at ipc://"):
        Control(daemon.endpoint, timeout=0.1).status()
    with Subscriber(daemon.endpoint) as models, pytest.raises(TimeoutError, match="no daemon"):
        models.wait(0.1)
    result = run("status", "--endpoint", daemon.endpoint, "--timeout", 0.1)
    assert (result.exit_code, "no daemon" in result.output) == (1, True)


def test_a_producer_blocks_only_on_a_full_window_and_keeps_its_frames(daemon):
    with Producer(daemon.endpoint, window=3, timeout=0.2) as producer:
        for frame in samples(3):
            producer.send_sample(frame)
        assert not producer.ready
        with pytest.raises(TimeoutError, match=r"no daemon.*unanswered: 3"):
            producer.send_sample(sample(3))
        daemon.start()
        until(lambda: producer.accepted == 3)
    with pytest.raises(ValueError, match="closed"):
        producer.send_sample(sample(4))


def test_what_cannot_be_sent_is_reported_and_not_raised(daemon):
    seen, frame = [], sample(0)
    with Producer(daemon.start().endpoint, on_refusal=seen.append) as producer:
        producer.send(frame.image, np.full((10, 2), np.nan), source="blank.png")
        producer.send("a path", frame.points)
        producer.send(frame.image, frame.points, names=["x" * 7000] * 10)
        producer.send(frame.image, frame.points.tolist(), np.float32(2), contours=[np.arange(4)])
    assert [refusal.seq for refusal in seen] == [0, 1, 2]
    assert str(seen[0]).startswith("blank.png was refused: at least 2 points")
    assert (producer.accepted, producer.refused, producer.refusals) == (1, 3, seen)


def test_any_pixel_type_goes_through_and_arrays_may_be_reused(daemon):
    frame = sample(0)
    grey = frame.image
    images = [grey.copy(), np.dstack([grey] * 4), grey.astype(np.uint16) * 16, grey / 255]
    with Producer(daemon.endpoint) as producer:
        for image in (*images, np.asfortranarray(grey)):
            producer.send(image, frame.points)
            image[:] = 0
        daemon.start()
    assert daemon.teach([])["frames_learnt"] == 5
    assert daemon.control().pull().texture.mean.std() > 0


def test_a_tracker_follows_updates_restarts_and_a_wiped_daemon(daemon):
    frame = sample(99)
    with Subscriber(daemon.start().endpoint) as models:
        tracker = Tracker(models)
        assert tracker.update(frame.image).lost
        for seed in (0, 20):
            version = daemon.teach(samples(20, seed))["version"]
            models.wait(PATIENCE, newer_than=version - 1)
            daemon.kill()
            tracker.reset(frame.points)
            assert tracker.update(frame.image).version == version
            daemon.start()
        daemon.stop()
        shutil.rmtree(daemon.state)
        daemon.start().teach(samples(1, landmarks=6))
        until(lambda: models.model.landmarks == 6)
        assert models.model.version == 1


def test_a_subscriber_waits_for_a_model_that_does_not_exist_yet(daemon):
    def complaint():
        with pytest.raises(TimeoutError) as caught:
            models.wait(0.05)
        return str(caught.value)

    with Subscriber(daemon.start().endpoint, "hand") as models:
        until(lambda: "no model 'hand' yet" in complaint())
        daemon.teach(samples(1), "hand")
        assert models.wait(PATIENCE).version == 1


FOLLOWER = """
import sys
from livemorph.clients import Subscriber
with Subscriber(sys.argv[1]) as models:
    print(models.wait().version, flush=True)
    print(models.wait(newer_than=int(input()) - 1).version, flush=True)
"""


def test_a_stopped_subscriber_holds_nobody_up_and_wakes_to_the_newest(daemon):
    daemon.start().teach(samples(1))
    command = [sys.executable, "-c", FOLLOWER, daemon.endpoint]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as follower:
        try:
            assert follower.stdout.readline() == "1\n"
            follower.send_signal(signal.SIGSTOP)
            with Subscriber(daemon.endpoint) as models:
                for seed in range(1, 12):
                    daemon.teach(samples(1, seed))
                    models.wait(PATIENCE, newer_than=seed)
            follower.send_signal(signal.SIGCONT)
            assert follower.communicate("12\n", PATIENCE)[0] == "12\n"
        finally:
            follower.kill()


def test_status_and_help_load_no_heavy_library(daemon):
    program = f"""
import sys
from livemorph.cli import COMMANDS, main
main(["status", "--endpoint", "{daemon.start().endpoint}"], standalone_mode=False)
for words in ([], *([name] for name in COMMANDS)):
    main([*words, "--help"], standalone_mode=False)
    assert not {{"numpy", "numba", "cv2", "scipy"}} & set(sys.modules), words
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_producer_that_is_never_closed_loses_nothing(daemon):
    program = """
import sys
from livemorph.clients import Producer
producer = Producer(sys.argv[1])
for size in range(1, 41):
    producer.send(None, [[0, 0], [size, 0], [0, 20]])
"""
    subprocess.run([sys.executable, "-c", program, daemon.start().endpoint], check=True)
    assert daemon.status()["frames_accepted"] == 40


def test_waiting_for_learning_ends_while_other_producers_go_on(daemon):
    daemon.start(fault="slow").send(samples(4))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(daemon.control().wait_until_learnt, PATIENCE)
        until(lambda: daemon.send(samples(1)) and waiting.done())
    assert waiting.result()["frames_learnt"] >= 4


def test_watch_outlives_the_daemon(daemon):
    command = [sys.executable, "-m", "livemorph.cli", "status", "--watch", "--json", "--timeout=1"]
    environment = os.environ | {"LIVEMORPH_ENDPOINT": daemon.endpoint}
    with subprocess.Popen(command, stdout=-1, env=environment) as watcher:
        try:
            assert "no daemon" in json.loads(watcher.stdout.readline())["error"]
            daemon.start()
            until(lambda: "models" in json.loads(watcher.stdout.readline()))
        finally:
            watcher.kill()


def test_a_local_daemon_starts_stops_and_explains_a_failure(tmp_path):
    (tmp_path / "a.toml").write_text(UNSCREENED)
    with local_daemon(tmp_path / "state", config=tmp_path / "a.toml") as local:
        assert Control(local.endpoint, timeout=PATIENCE).status()["pid"] == local.process.pid
        with (
            pytest.raises(ChildProcessError, match="another daemon is using ipc"),
            local_daemon(tmp_path / "other", local.endpoint),
        ):
            pass
        local.process.stdin.close()  # as when its parent dies
        assert local.process.wait(PATIENCE) == 0
