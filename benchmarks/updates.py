"""An update, from decoded frames to a fitter, beside menpofit's."""

from dataclasses import replace

import cv2
import numpy as np

from livemorph.daemon.learning import Arrival, Knowledge, Policy, learn
from livemorph.fitting import Fitter, warm_up
from livemorph.model import build, crop, fuse

from . import floors, peers, protocol
from .measuring import Tables, ms, timed

SIZE = 16


def decoded(batches):
    """Each batch just after it is written to memory, as menpofit's are too."""
    return ([replace(sample, image=sample.image.copy()) for sample in batch] for batch in batches)


def with_library(model, batches):
    """The seconds of each update's build, fusion and fitter."""
    stages = []
    for batch in decoded(batches):
        part, building = timed(build, batch, like=model)
        model, fusing = timed(fuse, [model, part], [2 ** (-len(batch) / 500), 1])
        stages.append([building, fusing, timed(Fitter, model)[1]])
    return np.array(stages), model


def with_learner(knowledge, batches):
    """The seconds of each of the daemon's updates, which also screen the frames."""
    policy = Policy()

    def update(batch, now):
        arrivals = [Arrival(crop(sample, policy.settings), "camera", now) for sample in batch]
        learnt = learn(knowledge, arrivals, policy, now).knowledge
        Fitter(learnt.published(policy))
        return learnt

    seconds = []
    for now, batch in enumerate(decoded(batches)):
        knowledge, taken = timed(update, batch, now)
        seconds.append(taken)
    return seconds


def main():
    cv2.setNumThreads(1)
    warm_up()
    data = protocol.data_folder()
    clip, base = protocol.clip(data, "occlusion"), protocol.base_model(data)
    order = np.random.default_rng(0).permutation(len(clip.frames))[: 40 * SIZE].reshape(-1, SIZE)
    batches = [[clip.sample(number) for number in numbers] for numbers in order]
    train_images, train_points = protocol.stacked(protocol.base_samples(data))
    images, points = zip(*map(protocol.stacked, batches[:10]), strict=True)
    training = {"train_images": train_images, "train_points": train_points}
    result = peers.run("menpofit", "update", **training, batches=images, batch_points=points)
    stages, model = with_library(base, batches * 5)  # one pass is over too soon to time well
    seconds = {
        "menpofit: increment and fitter": result["seconds"],
        "livemorph: build, fuse and Fitter": stages.sum(axis=1),
        **dict(zip(["of which build", "of which fuse", "of which Fitter"], stages.T, strict=True)),
        "The daemon's learner, with screening": with_learner(Knowledge(), batches)[10:],
        "The same, with a base": with_learner(Knowledge(base), batches)[10:],
        "Floor: the products and eigenproblems": [floors.of_update(model, SIZE)],
    }
    theirs = np.median(result["seconds"])
    rows = [[name, ms(np.median(s)), f"{theirs / np.median(s):.1f}"] for name, s in seconds.items()]
    title = f"An update of {SIZE} frames; the model has {len(model.to_bytes()) / 1e6:.2f} MB"
    Tables("updates").table(title, ["", "Median ms", "Times as fast as menpofit"], rows)


if __name__ == "__main__":
    main()
