"""Write points as CSV, .pts or COCO, so that the readers give them back."""

import csv
import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from livemorph.model import Points
from livemorph.model.sample import Contours

from . import pts
from .atomic import replacing
from .columns import read_header as read_titles
from .contours import edges
from .images import PathLike, read_header

Key = int | PathLike
"""A frame's number, or the path of an image as the caller would open it."""
Extra = dict[str, float | str | None]


class PointWriter(ABC):
    """Takes one object at a time. Get one from `open_writer`."""

    _streams = False

    def __init__(
        self, path: Path, names: Sequence[str], contours: Contours, video: PathLike | None
    ) -> None:
        self.path, self._names, self._contours = path, tuple(names), contours
        self._video = None if video is None else self._relative(video)
        self._layout: tuple[object, ...] | None = None

    def write(self, key: Key, points: ArrayLike, **extra: float | str | None) -> None:
        """Extra values become columns. An object with `lost=True` is never read as a label."""
        array = np.array(points, dtype=np.float64)
        if array.size == 0 and extra.get("lost"):  # a tracker that has no model yet
            return
        if array.ndim != 2 or array.shape[1] not in (2, 3) or np.isinf(array).any():
            raise ValueError(f"points must be (n, 2) or (n, 3) and not infinite: {array.shape}")
        name = int(key) if isinstance(key, int | np.integer) else Path(key)
        layout = "frame" if isinstance(name, int) else "image", array.shape, sorted(extra)
        if self._layout not in (None, layout):
            raise ValueError(f"every row must be like the first, {self._layout}, not {layout}")
        if self._names and len(self._names) != len(array):
            raise ValueError(f"there are {len(self._names)} names for {len(array)} points")
        self._add(
            name, array, {k: v.item() if isinstance(v, np.generic) else v for k, v in extra.items()}
        )
        self._layout = layout

    @abstractmethod
    def _add(self, key: int | Path, points: Points, extra: Extra) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        """An interrupt keeps what was written. An error leaves a whole-file format untouched."""
        if kind is None or (self._layout and (kind is KeyboardInterrupt or self._streams)):
            self.close()

    def _relative(self, path: PathLike) -> str:
        given = Path(path)
        name = Path(
            os.path.relpath(given.parent.resolve() / given.name, self.path.parent.resolve())
        )
        # With ./ before it, no spreadsheet takes a name for a formula or a number.
        text = name.as_posix()
        return (
            text if text.startswith("../") or (text[0].isalnum() and name.suffix) else f"./{text}"
        )


class _CsvWriter(PointWriter):
    """Each row reaches the file at once. An old file stays until the first row comes."""

    _streams = True
    _file = None
    _extras: tuple[str, ...] = ()

    def _add(self, key: int | Path, points: Points, extra: Extra) -> None:
        video = {"video": self._video} if self._video and isinstance(key, int) else {}
        if self._file is None:
            self._extras = tuple(extra)
            titles = ["frame" if isinstance(key, int) else "image", *self._titles(points)]
            self._file = self.path.open("w", encoding="utf-8", newline="", buffering=1)
            self._rows = csv.writer(self._file, lineterminator="\n")
            self._rows.writerow([*titles, *map(_cell, self._extras), *video])
        if points.shape[1] == 2:  # these two would be read back as missing points
            points[(points == 0).all(axis=1)] = -0.0
            points[(points == -1).all(axis=1)] = np.nextafter(-1, 0)
        cells = [
            _cell(value) for value in (*points.ravel().tolist(), *map(extra.get, self._extras))
        ]
        name = key if isinstance(key, int) else self._relative(key)
        self._rows.writerow([name, *cells, *video.values()])

    def _titles(self, points: Points) -> list[str]:
        axes = "xyz"[: points.shape[1]]
        named = [f"{name}_{axis}" for name in self._names for axis in axes]
        with suppress(ValueError):
            plain = all(name[:1].isalpha() and name.isprintable() for name in self._names)
            if named and plain and read_titles(named).names == self._names:
                return named
        return [f"{axis}{index}" for index in range(len(points)) for axis in axes]

    def close(self) -> None:
        if self._file is None:
            self.path.write_bytes(b"")
        else:
            self._file.close()


def _cell(value: float | str | None) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    if value is None or math.isnan(value):
        return ""
    return int(value) if isinstance(value, bool) else value


class _PtsWriter(PointWriter):
    """One shape in a .pts file, or a folder with a file for each image or frame."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._texts: dict[Path, str] = {}

    def _add(self, key: int | Path, points: Points, extra: Extra) -> None:
        if extra.get("lost"):
            return
        stem = f"frame_{key:06}" if isinstance(key, int) else key.stem
        file = self.path if self.path.suffix.lower() == ".pts" else self.path / f"{stem}.pts"
        if file in self._texts:
            raise ValueError(f"{file} holds one shape only; write to a folder, a .csv or a .json")
        self._texts[file] = pts.dumps(points)

    def close(self) -> None:
        for file, text in self._texts.items():
            file.parent.mkdir(exist_ok=True)
            with replacing(file) as draft:
                draft.write_text(text, encoding="utf-8")
        self._texts.clear()


class _CocoWriter(PointWriter):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._images: dict[int | Path, dict[str, object]] = {}
        self._annotations: list[str] = []

    def _add(self, key: int | Path, points: Points, extra: Extra) -> None:
        if points.shape[1] != 2:
            raise ValueError("COCO holds 2D points only; write a .csv or a .pts")
        self._names = self._names or tuple(map(str, range(len(points))))
        if key not in self._images:
            self._images[key] = {"id": len(self._images) + 1, **self._describe(key)}
        known = ~np.isnan(points).any(axis=1)
        if extra.get("lost") or not known.any():
            return
        corner, size = points[known].min(axis=0), np.ptp(points[known], axis=0)
        triples = ([0, 0, 0] if math.isnan(x + y) else [x, y, 2] for x, y in points.tolist())
        annotation = {
            "id": len(self._annotations) + 1,
            "image_id": self._images[key]["id"],
            "category_id": 1,
            "keypoints": [value for triple in triples for value in triple],
            "num_keypoints": int(known.sum()),
            "bbox": [*corner.tolist(), *size.tolist()],
            "area": float(size.prod()),
            "iscrowd": 0,
            "attributes": {name: None if v != v else v for name, v in extra.items()},
        }
        self._annotations.append(json.dumps(annotation))

    def _describe(self, key: int | Path) -> dict[str, object]:
        if isinstance(key, int):
            video = self._video or self.path.stem
            return {"file_name": f"frame_{key:06}.png", "video": video, "frame_id": key}
        entry: dict[str, object] = {"file_name": self._relative(key)}
        with suppress(ValueError, OSError):
            entry["width"], entry["height"] = read_header(key).size
        return entry

    def close(self) -> None:
        skeleton = [[int(a) + 1, int(b) + 1] for a, b in edges(self._contours)]
        category = {"id": 1, "name": "object", "keypoints": self._names, "skeleton": skeleton}
        images = ",\n".join(map(json.dumps, self._images.values()))
        annotations = ",\n".join(self._annotations)
        with replacing(self.path) as draft:
            draft.write_text(
                f'{{"info": {{}}, "categories": [{json.dumps(category)}],\n'
                f'"images": [\n{images}\n],\n"annotations": [\n{annotations}\n]}}\n',
                encoding="utf-8",
            )


def open_writer(
    path: PathLike,
    *,
    names: Sequence[str] = (),
    contours: Contours = (),
    video: PathLike | None = None,
) -> PointWriter:
    """A writer of .csv, .json (COCO) or .pts; a path with no extension is a folder of .pts.

    Give `video` if the frames' video does not lie beside the file under the same stem.
    """
    path = Path(path)
    kinds: dict[str, type[PointWriter]] = {
        ".csv": _CsvWriter,
        ".json": _CocoWriter,
        ".pts": _PtsWriter,
        "": _PtsWriter,
    }
    kind = _PtsWriter if path.is_dir() else kinds.get(path.suffix.lower())
    if kind is None:
        raise ValueError(f"{path} must end in .csv, .json or .pts, or be a folder for .pts files")
    place = path if path.exists() else path.parent
    if not os.access(place, os.W_OK):
        raise OSError(f"cannot write {path}: {place} is missing or read-only")
    return kind(path, names, contours, video)


def write_points(
    path: PathLike,
    objects: Iterable[tuple[Key, ArrayLike]],
    *,
    names: Sequence[str] = (),
    contours: Contours = (),
    video: PathLike | None = None,
) -> None:
    """Write pairs of key and points at once. Each file is replaced atomically, a CSV too."""
    path = Path(path)
    whole = replacing(path) if path.suffix.lower() == ".csv" else nullcontext(path)
    with whole as file, open_writer(file, names=names, contours=contours, video=video) as writer:
        for key, points in objects:
            writer.write(key, points)
