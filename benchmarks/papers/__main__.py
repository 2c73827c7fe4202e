"""LIVEMORPH_DATA=FOLDER python -m benchmarks.papers [EXPERIMENT...]"""

from pathlib import Path

import click

from livemorph.model.runtime import one_blas_thread

from ..measuring import RESULTS
from . import equivalence, identity, mouths, pins, timing
from .report import Report

EXPERIMENTS = {
    "equivalence": equivalence.run,
    "timing": timing.run,
    "mouths": mouths.run,
    "identity": identity.run,
    "pins": pins.run,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(EXPERIMENTS)))
@click.option(
    "--data",
    envvar="LIVEMORPH_DATA",
    show_envvar=True,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that holds imm/ and clips/.",
)
@click.option(
    "--output",
    default=RESULTS / "papers",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the tables and plots go.",
)
@click.option("--quick", is_flag=True, help="A tiny run, to check that the experiments work.")
def main(names, data, output, quick):
    """Reproduce the papers' experiments: those named, or all. Timing needs an idle machine."""
    with one_blas_thread():
        for name in names or EXPERIMENTS:
            EXPERIMENTS[name](data, Report(name, output / "quick" if quick else output), quick)


if __name__ == "__main__":
    main()
