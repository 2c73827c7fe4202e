"""Does the daemon stay flat under long, mixed load?

    python benchmarks/soak.py [--minutes 30] [--output soak.json]

Eight producers send generated 640x480 frames with 68 landmarks, all different. Of sixteen
subscribers, one is stopped throughout and one is slow: it runs for a twentieth of the time.
The second quarter of the run is compared with the last, since history takes minutes to fill.
"""

import argparse
import json
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import psutil

from livemorph.clients import Control, Producer, Subscriber, local_daemon

PRODUCERS = 8
SUBSCRIBERS = 16
MEMORY_LIMIT_MB = 500
# The most that the last quarter's median may be, as a multiple of the second quarter's.
FLAT = {"memory_mb": 1.1, "disk_mb": 1.2, "descriptors": 1.05, "update_ms": 1.25}


def frames(camera):
    """A textured object 200 pixels wide that sways and stretches under drifting light."""
    layout, random = np.random.default_rng(0), np.random.default_rng(camera + 1)
    texture = cv2.GaussianBlur(layout.random((480, 640, 3), np.float32), (0, 0), 6)
    texture = cv2.normalize(texture, None, 30, 225, cv2.NORM_MINMAX, cv2.CV_8U)
    turns = np.arange(68)
    spiral = 100 * np.sqrt((turns + 1) / 68) * np.exp(2.4j * turns)
    centre = np.array([320, 240])
    points = centre + np.c_[spiral.real, spiral.imag]
    while True:
        linear = np.eye(2) + random.normal(0, 0.05, (2, 2))
        shift = centre - linear @ centre + random.normal(0, 15, 2)
        image = cv2.warpAffine(texture, np.c_[linear, shift], (640, 480))
        image = cv2.convertScaleAbs(image, alpha=1 + 0.2 * np.sin(time.monotonic() / 60 + camera))
        yield image, points @ linear.T + shift + random.normal(0, 0.3, points.shape)


def produce(endpoint, camera, rate, finished):
    with Producer(endpoint, name=f"camera-{camera}") as producer:
        due = time.monotonic()
        for image, points in frames(camera):
            due = max(due + 1 / rate, time.monotonic())
            if finished.wait(due - time.monotonic()):
                break
            producer.send(image, points)
    return producer.accepted


def follow(endpoint, count, pipe):
    """Subscribe; when told the final version, answer whether every subscriber reaches it."""
    with ExitStack() as stack:
        subscribers = [stack.enter_context(Subscriber(endpoint)) for _ in range(count)]
        for subscriber in subscribers:
            subscriber.wait(300)
        pipe.send("following")
        final = pipe.recv()
        pipe.send(sum(each.wait(60, newer_than=final - 1).version == final for each in subscribers))


def start_followers(stack, endpoint, count):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=follow, args=(endpoint, count, theirs))
    process.start()
    theirs.close()
    stack.callback(process.join)
    stack.callback(process.kill)
    ours.recv()
    return process.pid, ours


def measure(daemon, control, since):
    status = control.status()
    model = status["models"]["default"]
    times = [batch["update_ms"] for batch in model["batches"] if batch["time"] >= since]
    return {
        "memory_mb": daemon.memory_info().rss / 1e6,
        "disk_mb": status["state_bytes"] / 1e6,
        "descriptors": daemon.num_fds(),
        "update_ms": statistics.median(times) if times else None,
        "pending": model["frames_pending"],
        "learnt": model["frames_learnt"],
    }


def soak(minutes, rate):
    with ExitStack() as stack:
        local = stack.enter_context(
            local_daemon(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        daemon, control = psutil.Process(local.process.pid), Control(local.endpoint, timeout=60)
        pool, finished = stack.enter_context(ThreadPoolExecutor(PRODUCERS)), threading.Event()
        stack.callback(finished.set)
        sending = [
            pool.submit(produce, local.endpoint, n, rate, finished) for n in range(PRODUCERS)
        ]
        groups = [start_followers(stack, local.endpoint, n) for n in (1, 1, SUBSCRIBERS - 2)]
        (stopped, _), (slow, _), _ = groups
        os.kill(stopped, signal.SIGSTOP)

        series, began = [], time.monotonic()
        while (elapsed := time.monotonic() - began) < minutes * 60:
            since = time.time()
            os.kill(slow, signal.SIGSTOP)
            time.sleep(1.9)
            os.kill(slow, signal.SIGCONT)
            time.sleep(0.1)
            series.append({"seconds": round(elapsed, 1), **measure(daemon, control, since)})
            if len(series) % 30 == 1:
                print(json.dumps(series[-1]), file=sys.stderr, flush=True)

        finished.set()
        acknowledged = sum(future.result() for future in sending)
        status = control.wait_until_learnt(300)
        os.kill(stopped, signal.SIGCONT)
        for _, pipe in groups:
            pipe.send(status["version"])
        current = sum(pipe.recv() for _, pipe in groups)
    totals = {key: value for key, value in status.items() if key.startswith(("frames_", "version"))}
    return series, totals | {"acknowledged": acknowledged, "subscribers_current": current}


def judge(series, totals):
    """Pairs of a finding and whether it passes."""
    peak, quarter = max(row["memory_mb"] for row in series), len(series) // 4
    yield f"peak memory {peak:.0f} MB, limit {MEMORY_LIMIT_MB}", peak < MEMORY_LIMIT_MB
    for key, most in FLAT.items():
        early, late = (
            statistics.median([row[key] for row in rows if row[key] is not None] or [np.nan])
            for rows in (series[quarter : 2 * quarter], series[-quarter:])
        )
        yield f"{key} {early:.1f} then {late:.1f}, limit x{most}", late <= early * most
    settled = totals["frames_learnt"] + totals["frames_set_aside"]
    yield f"{totals}", totals["acknowledged"] == totals["frames_accepted"] == settled
    current = totals["subscribers_current"]
    yield f"{current} subscribers hold the last version", current == SUBSCRIBERS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=10, help="frames/s from each producer")
    parser.add_argument("--output", type=Path, help="write every measurement here, as JSON")
    arguments = parser.parse_args()
    if arguments.minutes < 0.2:
        parser.error("--minutes must be at least 0.2")
    series, totals = soak(arguments.minutes, arguments.rate)
    if arguments.output:
        arguments.output.write_text(json.dumps({"totals": totals, "series": series}, indent=1))
    findings = list(judge(series, totals))
    for finding, passes in findings:
        print("ok  " if passes else "FAIL", finding)
    return 0 if all(passes for _, passes in findings) else 1


if __name__ == "__main__":
    sys.exit(main())
