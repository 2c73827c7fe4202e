"""How many frames a second does a daemon learn, and how soon does a tracker use them?

    python -m benchmarks.throughput [--only WORD]

Each case gets a new daemon, with its journal and screening on. Producers, subscribers and the
daemon share the machine. Frames are generated, BGR and all different, with an object 5/16 of
their width; a case whose frames would pass 400 MB repeats them. With LIVEMORPH_DATA, a real clip
is repeated too. The rate runs from the first `send` until no frame is pending, and counts only
learnt frames. The delay runs from the `send` of a batch's last frame until every subscriber has
the new model and a tracker has fitted a frame with it. State goes under $TMPDIR: make that a disk.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks import floors
from benchmarks.measuring import Tables
from benchmarks.traffic import Followers, frames, views
from livemorph.clients import Control, Producer, Subscriber, local_daemon
from livemorph.daemon.config import Handling
from livemorph.fitting import Tracker, warm_up
from livemorph.formats import read_samples

MEMORY = 400e6
WARM_FRAMES = 64
ROUNDS = 20


@dataclass(frozen=True)
class Case:
    name: str
    size: tuple[int, int] = (640, 480)
    landmarks: int = 68
    producers: int = 1
    subscribers: int = 1
    batch: int = 16
    count: int = 2000
    clip: Path | None = None


CASES = [
    Case("headline: 640x480, 68 landmarks", count=3500),
    *(Case(f"{n} producers", producers=n) for n in (8, 32)),
    *(Case(f"{n} subscribers", subscribers=n) for n in (8, 32)),
    *(Case(f"{w}x{h}", (w, h)) for w, h in ((400, 300), (1920, 1080), (3840, 2160))),
    *(Case(f"{n} landmarks", landmarks=n) for n in (12, 500)),
    *(Case(f"batches of {n}", batch=n) for n in (1, 64, 256)),
]


def sources(case):
    """For each producer and then for the delay, endless (frame, points) pairs."""
    if case.clip:
        pool = [(each.image, each.points) for each in islice(read_samples(case.clip), 400)]
    else:
        squares = views(case.landmarks, case.size[0] * 5 // 16)
        wanted = case.count + WARM_FRAMES + (ROUNDS + 1) * min(case.batch, 16)
        pool = list(islice(squares, min(wanted, int(MEMORY / next(squares)[0].size))))
    starts = [n * case.count // case.producers % len(pool) for n in range(case.producers + 1)]
    turns = [cycle(pool[start:] + pool[:start]) for start in starts]
    return turns if case.clip else [frames(turn, case.size) for turn in turns]


def feed(producer, source, count):
    for image, points in islice(source, count):
        producer.send(image, points)
    producer.flush()


def rate(case, local, feeds):
    """Frames learnt a second, the share set aside, and the daemon's CPU ms for each frame."""
    control, daemon = Control(local.endpoint), psutil.Process(local.process.pid)
    with ExitStack() as stack:
        producers = [stack.enter_context(Producer(local.endpoint)) for _ in feeds]
        pool = stack.enter_context(ThreadPoolExecutor(case.producers))
        before, cpu = control.wait_until_learnt(), sum(daemon.cpu_times()[:2])
        began = time.perf_counter()
        list(pool.map(feed, producers, feeds, [case.count // case.producers] * case.producers))
        after = control.wait_until_learnt(300)
        seconds, cpu = time.perf_counter() - began, sum(daemon.cpu_times()[:2]) - cpu
    learnt, sent = (after[key] - before[key] for key in ("frames_learnt", "frames_accepted"))
    return learnt / seconds, 1 - learnt / sent, 1000 * cpu / sent


def delays(case, producer, control, models, others, source):
    tracker = Tracker(models)
    for _ in range(ROUNDS + 1):
        version = control.wait_until_learnt()["version"]
        time.sleep(0.1)  # subscribers are idle between a camera's batches
        feed(producer, source, case.batch - 1)
        image, points = next(source)
        tracker.reset(points)
        began = time.perf_counter()
        producer.send(image, points)
        models.wait(60, newer_than=version)
        assert tracker.update(image).version > version
        if others:
            others.reach(version + 1)
        yield 1000 * (time.perf_counter() - began)


def measure(case):
    *feeds, spare = sources(case)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        seconds = max(Handling().batch_seconds, case.batch / 400)  # time to fill a large batch
        settings = f"batch_frames = {case.batch}\nbatch_seconds = {seconds}"
        (folder / "settings.toml").write_text(f"[defaults]\n{settings}")
        local = stack.enter_context(local_daemon(folder / "state", config=folder / "settings.toml"))
        control = Control(local.endpoint)
        producer = stack.enter_context(Producer(local.endpoint))
        models = stack.enter_context(Subscriber(local.endpoint))
        feed(producer, spare, WARM_FRAMES)
        others = case.subscribers > 1 and Followers(stack, local.endpoint, case.subscribers - 1)
        _, *times = delays(case, producer, control, models, others, spare)
        learnt, set_aside, cpu = rate(case, local, feeds)
        megabytes = len(models.model.to_bytes()) / 1e6
    return [
        case.name,
        *(f"{learnt:.0f}", f"{set_aside:.1%}", f"{cpu:.2f}"),
        *(f"{np.median(times):.0f}", f"{max(times):.0f}", f"{megabytes:.1f}"),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", metavar="WORD", help="cases with this in their name")
    word, cases = parser.parse_args().only, CASES.copy()
    if data := os.environ.get("LIVEMORPH_DATA"):
        cases.append(Case("real clip, mouth.mp4", clip=Path(data, "clips/mouth.csv")))
    warm_up()
    report = Tables("throughput")
    report.table(
        "The daemon. The headline's targets are 400 frames/s learnt and a delay under 100 ms.",
        [
            *("Case", "Frames/s learnt", "Set aside", "Daemon CPU, ms a frame"),
            *("Median delay, ms", "Worst delay, ms", "Model, MB"),
        ],
        [measure(case) for case in cases if word in case.name],
    )
    report.table(
        "Floors for the headline case.",
        ["Work alone", "Frames/s", "One batch of 16, ms"],
        [[name, f"{most:.0f}", f"{ms:.1f}"] for name, most, ms in floors.of_daemon()],
    )


if __name__ == "__main__":
    main()
