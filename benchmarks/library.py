"""Every feature through Python, on generated objects from small to large."""

from dataclasses import replace

import cv2
import numpy as np

from livemorph.fitting import Fitter, Pin, Tracker, warm_up
from livemorph.model import Model, build, fuse, synthesise
from tests import scenes

from .measuring import Tables, ms, timed, typical

LANDMARKS = (12, 68, 189, 500)
VIEWS = {  # the frame, the object's radius, and whether it is BGR
    "400x300 grey, 100 wide": ((400, 300), 45, False),
    "1080p grey, 100 wide": ((1920, 1080), 45, False),
    "4K BGR, 100 wide": ((3840, 2160), 45, True),
    "4K BGR, 450 wide": ((3840, 2160), 200, True),
    "4K BGR, 1,400 wide": ((3840, 2160), 640, True),
}


def film(size, radius, colour, landmarks=68, count=16):
    """Frames of an object that moves and bends, by as much of its size whatever that is."""
    ground = scenes.background(9, size)
    for time in np.arange(count) / 25:
        centre = np.divide(size, 2) + 0.5 * radius * np.sin([1.1 * time, 1.7 * time])
        bends = np.sin(np.array([1.9, 1.2, 2.7]) * time)
        sample = scenes.draw(centre, radius, bends=bends, landmarks=landmarks, onto=ground)
        yield replace(sample, image=np.dstack([sample.image] * 3)) if colour else sample


def tracking(fitter, samples, pinned=False):
    tracker, seconds = Tracker(fitter), []
    tracker.reset(samples[0].points)
    for sample in (samples + samples[::-1]) * 10:
        pins = [Pin(*pin) for pin in enumerate(sample.points)] if pinned else ()
        fit, taken = timed(tracker.update, sample.image, pins)
        assert not fit.lost
        seconds.append(taken)
    return np.mean(seconds)


def on_images(model, samples):
    fitter, first = Fitter(model), samples[0]
    return {
        "Track": tracking(fitter, samples),
        "Track, every point pinned": tracking(fitter, samples, pinned=True),
        "Fit from a box": typical(fitter.fit, first.image, scenes.box_of(first.points)),
        "Fit with no box": typical(fitter.fit, first.image, repeats=5),
        "Build 16": typical(build, samples, like=model),
    }


def on_models(model, samples):
    first, data = samples[0], model.to_bytes()
    other = build(scenes.samples(48, 1, landmarks=model.landmarks, angle=0.5))
    classic = {method: Fitter(model, method).fit for method in ("aam-prior", "asm")}
    box = scenes.box_of(first.points)
    return {
        "Build 1": typical(build, samples[:1], like=model),
        "Build 256": typical(build, samples * 16, like=model, repeats=3),
        "Fuse a batch": typical(fuse, [model, build(samples, like=model)]),
        "Fuse models built apart": typical(fuse, [model, other]),
        "Prepare a fitter": typical(Fitter, model),
        **{f"Fit from a box, {name}": typical(f, first.image, box) for name, f in classic.items()},
        "Synthesise": typical(synthesise, model),
        "Encode a model": typical(model.to_bytes),
        "Decode a model": typical(Model.from_bytes, data),
    }


def report(tables, title, columns):
    features = next(iter(columns.values()))
    rows = [[name, *(ms(column[name]) for column in columns.values())] for name in features]
    tables.table(title, ["ms", *columns], rows)


def main():
    cv2.setNumThreads(1)
    warm_up()
    tables = Tables("library")
    models = {count: build(scenes.samples(128, landmarks=count)) for count in LANDMARKS}
    columns = {}
    for count, model in models.items():
        samples = list(film((400, 300), 45, False, count))
        columns[f"{count} points"] = on_images(model, samples) | on_models(model, samples)
    report(tables, "By landmarks, at 400x300", columns)
    columns = {name: on_images(models[68], list(film(*view))) for name, view in VIEWS.items()}
    report(tables, "By frame and object, with 68 points", columns)


if __name__ == "__main__":
    main()
