"""livemorph send"""

import math
import sys
import time
from itertools import islice
from pathlib import Path

import click
from tqdm import tqdm

from .connection import Connection, connection_options
from .sources import Reading

_POSITIVE = click.FloatRange(0, min_open=True)


@click.command()
@click.argument(
    "sources",
    metavar="SOURCE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@connection_options
@click.option("--weight", type=_POSITIVE, default=1.0, help="Multiply each frame's weight by this.")
@click.option("--every", type=click.IntRange(1), default=1, help="Send only every nth frame.")
@click.option("--rate", type=_POSITIVE, help="Send at most this many frames a second.")
@click.option("--shapes-only", is_flag=True, help="Send the points and no images.")
@click.option("--name", help="This producer's name in the daemon's reports.")
@click.option("--wait", is_flag=True, help="Wait until the frames are learnt, not just on disk.")
@click.option(
    "--timeout",
    type=_POSITIVE,
    default=60.0,
    show_default=True,
    help="Seconds to wait for a silent daemon, and for --wait.",
)
def send(
    sources: tuple[Path, ...],
    connection: Connection,
    weight: float,
    every: int,
    rate: float | None,
    shapes_only: bool,
    name: str | None,
    wait: bool,
    timeout: float,
) -> None:
    """Send the annotated frames in each SOURCE, a file or a folder, to the daemon.

    Refused frames are listed and the rest go on. It fails only if none is accepted.
    """
    from livemorph.clients import Control, Producer

    def report(refusal: object) -> None:
        tqdm.write(str(refusal), file=sys.stderr)

    producer = Producer(**connection, name=name, timeout=timeout, on_refusal=report)
    with Reading() as reading, producer:
        due = -math.inf
        for sample in islice(reading.samples(*sources, shapes_only=shapes_only), 0, None, every):
            if rate:
                now = time.monotonic()
                due = max(due + 1 / rate, now)
                time.sleep(due - now)
            producer.send(
                sample.image,
                sample.points,
                sample.weight * weight,
                contours=sample.contours,
                names=sample.names,
                source=sample.source,
            )
    click.echo(f"Frames accepted: {producer.accepted}; refused: {producer.refused}.")
    if not producer.accepted:
        raise click.ClickException("no frame was accepted")
    if wait:
        status = Control(**connection, timeout=timeout).wait_until_learnt(timeout)
        click.echo(
            f"The model is at version {status['version']}. In all, it has learnt "
            f"{status['frames_learnt']} and set aside {status['frames_set_aside']}."
        )
