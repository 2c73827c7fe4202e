"""Tracking the clips in one process, which calls the daemon's learner itself. See also live.py.

Every tool gets each frame just after it is written to memory, as it would from a decoder.
"""

from dataclasses import dataclass, field
from itertools import chain

import cv2
import numpy as np

from livemorph.fitting import Pin, Tracker, warm_up

from . import floors, peers, protocol
from .learner import Learner
from .measuring import Tables, ms, timed
from .protocol import LABEL_EVERY


@dataclass
class Run:
    errors: list = field(default_factory=list)
    seconds: list = field(default_factory=list)
    lost: int = 0

    def score(self, fit, labels):
        self.errors.append(protocol.clip_error(fit.points, labels))
        self.lost += fit.lost


def as_pins(labels):
    return [Pin(index, point, sigma=0.5) for index, point in enumerate(labels)]


def taught(clip, base, *, learning=True, pins=True):
    run, learner = Run(), Learner(base)
    tracker = Tracker(learner)
    tracker.reset(clip.labels[0])
    for number, (frame, labels) in enumerate(zip(clip.frames, clip.labels, strict=True)):
        labelled = number % LABEL_EVERY == 0
        given = as_pins(labels) if labelled and pins else ()
        fit, seconds = timed(tracker.update, frame.copy(), given)
        run.seconds.append(seconds)
        if not labelled:
            run.score(fit, labels)
        elif learning:
            learner.teach([clip.sample(number)])
    return run


def half_taught(clip, base):
    learner = Learner(base)
    learner.teach(clip.first_labels())
    return learner.fitter


def alone(clip, base, stride=1, change=lambda frame, number: frame.copy()):
    run, tracker = Run(), Tracker(half_taught(clip, base))
    tracker.reset(clip.labels[clip.last_label])
    for number in range(clip.last_label + 1, len(clip.frames), stride):
        fit, seconds = timed(tracker.update, change(clip.frames[number], number))
        run.seconds.append(seconds)
        run.score(fit, clip.labels[number])
    return run


def with_flow(clip, *, left_alone=False):
    """Optical flow from the last label. Its time leaves out the conversion to grey."""
    run = Run()
    first = clip.last_label if left_alone else 0
    for number in range(first, len(clip.frames)):
        if number == first or (number % LABEL_EVERY == 0 and not left_alone):
            points = clip.labels[number].astype(np.float32)
            continue
        pair = list(map(protocol.grey, clip.frames[number - 1 : number + 1]))
        (points, _, _), seconds = timed(cv2.calcOpticalFlowPyrLK, *pair, points, None)
        run.seconds.append(seconds)
        run.errors.append(protocol.clip_error(points, clip.labels[number]))
    return run


def flicker(frame, number):
    return cv2.convertScaleAbs(frame, alpha=(1, 0.3, 1.8)[number // 40 % 3])


WAYS = {
    "Taught, labels as pins": taught,
    "Taught, no pins": lambda clip, base: taught(clip, base, pins=False),
    "Frozen base, no pins": lambda clip, base: taught(clip, base, learning=False, pins=False),
    "Optical flow from the last label": lambda clip, _: with_flow(clip),
    "Alone": alone,
    "Alone, no base": lambda clip, _: alone(clip, None),
    "Alone, every third frame": lambda clip, base: alone(clip, base, stride=3),
    "Alone, exposure jumps": lambda clip, base: alone(clip, base, change=flicker),
    "Optical flow alone": lambda clip, _: with_flow(clip, left_alone=True),
}


def peer_seconds(data, clip):
    train_images, train_points = protocol.stacked(protocol.base_samples(data)[::2])
    frames, starts = protocol.stacked([clip.sample(number) for number in range(100)])
    training = {"train_images": train_images, "train_points": train_points}
    return {
        "MediaPipe Face Mesh": peers.run("mediapipe", "track", frames=clip.frames[:300]),
        "menpofit at its fastest": peers.run(
            "menpofit", "track", **training, frames=frames, starts=starts
        ),
    }


def main():
    cv2.setNumThreads(1)
    warm_up()
    data, tables = protocol.data_folder(), Tables("tracking")
    clips, base = [protocol.clip(data, name) for name in protocol.CLIPS], protocol.base_model(data)
    runs = {name: [way(clip, base) for clip in clips] for name, way in WAYS.items()}
    rows = [
        [name, *(f"{np.mean(run.errors):.2f}" for run in pair), sum(run.lost for run in pair)]
        for name, pair in runs.items()
    ]
    tables.table("Mean error, %", ["", *protocol.CLIPS, "Frames lost"], rows)
    seconds = {name: list(chain(*(run.seconds for run in pair))) for name, pair in runs.items()}
    seconds |= {name: result["seconds"] for name, result in peer_seconds(data, clips[0]).items()}
    seconds["Floor: the products of two fine steps"] = [floors.of_search(base, (0, 0, 2))]
    ours = np.mean(seconds["Alone"])
    rows = [[name, ms(np.mean(s)), f"{np.mean(s) / ours:.2f}"] for name, s in seconds.items()]
    tables.table("Mean time per frame", ["", "ms", "Times alone's"], rows)


if __name__ == "__main__":
    main()
