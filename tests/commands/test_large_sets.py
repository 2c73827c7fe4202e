import os
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from livemorph.cli.training import workers
from livemorph.formats import read_records, read_samples, write_points
from livemorph.model import Model, build
from tests import scenes
from tests.commands.files import mean_error, refusal, run, write_set

COUNT = 400


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """In order of one bend, so that no part is like the whole."""
    bends = np.random.default_rng(0).uniform(-1, 1, (COUNT, 3))
    bends[:, 0] = np.linspace(-2, 2, COUNT)
    samples = [scenes.samples(1, seed=100 + i, bends=bend)[0] for i, bend in enumerate(bends)]
    return write_set(tmp_path_factory.mktemp("large"), samples)


@pytest.fixture(scope="module")
def alone(large, tmp_path_factory):
    path = tmp_path_factory.mktemp("alone") / "m"
    run("train", large, "-o", path, "--jobs", 1)
    return path


def rows_of(source):
    return [(record.path, record.points.copy()) for record in read_records(source)]


def assert_same(path, other):
    one, two = Model.load(path), Model.load(other)
    assert one.weight == two.weight
    np.testing.assert_allclose(one.combined.variances[:10], two.combined.variances[:10], 1e-3)


def test_parts_fit_as_well_as_one_build(large, alone, tmp_path):
    unseen = write_set(tmp_path, scenes.samples(120, seed=1))  # 20 leave 3% of chance in a mean
    build(read_samples(large)).save(tmp_path / "whole")
    assert Model.load(alone).weight == COUNT
    assert mean_error(alone, unseen) < 1.03 * mean_error(tmp_path / "whole", unseen)


def test_workers_give_the_same_model(large, alone, tmp_path):
    run("train", large, "-o", tmp_path / "m", "--jobs", 2)
    assert_same(tmp_path / "m", alone)


def test_workers_start_only_for_a_set_that_repays_them(seen, tmp_path, monkeypatch):
    asked, real = [], workers.local_workers
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    monkeypatch.setattr(workers, "_START", 0.1)
    monkeypatch.setattr(workers, "local_workers", lambda jobs: asked.append(jobs) or real(1))
    write_points(tmp_path / "many.csv", rows_of(seen) * 6)
    for source in (seen, tmp_path / "many.csv"):
        run("train", source, "-o", tmp_path / "m")
    assert asked == [1, 2]


def test_workers_report_bad_records_even_a_whole_part(large, tmp_path):
    rows = rows_of(large)[:200]
    cut = tmp_path / "cut.png"
    cut.write_bytes(rows[0][0].read_bytes()[:200])  # only decoding finds the fault
    for index in [*range(64), 150]:
        rows[index] = cut, rows[index][1]
    write_points(tmp_path / "set.csv", rows)
    result = run("train", tmp_path / "set.csv", "-o", tmp_path / "m", "--jobs", 2)
    assert "set.csv:152" in result.stderr and "Skipped 65 records." in result.stderr
    assert Model.load(tmp_path / "m").weight == 135


def test_a_point_that_only_the_last_part_has(large, alone, unseen, tmp_path):
    rows = rows_of(large)
    rows = [rows[index] for index in np.random.default_rng(0).permutation(COUNT)]
    for _, points in rows[:-10]:
        points[5] = np.nan
    write_points(tmp_path / "set.csv", rows)
    run("train", tmp_path / "set.csv", "-o", tmp_path / "m")
    assert Model.load(tmp_path / "m").weight == COUNT
    assert mean_error(tmp_path / "m", unseen) < mean_error(alone, unseen) + 0.1


def test_memory_does_not_grow_with_the_set(tmp_path):
    shapes = [sample.points for sample in scenes.samples(60)]
    peaks = []
    for repeats in (20, 100):
        write_points(tmp_path / "set.csv", enumerate(shapes * repeats))
        tracemalloc.start()
        run("train", tmp_path / "set.csv", "-o", tmp_path / "m", "--shapes-only")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_a_killed_process_leaves_no_other_behind(large, tmp_path, victim):
    write_points(tmp_path / "set.csv", rows_of(large) * 5)
    command = [sys.executable, "-m", "livemorph.cli", "train", "set.csv", "-o", "m", "-j", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        parent = psutil.Process(process.pid)

        def pool():
            found = [each for each in parent.children() if "spawn_main" in str(each.cmdline())]
            return found if len(found) == 2 else None

        children = wait_for(pool)
        (children[0] if victim == "worker" else parent).kill()
        # The pipe closes only once every process that shares it has ended.
        message = process.communicate(timeout=120)[1]
    assert victim == "parent" or "a worker process died" in message
    assert not (tmp_path / "m").exists()


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_survives_a_worker_killed_midway(cluster, large, alone, unseen, tmp_path):
    mark = tmp_path / "killed"

    class KillInSecondPart(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "build_part" in str(key)
            if self.started == 2 and not mark.exists():
                mark.touch(exist_ok=False)
                os.kill(os.getpid(), 9)

    before = set(cluster.run(os.getpid).values())
    cluster.register_plugin(KillInSecondPart(), name="killer")
    run("train", large, "-o", tmp_path / "m", "--scheduler", cluster.scheduler.address)
    cluster.wait_for_workers(2, 120)
    assert mark.exists() and len(before - set(cluster.run(os.getpid).values())) == 1
    cluster.unregister_worker_plugin("killer")
    assert_same(tmp_path / "m", alone)
    assert mean_error(tmp_path / "m", unseen) == pytest.approx(mean_error(alone, unseen), 0.03)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_workers_that_cannot_see_the_files_say_so(cluster, seen, tmp_path, monkeypatch):
    monkeypatch.chdir(seen.parent)
    source = f"/proc/self/cwd/{seen.name}"  # another folder in every other process
    message = refusal(
        "train", source, "-o", tmp_path / "m", "--scheduler", cluster.scheduler.address
    )
    assert "cannot see /proc/self/cwd/0.png" in message and "skipped" not in message
    assert not (tmp_path / "m").exists()


def test_another_release_on_the_cluster_is_refused(cluster, seen, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_RELEASE", "0.0.1")
    message = refusal("train", seen, "-o", tmp_path / "m", "--scheduler", cluster.scheduler.address)
    assert "needs livemorph 0.0.1" in message
