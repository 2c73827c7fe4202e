"""Generated pictures with exact landmarks, for tests and benchmarks."""

from functools import lru_cache

import cv2
import numpy as np

from livemorph.model import Sample

_SIDE = 256  # of a skin, which spans -1.6 to 1.6 in the object's units
_PER_UNIT = _SIDE / 3.2


def outline(landmarks):
    """Points on a lopsided outer loop and, from eight on, an inner one. Complex."""
    inner = landmarks // 3 if landmarks >= 8 else 0
    angles = np.linspace(0, 2 * np.pi, landmarks - inner, endpoint=False)
    outer = (1 + 0.12 * np.sin(2 * angles) + 0.1 * np.cos(3 * angles + 1)) * np.exp(1j * angles)
    loop = np.exp(2j * np.pi * np.arange(inner) / max(inner, 1))
    return np.concatenate([outer, 0.1 + 0.25j + 0.45 * loop.real + 0.25j * loop.imag])


def blotches(seed, size, grain):
    """Smooth noise of unit variance, `size` being (width, height)."""
    noise = np.random.default_rng(seed).normal(size=(size[1] // grain + 2, size[0] // grain + 2))
    return cv2.resize(noise.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)


@lru_cache(maxsize=8)
def background(seed=0, size=(240, 200)):
    return np.clip(90 + 14 * blotches(1000 + seed, size, 14), 0, 255).astype(np.uint8)


@lru_cache(maxsize=64)
def _skin(subject, kind):
    def pixels(shape):
        return np.round((np.c_[shape.real, shape.imag] + 1.6) * _PER_UNIT).astype(np.int32)

    size, shape = (_SIDE, _SIDE), outline(96)
    skin = 170 + 28 * blotches(kind, size, 22) + 12 * blotches(100 + subject, size, 18)
    cv2.fillPoly(skin, [pixels(shape[64:])], 45)
    mask = cv2.fillPoly(np.zeros(size, np.float32), [pixels(shape[:64])], 1)
    return cv2.GaussianBlur(np.dstack([skin, mask]), (0, 0), 1.5)


def _deform(places, bends):
    x, y = places.real, places.imag
    opening = 1j * (y - 0.25) * np.exp(-(np.abs(places - 0.1 - 0.25j) ** 2) / 0.4)
    return bends[0] * 0.06 * (x - 1j * y) + bends[1] * 0.06 * y * y + bends[2] * 0.25 * opening


def draw(
    centre=(120, 100),
    radius=40.0,
    angle=0.0,
    bends=(0, 0, 0),
    light=0.0,
    subject=0,
    landmarks=24,
    onto=None,
    kind=0,
    noise=0.0,
    seed=0,
):
    """A Sample of a blotchy, bendable object. `bends` and `light` run from about -1 to 1."""
    image = (background() if onto is None else onto).copy()
    turn, middle = radius * np.exp(1j * angle), complex(*centre)
    low = np.clip(np.subtract(centre, 1.6 * radius), 0, None).astype(int)
    high = np.clip(np.add(centre, 1.6 * radius), 0, None).astype(int)
    region = image[low[1] : high[1], low[0] : high[0]]
    if region.size:
        rows, columns = np.indices(region.shape)
        seen = places = ((columns + low[0] + 1j * (rows + low[1]) - middle) / turn).astype("c8")
        for _ in range(6):
            places = (seen - _deform(places, bends)).astype("c8")
        x, y = (places.real + 1.6) * _PER_UNIT, (places.imag + 1.6) * _PER_UNIT
        skin, mask = cv2.split(cv2.remap(_skin(subject, kind), x, y, cv2.INTER_LINEAR))
        lit = skin * (1 + 0.3 * light * places.real)
        region[:] = np.clip(mask * lit + (1 - mask) * region, 0, 255).round()
    if noise:
        grain = np.random.default_rng(seed).normal(0, noise, image.shape)
        image = np.clip(image + grain, 0, 255).round().astype(np.uint8)
    shape = outline(landmarks)
    shape = middle + turn * (shape + _deform(shape, bends))
    return Sample(image, np.c_[shape.real, shape.imag])


def samples(count, seed=0, **fixed):
    """Varied samples; keyword arguments of `draw` hold some things still."""
    rng = np.random.default_rng(seed)
    return [
        draw(
            **{
                "centre": rng.normal((120, 100), 5),
                "radius": rng.uniform(34, 46),
                "angle": rng.normal(0, 0.06),
                "bends": rng.uniform(-1, 1, 3),
                "light": rng.uniform(-1, 1),
                "subject": int(rng.integers(8)),
                "onto": background(int(rng.integers(6))),
                **fixed,
            }
        )
        for _ in range(count)
    ]


def clip(frames, **fixed):
    """Consecutive frames of one subject that moves, turns and bends."""
    for frame in range(frames):
        time = frame / 25
        yield draw(
            **{
                "centre": (120 + 30 * np.sin(1.1 * time), 100 + 20 * np.sin(1.7 * time)),
                "radius": 40 + 5 * np.sin(0.8 * time),
                "angle": 0.15 * np.sin(1.3 * time),
                "bends": np.sin(np.array([1.9, 1.2, 2.7]) * time),
                "noise": 2.0,
                "seed": frame,
                **fixed,
            }
        )


def box_of(points):
    return (*np.nanmin(points, axis=0), *np.nanmax(points, axis=0))


def error(points, truth):
    """The mean distance in pixels."""
    return np.linalg.norm(points - truth, axis=1).mean()


def hand(rng, onto=None):
    """A Sample of a spread hand with 21 joints: far from convex, and its fingers look alike."""
    image = (background(int(rng.integers(6)), (320, 300)) if onto is None else onto).copy()
    turn = rng.uniform(75, 95) * np.exp(1j * rng.normal(0, 0.1))
    wrist, spread, tone = (
        complex(*rng.normal((160, 250), 5)),
        rng.uniform(0.6, 1.3),
        rng.uniform(150, 220),
    )
    roots = np.array([-0.3 - 0.25j, -0.33 - 0.95j, -0.1 - 1.02j, 0.13 - 0.97j, 0.34 - 0.85j])
    joints = [0j]
    for root, lean, length in zip(
        roots, (-0.8, -0.2, 0, 0.2, 0.5), (0.8, 0.9, 1, 0.9, 0.7), strict=True
    ):
        pointing = -1j * np.exp(1j * (spread * lean + rng.normal(0, 0.05)))
        joints += list(
            root + pointing * length * rng.uniform(0.9, 1.05) * np.array([0, 0.42, 0.73, 1])
        )
    shape = wrist + turn * np.array(joints)

    def fine(places):
        return np.round(np.c_[places.real, places.imag] * 16).astype(np.int32)

    palm = wrist + turn * np.array([0.3 + 0.6j, -0.3 + 0.6j, *roots, 0.36 - 0.2j])
    cv2.fillPoly(image, [fine(palm)], tone, cv2.LINE_AA, 4)
    for finger in shape[1:].reshape(5, 4):
        for share, shade in ((0.21, 0.75), (0.15, 1)):
            cv2.polylines(
                image, [fine(finger)], False, tone * shade, round(share * abs(turn)), cv2.LINE_AA, 4
            )
    return Sample(cv2.GaussianBlur(image, (0, 0), 1), np.c_[shape.real, shape.imag])
