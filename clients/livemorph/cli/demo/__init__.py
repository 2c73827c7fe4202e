"""livemorph demo"""

import os
from pathlib import Path

import click

from ..interruption import Interruption


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    default="livemorph-demo",
    show_default=True,
    help="Where demo.mp4 and error.png go.",
)
def demo(output: Path) -> None:
    """Run the whole loop on a generated scene, and measure what learning gains.

    Two trackers start from one model and get the same frames and the same labels. The labels
    also go to a daemon of the demo's own, which one of the trackers is subscribed to.
    """
    from .performance import perform
    from .results import plot, table

    output.mkdir(parents=True, exist_ok=True)
    if not os.access(output, os.W_OK):
        raise PermissionError(f"cannot write in {output}; choose another folder with --output")
    video, picture = output / "demo.mp4", output / "error.png"
    with Interruption() as interruption:
        contestants = perform(video, interruption)
        plot(contestants, picture)
    click.echo(f"\n{table(contestants)}\n\nVideo: {video}\nPlot:  {picture}")
