"""Does the tracker know when it is lost, and how soon and how cheaply is it back?

The clips' faces are pasted into, and taken out of, scenes made of other real pictures.
"""

from itertools import islice

import cv2
import numpy as np

from livemorph.fitting import Fitter, Tracker, warm_up
from livemorph.formats import read_samples

from . import protocol
from .measuring import Tables, ms, timed
from .tracking import half_taught

PRESENT, ABSENT = 15, 10  # frames of each visit, and between visits
SIZES = {"640x480": (640, 480), "1080p": (1920, 1080)}


def clutter(data, size, seed):
    """A mosaic of wings and of the corners of rooms and portraits, with no face in it."""
    rng = np.random.default_rng(seed)
    pieces = [sample.image for sample in islice(read_samples(data / "flywings"), 4)]
    pieces += [sample.image[300:, :200] for sample in protocol.base_samples(data)[::40]]
    pieces += [protocol.clip(data, name).frames[0][:, :110] for name in protocol.CLIPS]
    tiles = [cv2.resize(protocol.grey(piece), (160, 120)) for piece in pieces]
    choices = rng.integers(len(tiles), size=(size[1] // 120, size[0] // 160))
    mosaic = np.block([[np.flip(tiles[n], rng.integers(2)) for n in row] for row in choices])
    return cv2.cvtColor(mosaic, cv2.COLOR_GRAY2BGR)


def visits(clip, scene):
    """Lists of (frame, labels), with the face somewhere else and of another size in each."""
    rng = np.random.default_rng(0)
    for first in range(clip.last_label + 1, len(clip.frames) - PRESENT, PRESENT):
        scale = rng.uniform(0.7, 1.5)
        size = np.round(scale * np.array(clip.frames[0].shape[1::-1])).astype(int)
        left, top = corner = rng.integers(scene.shape[1::-1] - size + 1)
        visit = []
        for number in range(first, first + PRESENT):
            frame = scene.copy()
            frame[top : top + size[1], left : left + size[0]] = cv2.resize(
                clip.frames[number], size
            )
            visit.append((frame, (clip.labels[number] + 0.5) * scale - 0.5 + corner))
        yield visit


def come_and_go(fitter, clip, scene):
    tracker, delays, missed, alarms, seconds = Tracker(fitter), [], [], [], []
    for visit in visits(clip, scene):
        fits = [(tracker.update(frame), labels) for frame, labels in visit]
        held = [not fit.lost and protocol.clip_error(fit.points, own) < 10 for fit, own in fits]
        delay = held.index(True) if any(held) else PRESENT
        delays.append(delay + 1)
        alarms += [fit.lost for fit, _ in fits[delay:]]
        missed += [not fit.lost for (fit, _), right in zip(fits, held, strict=True) if not right]
        for fit, taken in (timed(tracker.update, scene) for _ in range(ABSENT)):
            missed.append(not fit.lost)
            seconds.append(taken)
    return [
        f"{sum(missed)} of {len(missed)}",
        f"{sum(alarms)} of {len(alarms)}",
        f"{np.mean(delays):.1f} / {max(delays)}",
        f"{ms(np.mean(seconds))} / {ms(np.percentile(seconds, 99))}",
    ]


def main():
    cv2.setNumThreads(1)
    warm_up()
    data, rows = protocol.data_folder(), []
    base = protocol.base_model(data)
    for seed, clip in enumerate(protocol.clip(data, name) for name in protocol.CLIPS):
        fitters = {
            "frozen base": Fitter(base),
            "adapted": half_taught(clip, base),
            "adapted, no base": half_taught(clip, None),
        }
        for size_name, size in SIZES.items():
            scene = clutter(data, size, seed)
            for name, fitter in fitters.items():
                rows.append([clip.name, size_name, name, *come_and_go(fitter, clip, scene)])
    header = ["Clip", "Scene", "Model", "Missed losses", "False alarms"]
    header += ["Found on frame, mean / worst", "ms while lost, mean / 99%"]
    Tables("losses").table("Losing and finding", header, rows)


if __name__ == "__main__":
    main()
