"""Imported once by the fork server, so that each daemon under test starts in milliseconds."""

import os
import random
import signal
import threading
import time

import cv2

from livemorph.cli import main
from livemorph.daemon import learner, process
from livemorph.daemon.live import LiveModel

cv2.setNumThreads(1)  # its pool would not survive a fork
process.warm_up()


def serve(arguments, log, environment, fault):
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    os.environ.update(environment)
    if fault == "checkpoint":
        die_in_a_checkpoint()
    elif fault:
        learn = learner.learn

        def faulty(knowledge, arrivals, policy, now):
            FAULTS[fault](any(arrival.sample.source == "poison" for arrival in arrivals))
            return learn(knowledge, arrivals, policy, now)

        learner.learn = faulty
    main(["serve", *arguments])


def die_in_a_checkpoint():
    """At a random moment while one is being written."""
    commit, chance, durations = LiveModel.commit, random.Random(os.getpid()), []

    def fatal(*arguments):
        delay = chance.uniform(0, durations[-1]) if len(durations) >= 2 else threading.TIMEOUT_MAX
        timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL])
        timer.start()
        began = time.monotonic()
        try:
            commit(*arguments)
        finally:
            timer.cancel()
        durations.append(time.monotonic() - began)

    LiveModel.commit = fatal


FAULTS = {
    "raise": lambda poisoned: poisoned and 1 / 0,
    "die": lambda poisoned: poisoned and os.kill(os.getpid(), signal.SIGKILL),
    "hang": lambda poisoned: poisoned and threading.Event().wait(),
    "slow": lambda poisoned: time.sleep(0.5),
}
