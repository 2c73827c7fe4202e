import json
import os
import signal
import sqlite3
import urllib.request
from contextlib import closing

import numpy as np
import psutil
import pytest

from livemorph.clients import Subscriber
from livemorph.fitting import Fitter
from livemorph.model import Sample, build
from livemorph.wire import encode, messages
from tests.daemon.harness import PATIENCE, UNSCREENED, free_port, run, until
from tests.daemon.scene import sample, samples


def test_frames_become_a_model_that_fits_with_default_settings(daemon):
    status = daemon.start(config="").teach(samples(48))
    assert (status["frames_accepted"], status["frames_refused"]) == (48, 0)
    assert sum(batch["frames"] for batch in status["batches"]) == status["frames_learnt"] > 24
    with Subscriber(daemon.endpoint) as models:
        model = models.wait(PATIENCE)
    assert model.version == status["version"]
    unseen = sample(999)
    fit = Fitter(model).fit(unseen.image, points=unseen.points + 2)
    assert np.linalg.norm(fit.points - unseen.points, axis=1).mean() < 1


def test_one_frame_is_learnt_when_its_batch_grows_old(daemon):
    assert daemon.start().teach(samples(1))["version"] == 1


def test_shapes_in_3d_need_no_images(daemon):
    random = np.random.default_rng(0)
    shape = random.normal(size=(7, 3))
    daemon.start().teach([Sample(None, shape + random.normal(0, 0.02, (7, 3))) for _ in range(20)])
    with Subscriber(daemon.endpoint) as models:
        assert models.wait(PATIENCE).dimensions == 3
        assert models.fitter is None


def test_bad_frames_are_refused_with_reasons_and_spoil_nothing(daemon):
    daemon.start().teach(samples(4))
    producer = daemon.send([sample(1, 12), sample(2), sample(3, weight=1e5), sample(4)])
    assert [(r.seq, r.reason) for r in producer.refusals] == [(0, "incompatible"), (2, "invalid")]
    status = daemon.teach([])
    assert (status["frames_learnt"], status["frames_refused"]) == (6, 2)
    assert "max_weight" in status["refused"]["invalid"]["detail"]


def test_junk_is_answered_and_counted(daemon):
    client = daemon.start().bare_client()
    for parts in (
        [b""],
        [b"junk"],
        [b"", encode(messages.Status())],
        [encode(messages.Done(seq=1))],
    ):
        assert client.ask(*parts).reason == "malformed"
    assert client.ask(encode(messages.Push(site="a"), b"no model")).reason == "invalid"
    assert daemon.control().status()["refused"]["malformed"]["count"] == 4


def test_repeats_count_once_in_any_order_and_across_a_crash(daemon):
    client = daemon.start().bare_client()
    for seq in (5, 3, 5, 4, 3):
        assert isinstance(client.offer(sample(seq), seq), messages.Accepted)
    for _ in range(2):
        assert client.offer(sample(6, weight=1e5), 6).reason == "invalid"
    daemon.kill()
    client = daemon.start().bare_client()
    assert isinstance(client.offer(sample(4), 4), messages.Accepted)
    assert (daemon.status()["frames_accepted"], daemon.status()["frames_refused"]) == (3, 1)
    client.offer(sample(4), 4, run="two")
    client.offer(sample(4), 5000)
    assert client.offer(sample(4), 4).reason == "stale"
    assert daemon.status()["frames_accepted"] == 5


def test_a_whole_frame_is_cropped_before_it_reaches_the_disk(daemon):
    daemon.start().control().pause()
    small = sample(0)
    whole = np.zeros((1080, 1920, 3), np.uint8)
    whole[500:596, 900:996] = small.image[..., None]
    reply = daemon.bare_client().offer(Sample(whole, small.points + np.array([900, 500])), 0)
    assert isinstance(reply, messages.Accepted)
    daemon.stop()
    with closing(sqlite3.connect(daemon.state / "state.db")) as database:
        assert database.execute("SELECT length(message) FROM frames").fetchone()[0] < 40_000


def test_overload_slows_a_producer_and_loses_nothing(daemon):
    daemon.start(config=UNSCREENED + "backlog = 256", fault="slow")
    status = daemon.teach(samples(400))
    assert status["busy_replies"] > 0
    assert status["frames_learnt"] == status["frames_accepted"] == 400


def test_named_models_have_their_own_settings_and_a_limit(daemon):
    config = f"max_models = 3\n{UNSCREENED}[models.paint]\nchannels = 'colour'"
    daemon.start(config=config)
    daemon.teach(samples(3, landmarks=6), "paint")
    daemon.teach(samples(4, landmarks=8), "unlisted")
    assert daemon.send(samples(1), "fourth").refusals[0].reason == "unknown_model"
    daemon.stop()
    daemon.start(config=config)
    assert list(daemon.control().status()["models"]) == ["default", "paint", "unlisted"]
    paint, unlisted = daemon.control("paint").pull(), daemon.control("unlisted").pull()
    assert (paint.landmarks, paint.settings.channels) == (6, "colour")
    assert (unlisted.landmarks, unlisted.settings.channels) == (8, "intensity")
    daemon.control("unlisted").reset(erase=True)
    daemon.stop()
    assert "unlisted" not in daemon.start(config=config).control().status()["models"]


def test_a_base_is_published_at_once_and_kept(daemon):
    build(samples(12)).save(daemon.folder / "base.lmm")
    assert daemon.start("--base", daemon.folder / "base.lmm").status()["version"] == 1
    daemon.stop()
    assert daemon.start("--base", daemon.folder / "base.lmm").status()["version"] == 1
    daemon.stop()
    assert daemon.start().status()["has_base"]


def test_status_prints_text_and_json(daemon):
    daemon.start().teach(samples(5))
    daemon.teach([sample(0, 12), sample(6)])
    text = run("status", "--endpoint", daemon.endpoint).output
    assert "10 landmarks" in text
    assert "1 incompatible; the latest" in text
    found = json.loads(run("status", "--endpoint", daemon.endpoint, "--json").output)
    assert found["models"]["default"]["frames_learnt"] == 6
    assert "it has: default" in run("status", "--endpoint", daemon.endpoint, "--model", "x").output


def test_metrics_follow_the_status(daemon):
    port = free_port()
    daemon.start("--metrics", port).teach(samples(5))
    daemon.send([sample(0, 12)])
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def page():
        with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
            return response.read().decode()

    until(lambda: 'frames_refused_total{model="default",reason="incompatible"} 1.0' in page())
    assert 'livemorph_frames_learnt_total{model="default"} 5.0' in page()
    listening = psutil.Process(daemon.process.pid).net_connections("tcp")
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_and_it_resumes(daemon, number):
    before = daemon.start().teach(samples(20))
    model = daemon.control().pull("published").to_bytes()
    os.kill(daemon.process.pid, number)
    daemon.process.join(PATIENCE)
    assert daemon.process.exitcode == 0
    assert not (daemon.folder / "socket").exists()
    after = daemon.start().status()
    for key in ("version", "epoch", "frames_accepted", "frames_learnt"):
        assert after[key] == before[key]
    assert daemon.control().pull("published").to_bytes() == model
