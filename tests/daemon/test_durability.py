"""No accepted frame is lost or counted twice."""

import resource
import socket
import sqlite3
from contextlib import closing, suppress

import pytest

from livemorph.clients import Producer, RefusedError
from livemorph.wire import messages
from tests import scenes
from tests.daemon.crashing import kill_repeatedly
from tests.daemon.harness import PATIENCE, UNSCREENED, until
from tests.daemon.scene import sample, samples


def edit(daemon, statement):
    with closing(sqlite3.connect(daemon.state / "state.db")) as database, database:
        return database.execute(statement).fetchall()


def test_kills_under_load_lose_and_double_nothing(daemon):
    """benchmarks/crashes.py does the same with 100 kills."""
    toll = kill_repeatedly(daemon, 12)
    assert toll.sent == toll.accepted == toll.learnt == pytest.approx(toll.weight, abs=0.2)
    assert toll.versions == sorted(toll.versions)
    assert "Traceback" not in daemon.log


def test_a_crash_is_replayed_before_anything_is_served(daemon):
    before = daemon.start().teach(samples(40))
    daemon.kill()
    after = daemon.start().status()
    assert after["frames_learnt"] == 40
    assert after["version"] > before["version"]


def test_a_full_disk_answers_busy_and_recovers(daemon):
    daemon.start().teach(samples(4))
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (8192, unlimited[1]))
    reply = daemon.bare_client().offer(sample(0), 0)
    assert (type(reply), reply.reason) == (messages.Busy, "storage")
    with pytest.raises(RefusedError, match=r"state\.db"):
        daemon.control().reset()
    with Producer(daemon.endpoint, timeout=PATIENCE) as producer:
        for frame in samples(10):
            producer.send_sample(frame)
        until(lambda: daemon.status()["busy_replies"] > 10)
        assert daemon.control().status()["storage_error"]
        assert daemon.control().pull().landmarks == 10
        assert producer.accepted == 0
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert daemon.teach([])["frames_learnt"] == 14
    assert not daemon.control().status()["storage_error"]
    daemon.kill()
    assert daemon.start().status()["frames_learnt"] == 14


@pytest.mark.parametrize("column", ["knowledge", "progress"])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(daemon, column):
    daemon.start().teach(samples(10))
    daemon.stop()
    daemon.start().teach(samples(10, 10))
    daemon.kill()
    daemon.start().kill()  # its replay ends in a checkpoint that the one before lacks
    damage = f"UPDATE checkpoints SET {column} = substr({column}, 1, length({column}) - 9)"
    edit(daemon, f"{damage} WHERE id = (SELECT max(id) FROM checkpoints)")
    status = daemon.start().status()
    assert "replaying 10 frames" in daemon.log.split("was damaged")[1]
    assert "damaged" in status["notice"]
    assert status["frames_learnt"] == 20
    daemon.stop()
    edit(daemon, damage)
    assert "both checkpoints" in daemon.failure()


def wipe_a_page(daemon, table, column, rowid):
    """As a failing disk would: SQLite can then neither read that row nor delete it."""
    path = daemon.state / "state.db"
    with (
        closing(sqlite3.connect(path)) as database,
        database.blobopen(table, column, rowid) as blob,
    ):
        ((size,),) = database.execute("PRAGMA page_size")
        blob.seek(len(blob) - size - 100)
        blob.write(b"a-telltale")
    with path.open("r+b") as file:
        file.seek(file.read().index(b"a-telltale") // size * size)
        file.write(bytes(size))


@pytest.mark.parametrize(("which", "notice"), [("max", "the newest"), ("min", "an older")])
def test_a_wiped_page_in_a_checkpoint_loses_nothing(daemon, which, notice):
    daemon.start().teach(samples(10))
    daemon.control().pause()
    daemon.send(samples(3, 10))
    daemon.stop()
    ((rowid,),) = edit(daemon, f"SELECT {which}(id) FROM checkpoints")
    wipe_a_page(daemon, "checkpoints", "knowledge", rowid)
    assert f"{notice} checkpoint was damaged" in daemon.start().status()["notice"]
    daemon.control().resume()
    assert daemon.teach(samples(2))["frames_learnt"] == 15
    daemon.stop()
    assert not daemon.start().status()["notice"]


def test_a_wiped_page_in_a_pending_frame_loses_that_frame_alone(daemon):
    daemon.start(config=UNSCREENED + "channels = 'colour'\ntexture_size = 30000").control().pause()
    daemon.send(scenes.samples(3))
    daemon.stop()
    wipe_a_page(daemon, "frames", "message", 2)
    daemon.start().control().resume()
    status = daemon.teach([])
    assert status["frames_learnt"] == 2
    assert "on disk is damaged" in status["set_aside"]["crashed"]["detail"]


def test_a_frame_that_makes_the_learner_raise_is_set_aside_alone(daemon):
    status = daemon.start(fault="raise").teach([*samples(7), sample(7, source="poison"), sample(8)])
    assert (status["frames_learnt"], status["frames_set_aside"]) == (8, 1)
    assert "ZeroDivisionError" in status["set_aside"]["crashed"]["detail"]


def test_a_frame_that_kills_the_process_is_not_replayed_for_ever(daemon):
    daemon.start(fault="die").control().pause()
    daemon.send([*samples(5), sample(5, source="poison"), *samples(5, 6)])
    with suppress(ConnectionError):
        daemon.control().resume()
    for _ in range(3):
        daemon.process.join(PATIENCE)
        daemon.launch(fault="die")
    daemon.process.join(PATIENCE)
    status = daemon.start(fault="die").status()
    assert (status["frames_learnt"], status["set_aside"]["crashed"]["count"]) == (10, 1)


def test_learnt_frames_are_erased_from_the_disk(daemon):
    def on_disk():
        return any(b"a-telltale" in path.read_bytes() for path in daemon.state.glob("state.db*"))

    daemon.start(config=UNSCREENED + "checkpoint_seconds = 0.1").control().pause()
    daemon.send(samples(5, source="a-telltale"))
    assert on_disk()
    daemon.control().resume()
    until(lambda: not on_disk())


def test_a_second_daemon_is_refused(daemon, new_daemon):
    daemon.start()
    same_state, same_socket = new_daemon(), new_daemon()
    same_state.state, same_socket.endpoint = daemon.state, daemon.endpoint
    assert "another daemon is using the state directory" in same_state.failure()
    assert "another daemon is using ipc://" in same_socket.failure()
    assert daemon.control().status()["pid"] == daemon.process.pid


def test_the_endpoint_takes_no_file_or_socket_from_its_owner(daemon):
    path = daemon.folder / "socket"
    path.write_text("precious")
    assert "is not a socket" in daemon.failure()
    assert path.read_text() == "precious"
    path.unlink()
    with socket.create_server(str(path), family=socket.AF_UNIX):
        assert "another program is listening" in daemon.failure()
        assert path.exists()


def test_a_setting_that_does_not_fit_the_stored_model_is_an_error(daemon):
    daemon.start().teach(samples(5))
    daemon.stop()
    failure = daemon.failure(config=UNSCREENED + "channels = 'colour'")
    assert "model default: channels is set to 'colour'" in failure
    assert daemon.start().status()["frames_learnt"] == 5


def test_state_from_a_newer_release_is_refused_and_left_alone(daemon):
    daemon.start().stop()
    edit(daemon, "PRAGMA user_version = 99")
    before = (daemon.state / "state.db").read_bytes()
    assert "state format 99, from a newer release" in daemon.failure()
    assert (daemon.state / "state.db").read_bytes() == before
    (daemon.state / "state.db").write_bytes(b"not a database" * 100)
    assert "not a database" in daemon.failure()
