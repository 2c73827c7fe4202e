"""Does `track --teach` help under slowly changing light, and does it drift?

    python -m benchmarks.teaching [--frames 10000]

Labels are learnt in even light and then stop. Two trackers go on from that model with no help:
one frozen, one whose chosen fits go to the daemon's learner, which is called directly.
The changing light on the real clips is generated. Nothing is timed.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from livemorph.cli.demo.animals import RACCOON, TIGER
from livemorph.cli.demo.scene import EYE_CORNERS, Light, Puppet
from livemorph.cli.demo.story import base_samples
from livemorph.fitting import Teacher, Tracker
from livemorph.model import Model, Sample, build
from tests.learning.pupil import tally

from . import protocol
from .learner import Learner
from .measuring import Tables
from .protocol import FPS, LABEL_EVERY

CHANGE = 1000  # frames over which the light changes
CYCLE = 2 * CHANGE  # also the frames at each end of a long run that are compared


@dataclass(frozen=True)
class Footage:
    name: str
    light: str
    base: Model
    labelled: int
    """Labels stop at this frame."""
    corners: tuple[int, int]
    frame: Callable[[int, float], Sample]
    """From a frame's number and how far the light has changed, from 0 to 1."""


def generated() -> Iterator[Footage]:
    base = build(base_samples())
    for animal in (RACCOON, TIGER):

        def frame(index: int, change: float, puppet: Puppet = Puppet(animal)) -> Sample:  # noqa: B008
            return puppet.draw(index / FPS, Light(-0.5 + 1.9 * change, change))

        yield Footage(f"generated {animal.name}", "dusk", base, 400, EYE_CORNERS, frame)


def real(name: str, depths: list[float]) -> Iterator[Footage]:
    data = protocol.data_folder()
    clip = protocol.clip(data, name)
    images, last = list(map(protocol.grey, clip.frames)), len(clip.frames) - 1
    for depth in depths:

        def frame(index: int, change: float, depth: float = depth) -> Sample:
            shown = last - abs(index % (2 * last) - last)  # forwards, backwards, and again
            return Sample(behind_blinds(images[shown], change, depth), clip.labels[shown])

        light = f"shadows to {depth:.0%}"
        yield Footage(name, light, protocol.base_model(data), clip.last_label, (36, 45), frame)


def behind_blinds(image: np.ndarray, change: float, depth: float) -> np.ndarray:
    """Soft slanting shadows that deepen, and slide by one band."""
    if not change:
        return image
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    phase = (2 * np.pi * ((0.8 * columns + 0.6 * rows) / 50 + change)).astype(np.float32)
    return (image * (1 - depth / 2 * change * (1 + np.sin(phase)))).round().astype(np.uint8)


def even(frame: int) -> float:
    return 0.0


def changing(frame: int) -> float:
    return min(frame / CHANGE, 1.0)


def cycling(frame: int) -> float:
    return 0.5 - 0.5 * math.cos(2 * math.pi * frame / CYCLE)


def run(
    footage: Footage, light: Callable[[int], float], frames: int, origin: str
) -> tuple[np.ndarray, int]:
    """(frames, tracker, [error, lost]) for the frozen and the teaching one; lessons learnt."""
    learner, start = Learner(footage.base if "base" in origin else None), footage.labelled
    labelled = range(0, start + 1, LABEL_EVERY) if "labels" in origin else ()
    learner.teach((footage.frame(index, 0.0) for index in labelled), "labels")
    trackers, teacher = (Tracker(learner.fitter), Tracker(learner)), Teacher()
    for tracker in trackers:
        tracker.reset(footage.frame(start, 0.0).points)
    scores = np.empty((frames, 2, 2))
    for step in range(frames):
        truth = footage.frame(start + step, light(step))
        unit = math.dist(*truth.points[list(footage.corners)]) / 100
        for column, tracker in enumerate(trackers):
            fit = tracker.update(truth.image)
            error = np.linalg.norm(fit.points - truth.points, axis=1).mean() / unit
            scores[step, column] = error, fit.lost
        if lesson := teacher.choose(truth.image, fit):
            learner.send(lesson, "tracker", after=0)
        learner.wait(1 / FPS)
    learner.drain()
    return scores, tally(learner.verdicts[len(labelled) :])["learnt"]


def describe(scores: np.ndarray) -> list[str]:
    """Frozen, then teaching: mean error with lost frames counted, and how many were lost."""
    return [
        f"{errors.mean():.2f}" + (f" ({lost.sum():.0f} lost)" if lost.any() else "")
        for errors, lost in scores.transpose(1, 2, 0)
    ]


def help_rows(everything: list[Footage]) -> Iterator[list[object]]:
    for footage in everything:
        for origin in ("base and labels", "labels"):
            scores, lessons = run(footage, changing, CHANGE + CHANGE // 2, origin)
            yield [footage.name, footage.light, origin, *describe(scores), lessons]


def drift_rows(everything: list[Footage], frames: int) -> Iterator[list[object]]:
    cases = (even, "base and labels"), (even, "base"), (cycling, "base and labels")
    for footage in everything:
        for light, origin in cases:
            scores, lessons = run(footage, light, frames, origin)
            name = "even" if light is even else f"{footage.light} and back"
            ends = *describe(scores[:CYCLE]), *describe(scores[-CYCLE:])
            yield [footage.name, name, origin, *ends, lessons]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=10_000, help="the length of a drift run")
    frames = parser.parse_args().frames
    clips = [footage for name in protocol.CLIPS for footage in real(name, [0.6, 0.85])]
    tables, columns = Tables("teaching"), ["Footage", "Light", "Model from"]
    tables.table(
        "Mean error as the light changes, in % of the outer eye-corner distance.",
        [*columns, "Frozen", "Teaching", "Lessons"],
        help_rows([*clips, *generated()]),
    )
    tables.table(
        f"The same in the first and the last {CYCLE} of {frames} frames.",
        [*columns, "First: frozen", "teaching", "Last: frozen", "teaching", "Lessons"],
        drift_rows(clips[::2], frames),
    )


if __name__ == "__main__":
    main()
