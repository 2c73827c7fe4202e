"""Fits from a rough box on unseen subjects, beside dlib and menpofit's patch model."""

import numpy as np

from livemorph.fitting import Fitter, warm_up
from livemorph.model import build

from . import floors, peers, protocol
from .measuring import Tables, ms, timed


def ours(train, test):
    fitter = Fitter(build(train))
    pairs = zip(test, protocol.rough_boxes(test), strict=True)
    fits, seconds = zip(*(timed(fitter.fit, s.image, box) for s, box in pairs), strict=True)
    return protocol.box_errors([fit.points for fit in fits], test), np.mean(seconds)


def theirs(peer, train, test):
    train_images, train_points = protocol.stacked(train)
    result = peers.run(
        peer,
        "fit_boxes",
        train_images=train_images,
        train_points=train_points,
        train_boxes=protocol.rough_boxes(train, seed=1),
        images=protocol.stacked(test)[0],
        boxes=protocol.rough_boxes(test),
    )
    return protocol.box_errors(result["points"], test), np.mean(result["seconds"])


def main():
    warm_up()
    sets = {name: protocol.photos(protocol.data_folder(), name) for name in protocol.PHOTOS}
    train, test = sets["imm"]
    sets["imm, 20 images"] = [train[6 * person + person % 6] for person in range(20)], test
    rows = []
    for name, (train, test) in sets.items():
        results = {"livemorph": ours(train, test), "dlib": theirs("dlib", train, test)}
        if name == "imm":
            results["menpofit patches"] = theirs("menpofit", train, test)
        for tool, (errors, seconds) in results.items():
            ratio = errors.mean() / results["dlib"][0].mean()
            figures = (f"{value:.2f}" for value in (errors.mean(), np.median(errors), ratio))
            rows.append([name, tool, *figures, f"{(errors > 10).mean():.1%}", ms(seconds)])
    floor = floors.of_search(build(sets["imm"][0]), (5 * 2, 3 * 2, 2))
    rows.append(["imm", "Floor: the products of two steps from each start", *[""] * 4, ms(floor)])
    header = ["Data", "Tool", "Mean %", "Median %", "Of dlib's", "Failures", "ms"]
    Tables("boxes").table("Fit from a box", header, rows)


if __name__ == "__main__":
    main()
