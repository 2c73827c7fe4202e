"""Generated camera traffic, and subscribers in other processes, for the daemon's benchmarks."""

import multiprocessing
from contextlib import ExitStack

import cv2
import numpy as np

from livemorph.clients import Subscriber
from tests import scenes

_POSES = 96
_TILE, _TILE_OBJECT = 320, 200


def views(landmarks=68, width=200, seed=0):
    """Endless (grey square, points) pairs, no two alike, of an object `width` pixels wide."""
    middle = np.full(2, _TILE / 2)
    ground = scenes.background(seed, (_TILE, _TILE))
    radius = _TILE_OBJECT / np.ptp(scenes.outline(landmarks).real)
    poses = scenes.samples(
        _POSES, seed, centre=middle, radius=radius, landmarks=landmarks, onto=ground
    )
    return _seen(poses, width / _TILE_OBJECT, np.random.default_rng(seed))


def _seen(poses, scale, random):
    side = round(_TILE * scale)
    while True:
        pose = poses[random.integers(len(poses))]
        linear = scale * (np.eye(2) + random.normal(0, 0.03, (2, 2)))
        shift = side / 2 - linear.sum(axis=1) * _TILE / 2 + random.normal(0, 3 * scale, 2)
        square = cv2.warpAffine(
            pose.image, np.c_[linear, shift], (side, side), borderMode=cv2.BORDER_REPLICATE
        )
        yield square, pose.points @ linear.T + shift


def frames(squares, size=(640, 480)):
    """Each square in the middle of a BGR frame, whose memory is reused as a camera's is."""
    frame = cv2.cvtColor(scenes.background(0, size), cv2.COLOR_GRAY2BGR)
    for square, points in squares:
        left, top = (np.array(size) - len(square)) // 2
        place = frame[top : top + len(square), left : left + len(square)]
        cv2.cvtColor(square, cv2.COLOR_GRAY2BGR, place)
        yield frame, points + np.array([left, top])


class Followers:
    """Subscribers in a process of their own, each of which already has a model."""

    def __init__(self, stack, endpoint, count):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_follow, args=(endpoint, count, theirs))
        process.start()
        theirs.close()
        stack.callback(process.join)
        stack.callback(process.kill)
        self.pid = process.pid
        self.reach(1)

    def reach(self, version):
        """Wait until all have this version or a later one, and return the versions they have."""
        self._pipe.send(version)
        return self._pipe.recv()


def _follow(endpoint, count, pipe):
    with ExitStack() as stack:
        subscribers = [stack.enter_context(Subscriber(endpoint)) for _ in range(count)]
        while version := pipe.recv():
            pipe.send([each.wait(300, newer_than=version - 1).version for each in subscribers])
