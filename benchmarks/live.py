"""Tracking through a real daemon: the clips at their own speed, and a thousand swaps."""

import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from livemorph.clients import Control, Producer, Subscriber, local_daemon
from livemorph.fitting import Tracker, warm_up

from . import protocol
from .measuring import Tables, ms, timed
from .protocol import FPS, LABEL_EVERY
from .tracking import Run, as_pins

SWAPS = 1000


@contextmanager
def connected(base, settings=""):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "settings.toml").write_text(settings)
        if base:
            base.save(folder / "base.lmm")
        daemon = local_daemon(
            folder / "state", base=base and folder / "base.lmm", config=folder / "settings.toml"
        )
        endpoint = stack.enter_context(daemon).endpoint
        models = stack.enter_context(Subscriber(endpoint))
        if base:
            models.wait(30)
        yield stack.enter_context(Producer(endpoint)), models, Control(endpoint)


def paced(items, rate):
    start = time.monotonic()
    for played, item in enumerate(items):
        time.sleep(max(start + played / rate - time.monotonic(), 0))
        yield item


def taught(clip, base):
    """Runs of a tracker that is given the labels as pins, one that is not, and a frozen one."""
    runs = Run(), Run(), Run()
    with connected(base) as (producer, models, _):
        trackers = Tracker(models), Tracker(models), Tracker(base)
        for tracker in trackers:
            tracker.reset(clip.labels[0])
        for number in paced(range(len(clip.frames)), FPS):
            frame, labels = clip.frames[number], clip.labels[number]
            labelled = number % LABEL_EVERY == 0
            for tracker, run in zip(trackers, runs, strict=True):
                pins = as_pins(labels) if labelled and tracker is trackers[0] else ()
                fit = tracker.update(frame, pins)
                if not labelled:
                    run.score(fit, labels)
            if labelled:
                producer.send(frame, labels)
    return runs


def alone(clip, base):
    run = Run()
    with connected(base) as (producer, models, _):
        for sample in paced(clip.first_labels(), FPS / LABEL_EVERY):
            producer.send_sample(sample)
        tracker = Tracker(models)
        tracker.reset(clip.labels[clip.last_label])
        for number in paced(range(clip.last_label + 1, len(clip.frames)), FPS):
            run.score(tracker.update(clip.frames[number]), clip.labels[number])
    return run


def swaps(clip, base):
    """Play the clip to and fro at four times its speed, with an update for each label."""
    last, seconds, lost, jumps = len(clip.frames) - 1, [], 0, {False: [], True: []}
    with connected(base, "[defaults]\nbatch_frames = 1\nscreen = false") as (producer, models, _):
        tracker = Tracker(models)
        tracker.reset(clip.labels[0])
        earlier = tracker.update(clip.frames[0]), clip.labels[0]
        for played in paced(count(1), 4 * FPS):
            number = last - abs(played % (2 * last) - last)
            fit, taken = timed(tracker.update, clip.frames[number])
            labels = clip.labels[number]
            jump = (fit.points - earlier[0].points) - (labels - earlier[1])
            jumps[fit.version != earlier[0].version].append(np.linalg.norm(jump, axis=1).mean())
            seconds.append(taken)
            lost, earlier = lost + fit.lost, (fit, labels)
            if len(jumps[True]) == SWAPS:
                break
            if played % 4 == 0:
                producer.send_sample(clip.sample(number))
    times = " / ".join(map(ms, [np.mean(seconds), np.percentile(seconds, 99), max(seconds)]))
    moves = [f"{np.mean(jumps[swapped]):.3f} / {max(jumps[swapped]):.2f}" for swapped in jumps]
    return [len(seconds), lost, times, *moves]


def main():
    cv2.setNumThreads(1)
    warm_up()
    data, tables, rows = protocol.data_folder(), Tables("live"), []
    base = protocol.base_model(data)
    for clip in (protocol.clip(data, name) for name in protocol.CLIPS):
        runs = [*taught(clip, base), alone(clip, base), alone(clip, None)]
        rows.append([clip.name, *(f"{np.mean(run.errors):.2f}" for run in runs)])
    header = ["Clip", "Taught, pins", "Taught, no pins", "Frozen", "Alone", "Alone, no base"]
    tables.table("Mean error through a daemon, %", header, rows)
    header = ["Frames", "Lost", "ms, mean / 99% / worst"]
    header += [f"Jump {when}, pixels, mean / worst" for when in ("with no swap", "at a swap")]
    tables.table(f"{SWAPS} swaps", header, [swaps(clip, base)])


if __name__ == "__main__":
    main()
