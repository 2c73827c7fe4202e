"""The demo from start to end: a daemon, a producer and two trackers."""

import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from livemorph.clients import Control, Producer, Subscriber, local_daemon
from livemorph.fitting import Tracker, warm_up
from livemorph.formats import VideoWriter
from livemorph.model import build

from ..interruption import Interruption
from .contest import Contestant
from .film import Film
from .story import FPS, FRAMES, base_samples, moments

_PACE = 2 * FPS  # frames a second at most: the daemon closes its batches by the clock


def perform(video: Path, interruption: Interruption) -> list[Contestant]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="livemorph-demo-")))
        with interruption.allowed():
            _say("Building a base model from generated cats (the first run also compiles)")
            with ThreadPoolExecutor(1) as painter:
                samples = painter.submit(base_samples)
                warm_up()  # before the daemon starts, so that it finds the kernels cached
            build(samples.result()).save(folder / "base.lmm")
            _say("Starting a daemon")
            daemon = stack.enter_context(local_daemon(folder / "state", base=folder / "base.lmm"))
            models = stack.enter_context(Subscriber(daemon.endpoint))
            producer = stack.enter_context(Producer(daemon.endpoint, name="demo"))
            contestants = [
                Contestant("Frozen", "f0932b", Tracker(models.wait(60))),
                Contestant("Subscribed", "1fbf9c", Tracker(models)),
            ]
        # The video is made in the temporary folder, so a run that is cut short leaves no part.
        with VideoWriter(folder / video.name, FPS) as writer:
            _play(contestants, producer, writer, interruption)
        with interruption.allowed():
            producer.flush()
            status = Control(daemon.endpoint).status()["models"]["default"]
        _say(
            f"The daemon learnt {status['frames_learnt']} of {status['frames_accepted']} "
            f"labelled frames and published {status['version']} versions"
        )
        shutil.move(writer.path, video)
    return contestants


def _play(
    contestants: list[Contestant], producer: Producer, writer: VideoWriter, stop: Interruption
) -> None:
    film, due, act = Film(contestants), 0.0, None
    with tqdm(total=FRAMES, unit=" frames", disable=None, leave=False) as progress:
        for moment in moments():
            if moment.act is not act:
                act = moment.act
                _say(f"  {act.caption}")
            fits = [contestant.track(moment) for contestant in contestants]
            with stop.allowed():
                if moment.labelled:
                    producer.send_sample(moment.truth)
                now = time.monotonic()
                due = max(due + 1 / _PACE, now)
                time.sleep(due - now)
            writer.write(film.frame(moment, fits))
            progress.update()


def _say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
