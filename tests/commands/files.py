"""Running commands, and the annotated files that they read."""

import json

from click.testing import CliRunner

from livemorph.cli import main
from livemorph.formats import write_image, write_points


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def refusal(*arguments):
    """The message of a command that must fail with no traceback."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code != 0, result.output
    return result.stderr


def write_set(folder, samples, suffix=".png", names=()):
    """Images 0, 1, ... and a CSV of their points, whose path it returns."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{index}{suffix}" for index in range(len(samples))]
    for path, sample in zip(paths, samples, strict=True):
        write_image(path, sample.image)
    rows = zip(paths, (sample.points for sample in samples), strict=True)
    write_points(folder / "points.csv", rows, names=names)
    return folder / "points.csv"


def evaluation(model, source, *options):
    return json.loads(run("evaluate", model, source, "--json", *options).stdout)


def mean_error(model, source):
    """In pixels, from rough boxes."""
    return evaluation(model, source, "--normalise", "pixels")["methods"]["patches"]["mean"]
