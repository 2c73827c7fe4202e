"""A run of `track`, from opening the source to the last word."""

import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from tqdm import tqdm

from livemorph.clients import Subscriber
from livemorph.fitting import Fitter, warm_up
from livemorph.model import Model

from ..interruption import Interruption
from ..sources import Reading
from . import sinks
from .flock import Flock
from .footage import Footage
from .labels import Labels
from .plan import Plan
from .sinks import Sink, say

_QUIET_SECONDS = 1.0  # a daemon that has a model gives it sooner


@dataclass
class Tally:
    frames: int = 0
    lost: int = 0
    """Frames in which no object was held."""
    last: int = -1
    seconds: float = 0.0

    def report(self, live: bool) -> str:
        text = f"Frames tracked: {self.frames}; lost in: {self.lost}"
        if live:
            text += f"; skipped as stale: {self.last + 1 - self.frames}"
        return f"{text}. {self.frames / self.seconds:.0f} frames a second."


def run(plan: Plan) -> int:
    """The exit status. A signal is how a live source ends, but it cuts a recording short."""
    tally, live = Tally(), False
    with Interruption() as interruption, suppress(KeyboardInterrupt), ExitStack() as stack:
        reading = stack.enter_context(Reading())
        with interruption.allowed():
            footage = Footage(plan.source, reading)
            live = stack.enter_context(footage.frames).live
            plan.check_outputs(footage.files)
            if live and plan.labels:
                raise ValueError("--labels needs a recording; send a camera's labels to the daemon")
        # Files are entered last, so they are complete before a stalled camera is waited for.
        window = [stack.enter_context(sinks.window())] if plan.show else []
        with interruption.allowed():
            flock = Flock(_models(plan, live, stack), plan.count, plan.boxes)
            labels = None
            if plan.labels and flock.fitter:
                labels = Labels(plan.labels, footage, flock.fitter.model, reading)
        outlets = _sinks(plan, footage, window, stack)
        with suppress(sinks.WindowClosedError):
            _follow(plan, footage, flock, labels, outlets, interruption, tally)
    if tally.frames:
        say(tally.report(live))
    return 128 + interruption.signal if interruption.signal and not live else 0


def _models(plan: Plan, live: bool, stack: ExitStack) -> Fitter | Subscriber:
    if live:
        warm_up()  # a camera does not wait while a kernel loads
    if plan.model_file:
        return Fitter(Model.load(plan.model_file))
    models = stack.enter_context(Subscriber(**plan.connection))
    try:
        model = models.wait(_QUIET_SECONDS)
    except TimeoutError as silence:
        why = str(silence).rpartition(" (waited")[0]
        if live:
            say(f"No model yet: {why}. Every frame is lost until one comes.")
            return models
        say(f"No model yet: {why}. Waiting up to {plan.timeout:g} s.")
        model = models.wait(plan.timeout)
    if model.appearance is None:
        raise ValueError(f"model {models.name!r} has shapes only, so it cannot track; send images")
    return models


def _sinks(
    plan: Plan, footage: Footage, screens: list[sinks.Screen], stack: ExitStack
) -> list[Sink]:
    outlets = [sinks.json_lines(footage)] if plan.prints else []
    if plan.teach:
        outlets.append(stack.enter_context(sinks.lessons(plan.connection, plan.count)))
    if plan.output:
        outlets.append(stack.enter_context(sinks.table(plan.output, footage)))
    if plan.overlay:
        screens = [stack.enter_context(sinks.film(plan.overlay, footage.frames.fps)), *screens]
    return [*outlets, sinks.drawing(screens)] if screens else outlets


def _follow(
    plan: Plan, footage: Footage, flock: Flock, labels: Labels | None, outlets: list[Sink],
    interruption: Interruption, tally: Tally,
) -> None:  # fmt: skip
    frames = footage.play(plan.realtime or plan.show)
    began, has_model = time.perf_counter(), flock.fitter is not None
    hidden = plan.prints or None  # None: only on a terminal
    with tqdm(total=footage.frames.count, unit=" frames", disable=hidden, leave=False) as progress:
        while True:
            with interruption.allowed():
                frame = next(frames, None)
                if frame is None:
                    break
                fits = flock.update(frame.image, labels.pins(frame) if labels else ())
            if has_model != (has_model := fits[0].model is not None):
                say(f"Got model version {fits[0].version}." if has_model else "The model is gone.")
            tally.frames += 1
            tally.lost += all(fit.lost for fit in fits)
            tally.last, tally.seconds = frame.index, time.perf_counter() - began
            for outlet in outlets:
                outlet(frame, fits)
            progress.update()
    if not tally.frames:
        raise ValueError("no frame could be read")
