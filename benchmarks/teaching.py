"""Does `track --teach` help under slowly changing light, and does it drift?

    python benchmarks/teaching.py [--frames 10000]

Labels are learnt in even light and then stop. Two trackers go on from that model with no help:
one frozen, one whose chosen fits go to the daemon's learner, which is called directly.
The real clips need LIVEMORPH_DATA; their changing light is generated.
"""

import argparse
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from livemorph.cli.demo.animals import RACCOON, TIGER
from livemorph.cli.demo.scene import EYE_CORNERS, Light, Puppet
from livemorph.cli.demo.story import base_samples
from livemorph.daemon.learning import Arrival, Knowledge, Policy, learn
from livemorph.fitting import Fitter, Tracker
from livemorph.fitting.teaching import Teacher
from livemorph.formats import read_samples
from livemorph.model import Model, Sample, build, crop

FPS = 25
LABEL_EVERY = 10
LAG = 8  # frames from a lesson to its model: the daemon's batch age and an update
CHANGE = 1000  # frames over which the light changes
WINDOW = 2000  # frames at each end of a long run that are compared


@dataclass(frozen=True)
class Footage:
    name: str
    base: Model
    labelled: int
    """Labels stop at this frame."""
    corners: tuple[int, int]
    frame: Callable[[int, float], Sample]
    """From a frame's number and how far the light has changed, from 0 to 1."""


class Learner:
    """The daemon's learning with its default policy, without sockets or waiting."""

    def __init__(self, base: Model | None) -> None:
        self.policy = Policy()
        self.knowledge = Knowledge().with_base(base) if base else Knowledge()
        self.waiting: list[Arrival] = []
        self.learnt = 0

    def offer(self, sample: Sample, producer: str, frame: int) -> None:
        self.waiting.append(Arrival(crop(sample, self.policy.settings), producer, frame / FPS))

    def tick(self, frame: int) -> None:
        if self.waiting and frame >= self.waiting[0].time * FPS + LAG:
            outcome = learn(self.knowledge, self.waiting, self.policy, frame / FPS)
            kinds = [verdict.kind for verdict in outcome.verdicts]
            self.waiting = [a for a, k in zip(self.waiting, kinds, strict=True) if k == "wait"]
            self.knowledge = outcome.knowledge
            if "learnt" in kinds:
                self.learnt += kinds.count("learnt")
                self.fitter = Fitter(self.knowledge.published(self.policy))


def generated() -> Iterator[Footage]:
    base = build(base_samples())
    for animal in (RACCOON, TIGER):

        def frame(index: int, change: float, puppet: Puppet = Puppet(animal)) -> Sample:  # noqa: B008
            return puppet.draw(index / FPS, Light(-0.5 + 1.9 * change, change))

        yield Footage(f"generated {animal.name}", base, 400, EYE_CORNERS, frame)


def real(clips: Path) -> Iterator[Footage]:
    base = build(read_samples(clips / "base.csv"))
    for name in ("mouth", "occlusion"):
        clip = [
            Sample(cv2.cvtColor(sample.image, cv2.COLOR_BGR2GRAY), sample.points)
            for sample in read_samples(clips / f"{name}.csv")
        ]

        def frame(index: int, change: float, clip: list[Sample] = clip) -> Sample:
            last = len(clip) - 1
            sample = clip[last - abs(index % (2 * last) - last)]  # forwards, backwards, and again
            return Sample(behind_blinds(sample.image, change), sample.points)

        yield Footage(name, base, len(clip) // 2, (36, 45), frame)


def behind_blinds(image: np.ndarray, change: float) -> np.ndarray:
    """Soft slanting shadows that deepen to 60% and slide by one band."""
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    phase = (2 * np.pi * ((0.8 * columns + 0.6 * rows) / 50 + change)).astype(np.float32)
    return (image * (1 - 0.3 * change * (1 + np.sin(phase)))).round().astype(np.uint8)


LIGHTS: dict[str, Callable[[int], float]] = {
    "even": lambda frame: 0.0,
    "changing": lambda frame: min(frame / CHANGE, 1.0),
    "cycling": lambda frame: 0.5 - 0.5 * math.cos(math.pi * frame / CHANGE),
}


def run(footage: Footage, light: str, frames: int, with_base: bool) -> tuple[np.ndarray, int]:
    """(frames, tracker, [error, lost]) for the frozen and the teaching one; lessons learnt."""
    learner = Learner(footage.base if with_base else None)
    for index in range(0, footage.labelled + 1, LABEL_EVERY):
        label = footage.frame(index, 0.0)
        learner.offer(label, "labels", index)
        learner.tick(index + LAG)
    learner.learnt, start = 0, index
    trackers, teacher = (Tracker(learner.fitter), Tracker(learner)), Teacher()
    for tracker in trackers:
        tracker.reset(label.points)
    scores = np.empty((frames, 2, 2))
    for step in range(frames):
        truth = footage.frame(start + step, LIGHTS[light](step))
        unit = math.dist(*truth.points[list(footage.corners)]) / 100
        for column, tracker in enumerate(trackers):
            fit = tracker.update(truth.image)
            error = np.linalg.norm(fit.points - truth.points, axis=1).mean() / unit
            scores[step, column] = error, fit.lost
        if lesson := teacher.choose(truth.image, fit):
            learner.offer(lesson, "tracker", start + step)
        learner.tick(start + step)
    return scores, learner.learnt


def describe(scores: np.ndarray) -> str:
    """Frozen, then teaching: mean error with lost frames counted, and how many were lost."""
    cells = [
        f"{errors.mean():.2f}" + (f" ({lost.sum():.0f} lost)" if lost.any() else "")
        for errors, lost in scores.transpose(1, 2, 0)
    ]
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=10_000, help="the length of a drift run")
    parser.add_argument("--only", default="", help="only footage whose name holds this")
    options = parser.parse_args()
    data = os.environ.get("LIVEMORPH_DATA")
    everything = [*generated(), *(real(Path(data, "clips")) if data else ())]
    cases = [(f, base) for f in everything if options.only in f.name for base in (True, False)]
    window = min(WINDOW, options.frames // 2)

    print("Mean error in % of the outer eye-corner distance.\n")
    print("| Changing light | Base | Frozen | Teaching | Lessons |\n|---|---|---|---|---|")
    for footage, base in cases:
        scores, lessons = run(footage, "changing", window, base)
        print(f"| {footage.name} | {base} | {describe(scores)} | {lessons} |", flush=True)

    print(f"\nThe first and the last {window} of {options.frames} frames.\n")
    print("| Drift | Base | Light | First: frozen | teaching | Last: frozen | teaching | Lessons |")
    print("|---" * 8 + "|")
    for footage, base in cases:
        for light in ("even", "cycling"):
            scores, lessons = run(footage, light, options.frames, base)
            ends = f"{describe(scores[:window])} | {describe(scores[-window:])}"
            print(f"| {footage.name} | {base} | {light} | {ends} | {lessons} |", flush=True)


if __name__ == "__main__":
    main()
