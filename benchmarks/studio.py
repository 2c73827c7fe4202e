"""The studio, as a real process with its own daemon: a simulated user's drags, and each request.

The user works through the requests that the page makes. The page itself is timed in Chromium.
"""

import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from livemorph.formats import write_image
from tests import scenes
from tests.studio.harness import Annotator, Studio, chromium, teach

from . import protocol
from .library import film
from .measuring import Tables, ms, timed

LEARNT, SCORED, GOOD_ENOUGH = 20, 40, 3.0
INPUTS = {
    "12 points, 400x300": ((400, 300), 45, True, 12),
    "68 points, 1080p": ((1920, 1080), 200, True, 68),
    "500 points, 4K": ((3840, 2160), 640, True, 500),
}
# From each move of the mouse until its refit is drawn.
_WATCH_REFITS = """() => {
    window.refits = [];
    let moved;
    addEventListener("pointermove", event => (moved = event.timeStamp), true);
    new PerformanceObserver(list => {
        if (list.getEntries().some(entry => entry.name.endsWith("/refit")))
            requestAnimationFrame(() => refits.push(performance.now() - moved));
    }).observe({ type: "resource" });
}"""


@contextmanager
def studio_on(samples):
    with tempfile.TemporaryDirectory() as home:
        (folder := Path(home, "pictures")).mkdir()
        for index, sample in enumerate(samples):
            write_image(folder / f"{index:03}.jpg", sample.image)
        with Studio(Path(home, "state"), folder) as studio:
            yield studio


def correct(studio, index, sample):
    """Drag the worst point to its place until the fit is good, and accept it. Gives the drags."""
    truth, pinned = sample.points, []
    points = np.array(studio.call("open", index=index)["draft"]["points"])
    if not len(points):
        points, pinned = truth, list(range(len(truth)))
    while protocol.box_errors([points], [sample])[0] > GOOD_ENOUGH:
        pinned.append(int(np.linalg.norm(points - truth, axis=1).argmax()))
        points[pinned] = truth[pinned]
        draft = {"points": points.tolist(), "pinned": pinned}
        points = np.array(studio.call("refit", index=index, draft=draft)["points"])
    studio.call("accept", index=index, draft={"points": points.tolist()})
    studio.call("next", after=index, order="source")
    return len(pinned)


def drags(data, seed):
    """The model learns only from what the user accepts, its remaining error included."""
    photos = [*protocol.photos(data, "imm")[0], *protocol.photos(data, "imm")[1]]
    order = np.random.default_rng(seed).permutation(len(photos))[: LEARNT + SCORED]
    samples = [photos[index] for index in order]
    with studio_on(samples) as studio:
        counts = [correct(studio, index, sample) for index, sample in enumerate(samples)]
    spans = counts[1:LEARNT], counts[LEARNT : LEARNT + 10], counts[LEARNT:]
    return [seed, len(samples[0].points), *(f"{np.mean(span):.1f}" for span in spans)]


def requests(studio, samples):
    seconds = defaultdict(list)

    def ask(name, **fields):
        answer, taken = timed(studio.call, name, **fields)
        seconds[name].append(taken)
        return answer

    for index, sample in enumerate(samples[1:], 1):
        draft = ask("open", index=index)["draft"]
        picture = f"{studio.prefix}frames/{index}"
        seconds["the frame's picture"].append(timed(studio.request, "GET", picture)[1])
        draft["points"][0], draft["pinned"] = (sample.points[0] + 2).tolist(), [0]
        ask("refit", index=index, draft=draft)
        ask("track", index=index)
        ask("appearance", modes=[index / len(samples)])
        ask("status")
        ask("accept", index=index, draft=draft)
    return {name: np.median(each) for name, each in seconds.items()}


def dragging(browser, studio):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        user = Annotator(context.new_page())
        user.visit(studio.address)
        user.go_to(0)
        user.page.evaluate(_WATCH_REFITS)
        start = user.points()[0]
        places = [user.on_screen(start + np.ptp(user.points()) * n / 300) for n in range(30)]
        user.page.mouse.move(*places[0])
        user.page.mouse.down()
        for place in places[10:]:
            user.page.mouse.move(*place)
            user.page.wait_for_timeout(150)
        return np.median(user.page.evaluate("refits")) / 1000


def times(browser, view):
    samples = list(film(*view, count=12))
    with studio_on(samples) as studio:
        teach(studio.endpoint, scenes.samples(64, landmarks=view[3]))
        studio.call("next")
        page = {"in the page: mouse move to drawn refit": dragging(browser, studio)}
        return page | requests(studio, samples)


def main():
    tables = Tables("studio")
    tables.table(
        f"Mean drags to reach {GOOD_ENOUGH:g}% error on imm, from no model",
        ["Order", "Points", "Images 2 to 20", "21 to 30", "21 to 60"],
        [drags(protocol.data_folder(), seed) for seed in range(3)],
    )
    with chromium() as browser:
        columns = [times(browser, view) for view in INPUTS.values()]
    rows = [[name, *(ms(column[name]) for column in columns)] for name in columns[0]]
    tables.table("Median times", ["ms", *INPUTS], rows)


if __name__ == "__main__":
    main()
