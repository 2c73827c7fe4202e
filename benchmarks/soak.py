"""Does the daemon stay flat under long, mixed load?

    python -m benchmarks.soak [--minutes 30] [--rate 10]

Eight producers send generated 640x480 frames with 68 landmarks, all different. Of sixteen
subscribers, one is stopped throughout and one is slow: it runs for a twentieth of the time.
The second quarter of the run is compared with the last, since history takes minutes to fill.
"""

import argparse
import json
import os
import signal
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import psutil

from benchmarks.measuring import RESULTS, Tables
from benchmarks.traffic import Followers, frames, views
from livemorph.clients import Control, Producer, local_daemon

PRODUCERS = 8
SUBSCRIBERS = 16
MEMORY_LIMIT_MB = 500
# The most that the last quarter's median may be, as a multiple of the second quarter's.
FLAT = {"memory_mb": 1.1, "disk_mb": 1.2, "descriptors": 1.05, "update_ms": 1.25}


def produce(endpoint, camera, rate, finished):
    with Producer(endpoint, name=f"camera-{camera}") as producer:
        due = time.monotonic()
        for image, points in frames(views(seed=camera)):
            due = max(due + 1 / rate, time.monotonic())
            if finished.wait(due - time.monotonic()):
                break
            producer.send(image, points)
    return producer.accepted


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
        groups = [Followers(stack, local.endpoint, n) for n in (1, 1, SUBSCRIBERS - 2)]
        stopped, slow = groups[0].pid, groups[1].pid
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
        current = sum(group.reach(status["version"]).count(status["version"]) for group in groups)
    totals = {key: value for key, value in status.items() if key.startswith(("frames_", "version"))}
    return series, totals | {"frames_acknowledged": acknowledged, "subscribers_current": current}


def judge(series, totals):
    """Rows of what is checked, what was measured, the limit, and whether it passes."""
    peak, quarter = max(row["memory_mb"] for row in series), len(series) // 4
    yield "peak memory_mb", f"{peak:.0f}", MEMORY_LIMIT_MB, peak < MEMORY_LIMIT_MB
    for key, most in FLAT.items():
        early, late = (
            statistics.median([row[key] for row in rows if row[key] is not None] or [np.nan])
            for rows in (series[quarter : 2 * quarter], series[-quarter:])
        )
        yield key, f"{early:.1f}, then {late:.1f}", f"x{most}", late <= early * most
    acknowledged, accepted, learnt, set_aside = (
        totals[f"frames_{key}"] for key in ("acknowledged", "accepted", "learnt", "set_aside")
    )
    yield (
        "frames acknowledged = accepted = learnt + set aside",
        f"{acknowledged} = {accepted} = {learnt} + {set_aside}",
        "equal",
        acknowledged == accepted == learnt + set_aside,
    )
    current = totals["subscribers_current"]
    yield "subscribers with the last version", current, SUBSCRIBERS, current == SUBSCRIBERS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=10, help="frames/s from each producer")
    arguments = parser.parse_args()
    if arguments.minutes < 0.2:
        parser.error("--minutes must be at least 0.2")
    series, totals = soak(arguments.minutes, arguments.rate)
    findings = list(judge(series, totals))
    Tables("soak").table(
        f"{arguments.minutes:g} minutes at {PRODUCERS * arguments.rate:g} frames/s.",
        ["Check", "Measured", "Limit", "Result"],
        [[*row, "ok" if passes else "FAIL"] for *row, passes in findings],
    )
    (RESULTS / "soak.json").write_text(json.dumps({"totals": totals, "series": series}, indent=1))
    return 0 if all(passes for *_, passes in findings) else 1


if __name__ == "__main__":
    sys.exit(main())
