"""Kill a loaded daemon again and again, and count what is left."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from livemorph.clients import Producer
from tests.daemon.harness import PATIENCE, UNSCREENED
from tests.daemon.scene import samples

PRODUCERS = 2
# With no forgetting, the model's own weight is a count of frames that the daemon does not keep.
CONFIG = UNSCREENED + "half_life = 1e9\ncheckpoint_seconds = 0.05\nbacklog = 256"
MOMENTS = ("serving", "checkpoint", "serving", "start-up")


@dataclass(frozen=True)
class Toll:
    sent: int
    accepted: int
    learnt: int
    weight: float
    versions: list[int]


def kill_repeatedly(daemon, kills):
    """Each kill is a SIGKILL at a random instant of the next of `MOMENTS`."""
    enough, chance, versions = threading.Event(), random.Random(0), []
    with ThreadPoolExecutor(PRODUCERS) as pool:
        sending = [pool.submit(_produce, daemon.endpoint, enough) for _ in range(PRODUCERS)]
        try:
            for kill in range(kills):
                moment = MOMENTS[kill % len(MOMENTS)]
                if moment == "checkpoint":
                    daemon.launch(config=CONFIG, fault="checkpoint").process.join(PATIENCE)
                elif moment == "start-up":
                    daemon.launch(config=CONFIG)
                    time.sleep(chance.uniform(0, 0.2))
                    daemon.kill()
                else:
                    daemon.start(config=CONFIG)
                    time.sleep(chance.uniform(0, 0.4))
                    versions.append(daemon.status()["version"])
                    daemon.kill()
                assert daemon.process.exitcode == -signal.SIGKILL, daemon.log
        finally:
            enough.set()
            daemon.kill()
            daemon.start(config=CONFIG)
        sent = sum(future.result() for future in sending)
    status, weight = daemon.teach([]), daemon.control().pull().weight
    return Toll(sent, status["frames_accepted"], status["frames_learnt"], weight, versions)


def _produce(endpoint, enough):
    frames, sent = samples(64), 0
    with Producer(endpoint, window=16, timeout=PATIENCE) as producer:
        while not enough.wait(0.004):
            producer.send_sample(frames[sent % len(frames)])
            sent += 1
    return sent
