"""Set an annotation on its image: from the file's axes to upright pixels."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from livemorph.model import Points, Sample

from .finder import Finder
from .images import Header
from .records import Annotation, Record


def place(
    annotation: Annotation, file: Path, finder: Finder, header_of: Callable[[Path], Header]
) -> Record:
    """Raises ValueError for bad points. A record whose image is unusable is still a shape."""
    checked = Sample(None, annotation.points, contours=annotation.contours, names=annotation.names)
    points, path, frame, absence = checked.points, None, None, ""
    if points.shape[1] == 2:
        header = None
        try:
            found, frame = finder.locate(annotation, file)
            header = header_of(found) if frame is None else None
            _check_size(annotation, header, found)
            path = found
        except (ValueError, OSError) as error:
            header, absence = None, str(error)
        points = _in_pixels(points, annotation, header)
    return Record(
        points,
        path,
        frame if path else annotation.frame,
        checked.contours,
        checked.names,
        f"{file}:{annotation.line}",
        absence,
        fractional=annotation.axes == "fractions" and path is None,
    )


def _check_size(annotation: Annotation, header: Header | None, path: Path) -> None:
    if header and annotation.size and annotation.size not in (header.size, header.stored):
        stated, actual = ("{}x{}".format(*size) for size in (annotation.size, header.size))
        raise ValueError(f"the points are for an image of {stated}, but {path} is {actual}")


def _in_pixels(points: Points, annotation: Annotation, header: Header | None) -> Points:
    if annotation.axes == "fractions":
        return points * np.array(header.size) if header else points
    reach = np.fmax.reduce(points)
    if annotation.axes == "upward":
        bottom = header.size[1] - 1 if header else 0
        points = np.column_stack([points[:, 0], bottom - points[:, 1]])
    if header is None or header.turn is None:
        return points
    if annotation.size and header.size != header.stored:
        return points if annotation.size == header.size else header.upright(points)
    fits_upright, fits_stored = (reach <= header.size).all(), (reach <= header.stored).all()
    unrotated = annotation.axes == "unrotated"
    if fits_upright != fits_stored and fits_stored != unrotated:
        way = "with" if unrotated else "without"
        raise ValueError(
            f"the points fit the photo only {way} its EXIF rotation, against the format's custom; "
            "save the photo as it was shown for labelling, with no orientation tag"
        )
    return header.upright(points) if unrotated else points
