"""livemorph track"""

from pathlib import Path

import click

from ..connection import Connection, connection_options
from ..lists import split_numbers
from ..outputs import INPUT_PATH, OUTPUT_FILE
from .plan import MAX_OBJECTS, Plan


def _boxes(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[list[float]]:
    boxes = [split_numbers(text) for text in texts]
    for text, box in zip(texts, boxes, strict=True):
        if len(box) != 4 or not (box[0] <= box[2] and box[1] <= box[3]):
            raise click.BadParameter(f"give the top left and bottom right corners, not {text!r}")
    return boxes


@click.command()
@click.argument("source")
@connection_options
@click.option("-o", "--output", type=OUTPUT_FILE, help="Write the points to this .csv.")
@click.option("--json", is_flag=True, help="Print a JSON line for each object in each frame.")
@click.option("--overlay", type=OUTPUT_FILE, help="Draw the points into this video (.mp4, .avi).")
@click.option("--show", is_flag=True, help="Draw them in a window; q or Esc ends the run.")
@click.option(
    "--objects",
    metavar="N",
    type=click.IntRange(1, MAX_OBJECTS),
    default=1,
    help="How many to follow.  [default: one, or one for each --box]",
)
@click.option(
    "--box",
    "boxes",
    metavar="X0,Y0,X1,Y1",
    multiple=True,
    callback=_boxes,
    help="Start on the object in this box, without a search. Repeat for more objects.",
)
@click.option(
    "--labels",
    type=INPUT_PATH,
    help="Annotations of some of SOURCE's frames or points, which the track is pinned to.",
)
@click.option("--teach", is_flag=True, help="Send confident, novel fits back at a low weight.")
@click.option("--realtime", is_flag=True, help="Play a recording at its own rate, as --show does.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400),
    default=10.0,
    show_default=True,
    help="How long a recording waits for the daemon's first model. A camera runs without one.",
)
@click.option("--force", is_flag=True, help="Replace earlier results; never inputs or labels.")
def track(connection: Connection, **options: object) -> None:
    """Track SOURCE: a video, a folder of images, a camera (0, /dev/video0) or a stream's URL.

    It follows the daemon's newest model, or stays on one with --model FILE.lmm. Without -o,
    --overlay or --show it prints JSON lines. Ctrl-C ends it with its files complete.
    """
    from .run import run

    name = connection["model"]
    is_file = name.endswith(".lmm") or "/" in name or (name != "default" and Path(name).is_file())
    plan = Plan(connection, Path(name) if is_file else None, **options)  # type: ignore[arg-type]
    if status := run(plan):
        raise SystemExit(status)
