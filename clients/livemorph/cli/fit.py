"""livemorph fit"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from .lists import split_numbers
from .outputs import INPUT_FILE, INPUT_PATH, PICTURE_SUFFIXES, Outputs, force_option
from .sources import Reading

if TYPE_CHECKING:
    from livemorph.fitting import Fit, Method, Pin

METHODS = click.Choice(["patches", "aam", "aam-prior", "asm"])


@click.command()
@click.argument("file", metavar="MODEL", type=INPUT_FILE)
@click.argument("sources", metavar="IMAGE...", nargs=-1, required=True, type=INPUT_PATH)
@click.option(
    "--box",
    metavar="X0,Y0,X1,Y1",
    help="The points' rough bounding box. Without it, the whole image is searched.",
)
@click.option(
    "--pin",
    "pin_texts",
    metavar="POINT,X,Y[,SIGMA]",
    multiple=True,
    help="Hold a point, by number from 0 or by name, within SIGMA pixels (1; 0 is exact). "
    "XX,XY,YY in SIGMA's place is a covariance. Repeat for more points.",
)
@click.option("--method", type=METHODS, default="patches", show_default=True, help="The search.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="Write the points to a .csv, a .json (COCO), a .pts or a folder of .pts. "
    "Without it, they are printed as JSON lines.",
)
@click.option(
    "--overlay",
    type=click.Path(path_type=Path),
    help="Draw the fit to this picture, or each image's to this folder.",
)
@force_option
def fit(
    file: Path,
    sources: tuple[Path, ...],
    box: str | None,
    pin_texts: tuple[str, ...],
    method: Method,
    output: Path | None,
    overlay: Path | None,
    force: bool,
) -> None:
    """Fit MODEL to each IMAGE, or to each image in a folder.

    Unreadable images are listed and the rest go on. An object that is not found is marked lost.
    """
    from livemorph.fitting import Fitter
    from livemorph.formats import Skipped, open_writer, read_image, write_image
    from livemorph.model import Model

    from .overlay import draw_fit

    model = Model.load(file)
    fitter = Fitter(model, method)
    corners = None if box is None else split_numbers(box)
    if corners is not None and len(corners) != 4:
        raise ValueError(f"--box must be four numbers X0,Y0,X1,Y1, not {box!r}")
    pins = [_parse_pin(text, model.names) for text in pin_texts]
    paths = _image_paths(sources)
    outputs = Outputs([file, *paths], force)
    _check_output(outputs, output, paths)
    pictures = _overlay_paths(outputs, overlay, paths)
    fitted = lost = 0
    with Reading() as reading, ExitStack() as stack:
        writer = output and stack.enter_context(
            open_writer(output, names=model.names, contours=model.contours)
        )
        for path in tqdm(paths, desc="Fitting", unit=" images", disable=None, leave=False):
            try:
                image = read_image(path)
            except (ValueError, OSError) as error:
                reading.skip(Skipped(str(path), str(error).removeprefix(f"{path} ")))
                continue
            result = fitter.fit(image, corners, pins=pins)
            fitted, lost = fitted + 1, lost + result.lost
            if writer:
                confidence = round(result.confidence, 3)
                writer.write(path, result.points.round(3), confidence=confidence, lost=result.lost)
            else:
                tqdm.write(_json_line(path, result), file=sys.stdout)
            if pictures:
                pictures[path].parent.mkdir(exist_ok=True)
                write_image(pictures[path], draw_fit(image, result))
        if not fitted:
            raise ValueError("no image could be read")
        click.echo(f"Images fitted: {fitted}; object lost in: {lost}.", err=True)


def _parse_pin(text: str, names: Sequence[str]) -> Pin:
    from livemorph.fitting import Pin

    point, *rest = re.split("[,:=]", text, maxsplit=1)
    point, numbers = point.strip(), split_numbers("".join(rest))
    if len(numbers) not in (2, 3, 5):
        raise ValueError(
            f"--pin must be POINT,X,Y or POINT,X,Y,SIGMA or POINT,X,Y,XX,XY,YY, not {text!r}"
        )
    folded = [name.casefold() for name in names]
    if not point.isdecimal() and point.casefold() not in folded:
        raise ValueError(f"--pin {text}: {point!r} is not a point's number from 0, nor its name")
    index = int(point) if point.isdecimal() else folded.index(point.casefold())
    x, y, *spread = numbers
    if len(spread) == 3:
        return Pin(index, (x, y), covariance=[spread[:2], spread[1:]])
    return Pin(index, (x, y), spread[0] if spread else None)


def _image_paths(sources: Sequence[Path]) -> list[Path]:
    from livemorph.formats import VIDEO_SUFFIXES, list_images

    paths = []
    for source in sources:
        if source.is_file() and source.suffix.lower() in VIDEO_SUFFIXES:
            raise ValueError(f"{source} is a video: `livemorph track` takes those")
        found = list_images(source) if source.is_dir() else [source]
        if not found:
            raise ValueError(f"{source} holds no image")
        paths += found
    return list(dict.fromkeys(paths))


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not path.suffix


def _check_output(outputs: Outputs, output: Path | None, paths: list[Path]) -> None:
    if output and _is_folder(output):
        outputs.folder(output, (f"{path.stem}.pts" for path in paths))
    elif output and output.suffix.lower() == ".pts" and len(paths) > 1:
        raise ValueError(f"{output} holds one shape only; write to a folder, a .csv or a .json")
    else:
        outputs.file(output, (".csv", ".json", ".pts"))


def _overlay_paths(outputs: Outputs, overlay: Path | None, paths: list[Path]) -> dict[Path, Path]:
    if overlay is None:
        return {}
    if _is_folder(overlay):
        pictures = {path: overlay / f"{path.stem}.fit.jpg" for path in paths}
        outputs.folder(overlay, (picture.name for picture in pictures.values()))
        return pictures
    if len(paths) > 1:
        raise ValueError(f"--overlay must be a folder for {len(paths)} images, not {overlay}")
    outputs.file(overlay, PICTURE_SUFFIXES)
    return {paths[0]: overlay}


def _json_line(path: Path, result: Fit) -> str:
    return json.dumps(
        {
            "image": str(path),
            "lost": result.lost,
            "confidence": round(result.confidence, 3),
            "points": result.points.round(3).tolist(),
            "point_confidence": result.point_confidence.astype(float).round(3).tolist(),
        }
    )
