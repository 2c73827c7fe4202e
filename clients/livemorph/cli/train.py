"""livemorph train"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click
from tqdm import tqdm

from .outputs import INPUT_PATH, OUTPUT_FILE, Outputs
from .sources import Reading


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=INPUT_PATH)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option("--shapes-only", is_flag=True, help="Model the points alone. Needs no images.")
@click.option(
    "--channels",
    type=click.Choice(["intensity", "colour", "gradient"]),
    help="What the texture holds.",
)
@click.option("--texture-size", type=int, help="Roughly how many pixels the texture has.")
@click.option("--shape-modes", type=int, help="Keep at most this many modes of shape.")
@click.option("--texture-modes", type=int, help="Keep at most this many modes of texture.")
@click.option("--patch-modes", type=int, help="Keep at most this many modes of the patches.")
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 1024),
    help="Use this many processes. By default, every core that the set's size repays.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Build on the Dask cluster at this address.")
def train(
    sources: tuple[Path, ...],
    output: Path,
    shapes_only: bool,
    jobs: int | None,
    scheduler: str | None,
    **chosen: Any,
) -> None:
    """Build a model from the annotated images in each SOURCE, a file or a folder.

    Memory does not grow with their number. Bad records are listed and the rest go on.
    """
    from livemorph.model import Settings

    from .training.parts import build_in_parts
    from .training.survey import Survey
    from .training.workers import cluster_workers, local_workers, worthwhile_jobs

    if jobs and scheduler:
        raise click.UsageError("give --jobs or --scheduler, not both")
    settings = Settings(**{name: value for name, value in chosen.items() if value is not None})
    Outputs(sources).model(output)
    with Reading() as reading, TemporaryFile() as spool, ExitStack() as stack:
        enter = stack.enter_context
        warn = partial(click.echo, err=True)
        cluster = enter(cluster_workers(scheduler, warn)) if scheduler else None
        survey = Survey(reading.records(*sources), spool, shapes_only, reading.skip)
        workers = cluster or enter(local_workers(jobs or worthwhile_jobs(survey)))
        bar = tqdm(desc="Training", total=survey.count, unit=" samples", disable=None, leave=False)
        model = build_in_parts(survey, settings, workers, reading.skip, enter(bar).update)
        model.save(output)
        bar.close()
        kind = "model" if model.appearance else f"{model.dimensions}D shape-only model"
        samples = f"{model.weight:,.0f} sample{'' if model.weight == 1 else 's'}"
        click.echo(f"Saved a {kind} of {samples} with {model.landmarks} landmarks to {output}.")
