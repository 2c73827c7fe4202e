"""What happens in the demo, frame by frame."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from livemorph.model import Sample

from .animals import CAT, PANDA, RACCOON, TIGER, Animal, other_cats
from .scene import Light, Puppet

FPS = 25
LABEL_EVERY = 5


class Act(NamedTuple):
    animal: Animal
    caption: str
    frames: int
    taught: int
    """Labels arrive during this many of its first frames."""
    dusk: float = 0.0
    """How far the light turns."""


ACTS = (
    Act(CAT, "Both start from the same model, built from other cats", 50, 25),
    Act(PANDA, "A panda: neither has seen one", 125, 60),
    Act(RACCOON, "A raccoon: another shape, other markings", 125, 60),
    Act(TIGER, "A tiger, while the sun goes down", 150, 100, dusk=0.8),
)
FRAMES = sum(act.frames for act in ACTS)


class Moment(NamedTuple):
    act: Act
    truth: Sample
    taught: bool
    """Whether labels are arriving these days."""
    labelled: bool
    """Whether this very frame has one."""


def base_samples() -> list[Sample]:
    rng = np.random.default_rng(0)
    return [
        puppet.draw(rng.uniform(100, 200), Light(rng.uniform(-0.9, 0.9)))
        for puppet in map(Puppet, other_cats())
        for _ in range(12)
    ]


def moments() -> Iterator[Moment]:
    start = 0
    for act in ACTS:
        puppet = Puppet(act.animal)
        for frame in range(act.frames):
            seconds = (start + frame) / FPS
            dusk = act.dusk * min(frame / act.taught, 1)
            light = Light(-0.5 + 0.25 * math.sin(seconds) + 1.8 * dusk, dusk)
            taught = frame < act.taught
            labelled = taught and frame % LABEL_EVERY == 0
            yield Moment(act, puppet.draw(seconds, light), taught, labelled)
        start += act.frames
