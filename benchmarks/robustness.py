"""What bad labels, a still subject, a busy camera and hours of one person do to a model.

The daemon's learner is called directly, batched as the daemon batches it, on a simulated clock.
"""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from livemorph.daemon.learning import Policy
from livemorph.fitting import Fitter, Tracker
from livemorph.model import build
from tests.learning.faults import FAULTS, motionless, one_in_eight
from tests.learning.pupil import Pupil

from . import protocol
from .measuring import Tables
from .protocol import FPS, LABEL_EVERY

HOURS = 3


def later_error(model, clip):
    """Tracking the second half, with no help."""
    tracker = Tracker(model)
    tracker.reset(clip.labels[clip.last_label])
    later = range(clip.last_label + 1, len(clip.frames))
    fits = ((number, tracker.update(clip.frames[number])) for number in later)
    return np.mean([protocol.clip_error(fit.points, clip.labels[n]) for n, fit in fits])


def taught(samples, base=None, **policy):
    pupil = Pupil(base, **policy)
    pupil.teach(samples)
    return pupil


def change(error, clean):
    return f"{error / clean - 1:+.0%}"


def bad_labels(clips, base):
    """Each figure is the worst of the clips, with and without a base."""
    runs = [(clip, start) for clip in clips for start in (base, None)]
    clean = [later_error(taught(clip.first_labels(), start).model, clip) for clip, start in runs]
    for fault in FAULTS:
        ratios, fates = {True: [], False: []}, {True: [], False: []}
        for (clip, start), usual in zip(runs, clean, strict=True):
            samples, spoilt = one_in_eight(clip.first_labels(), fault)
            pupils = {screen: taught(samples, start, screen=screen) for screen in ratios}
            for screen, pupil in pupils.items():
                ratios[screen].append(later_error(pupil.model, clip) / usual)
            for bad, verdict in zip(spoilt, pupils[True].verdicts, strict=True):
                fates[bad].append(verdict.kind == "learnt")
        learnt = (f"{sum(fates[bad])} of {len(fates[bad])}" for bad in fates)
        yield [fault, *learnt, *(change(max(each), 1) for each in ratios.values())]


def real_changes(clips, data):
    def relit(sample):
        ramp = np.linspace(0.05, 1.6, sample.image.shape[1])[:, None]
        return replace(sample, image=(sample.image * ramp).clip(0, 255).astype(np.uint8))

    clip, photos = clips[0], protocol.base_samples(data)
    later = [clip.sample(number) for number in range(clip.last_label, len(clip.frames), 10)]
    changes = {
        "Light from one side": [[relit(sample) for sample in later]],
        "Each of 40 new people": [photos[first : first + 6] for first in range(0, 240, 6)],
    }
    known = taught(clip.first_labels()).knowledge
    for name, streams in changes.items():
        firsts, kinds = [], []
        for stream in streams:
            pupil = Pupil()
            pupil.knowledge = known
            learnt = [verdict.kind == "learnt" for verdict in pupil.teach(stream)]
            firsts.append(learnt.index(True) if any(learnt) else np.inf)
            kinds += learnt
        yield [name, f"{sum(kinds)} of {len(kinds)}", f"{max(firsts):g}"]


def stillness(clip, screen):
    pupil = taught(clip.first_labels(), screen=screen)
    before = later_error(pupil.model, clip)
    pupil.teach(motionless(clip.sample(clip.last_label), 600 * FPS), every=1 / FPS)
    return before, later_error(pupil.model, clip)


def crowding(clip, others, screen):
    """A label every 0.4 s beside 100 a second of other people, for two minutes."""
    quiet, busy, pupil = clip.first_labels(), cycle(others), Pupil(screen=screen)
    for sample in islice(cycle(quiet), 300):
        pupil.send(sample, "quiet", 0)
        for other in islice(busy, 40):
            pupil.send(other, "busy", 0.01)
    pupil.drain()
    return later_error(taught(quiet).model, clip), later_error(pupil.model, clip)


def strangers(clip, photos):
    """Box errors on people whom neither the base nor the stream has seen."""
    seen, unseen = ([s for i, s in enumerate(photos) if i // 6 % 2 == half] for half in (0, 1))
    base, labels = build(seen), cycle(clip.first_labels(1))
    pupil = Pupil(base)
    pupil.teach(islice(labels, HOURS * 3600 * FPS // LABEL_EVERY), every=1 / FPS)
    cautious = pupil.knowledge.published(Policy(base_share=0.7))
    for model in (base, pupil.model, cautious, pupil.knowledge.stream):
        fit, boxes = Fitter(model).fit, protocol.rough_boxes(unseen)
        fits = [fit(sample.image, box).points for sample, box in zip(unseen, boxes, strict=True)]
        errors = protocol.box_errors(fits, unseen)
        yield f"{errors.mean():.2f} / {np.median(errors):.2f}"


def main():
    data, tables = protocol.data_folder(), Tables("robustness")
    clips = [protocol.clip(data, name) for name in protocol.CLIPS]
    photos = protocol.base_samples(data)
    tables.table(
        "One label in eight is wrong",
        ["Fault", "Bad learnt", "Good learnt", "Error, worst run", "With no screening"],
        list(bad_labels(clips, protocol.base_model(data))),
    )
    header = ["Change", "Frames learnt", "Most set aside before the first"]
    tables.table("Real changes, after one person", header, list(real_changes(clips, data)))
    trials = {"Ten still minutes": stillness, "A busy camera": lambda c, s: crowding(c, photos, s)}
    rows = []
    for name, trial in trials.items():
        for clip in clips:
            (before, after), (_, unscreened) = (trial(clip, screen) for screen in (True, False))
            changes = change(after, before), change(unscreened, before)
            rows.append([name, clip.name, f"{before:.2f}", *changes])
    header = ["Trial", "Clip", "Error without it, %", "With it", "With no screening"]
    tables.table("Tracking later motion", header, rows)
    header = ["The base", "Published", "With a base_share of 0.7", "The stream alone"]
    title = f"Mean / median error on strangers after {HOURS} hours of one person, %"
    tables.table(title, header, [list(strangers(clips[1], photos))])


if __name__ == "__main__":
    main()
