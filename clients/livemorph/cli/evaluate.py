"""livemorph evaluate"""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from .fit import METHODS
from .outputs import INPUT_FILE, INPUT_PATH, OUTPUT_FILE, PLOT_SUFFIXES, Outputs, force_option
from .sources import Reading

if TYPE_CHECKING:
    from livemorph.fitting import Method
    from livemorph.model import Model, Sample


@click.command()
@click.argument("file", metavar="MODEL", type=INPUT_FILE)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=INPUT_PATH)
@click.option(
    "--method",
    "methods",
    type=METHODS,
    multiple=True,
    help="The search; patches by default. Repeat to compare several.",
)
@click.option(
    "--normalise",
    metavar="BY",
    default="diagonal",
    show_default=True,
    help="Give errors in % of the labels' box (diagonal), of their radius, of the distance "
    "between two points (36,45) or the centres of two runs (36-41,42-47), or in pixels.",
)
@click.option(
    "--failure",
    type=click.FloatRange(0, 1e9, min_open=True),
    help="A larger error is a failure. By default 5 for diagonal, and otherwise 10.",
)
@click.option(
    "--jitter",
    type=click.FloatRange(0, 50),
    default=5.0,
    show_default=True,
    help="Start from the labels' box, moved and scaled at random by up to this many %.",
)
@click.option("--find", is_flag=True, help="Start from no box, and search each whole image.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Choose other random boxes.")
@click.option("--plot", type=OUTPUT_FILE, help="Plot the cumulative error to this picture.")
@click.option(
    "--quality",
    type=OUTPUT_FILE,
    help="Plot compactness, generalisation and specificity to this picture.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every sample's error.")
@force_option
def evaluate(
    file: Path,
    sources: tuple[Path, ...],
    methods: tuple[Method, ...],
    normalise: str,
    failure: float | None,
    jitter: float,
    find: bool,
    seed: int,
    plot: Path | None,
    quality: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Fit MODEL to the annotated images in each SOURCE, and measure it against their labels.

    Use images that it was not trained on. A shape-only model is measured by how nearly it
    rebuilds each shape.
    """
    from livemorph.formats import load_samples
    from livemorph.model import Model

    from .scoring import Trial, Yardstick

    if math.isnan(jitter + (failure or 0)):
        raise click.UsageError("--jitter and --failure must be numbers")
    outputs = Outputs([file, *sources], force)
    for path in (plot, quality):
        outputs.file(path, PLOT_SUFFIXES)
    model = Model.load(file)
    yardstick = Yardstick.parse(normalise, model.landmarks)
    failure = failure or (5.0 if normalise == "diagonal" else 10.0)
    trial = Trial(model, methods, yardstick, None if find else jitter / 100, seed)
    with Reading() as reading:
        records = map(outputs.spare, reading.records(*sources))
        for sample in load_samples(records, on_skip=reading.skip, shapes_only=not model.appearance):
            if skipped := trial.add(sample):
                reading.skip(skipped)
        table = trial.table(failure)
        if not as_json:
            click.echo(f"Mean point error of {len(trial.sources):,} samples, in {yardstick.unit}:")
            click.echo(_text(table, failure))
        curves = _quality_curves(model, sources) if quality else None
        if as_json:
            head = {"samples": len(trial.sources), "skipped": reading.skipped}
            scale = {"unit": yardstick.unit, "failure": failure}
            each = {"sources": trial.sources, "errors": trial.errors, "quality": curves}
            click.echo(json.dumps({**head, **scale, "methods": table, **each}, indent=2))
        if plot or quality:
            from .plots import plot_errors, plot_quality

            if plot:
                plot_errors(plot, trial.errors, yardstick.unit, failure)
            if quality and curves:
                plot_quality(quality, curves)


def _text(table: dict[str, dict[str, float]], failure: float) -> str:
    titles = ("mean", "median", "90%", "worst", "AUC", f"over {failure:g}", "lost")
    lines = [f"{'method':10}" + "".join(f" {title:>8}" for title in titles)]
    row = "{:10} {mean:8.2f} {median:8.2f} {p90:8.2f} {worst:8.2f} {auc:8.3f} {failures:8.1%}"
    lines += [row.format(name, **each) + f" {each['lost']:8.1%}" for name, each in table.items()]
    return "\n".join(lines)


def _quality_curves(model: Model, sources: tuple[Path, ...]) -> dict[str, dict[str, list[float]]]:
    from livemorph.formats import read_samples
    from livemorph.model import quality

    from .scoring import in_model_order

    def samples(measure: str) -> Iterator[Sample]:
        """Read again, so that memory does not grow. The bad records are reported already."""
        again = read_samples(*sources, on_skip=lambda _: None, shapes_only=not model.appearance)
        for sample in tqdm(again, desc=measure, unit=" samples", disable=None, leave=False):
            yield in_model_order(model, sample)

    measures = {
        "compactness": quality.compactness(model)._asdict(),
        "generalisation": quality.generalisation(model, samples("Generalisation"))._asdict(),
        "specificity": quality.specificity(model, samples("Specificity"))._asdict(),
    }
    return {
        measure: {space: curve.tolist() for space, curve in curves.items() if curve is not None}
        for measure, curves in measures.items()
    }
