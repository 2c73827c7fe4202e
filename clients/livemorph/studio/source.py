"""The frames to work on. The page names them by number only, never by path."""

import base64
import os
from functools import lru_cache
from pathlib import Path

import cv2

from livemorph.formats import IMAGE_SUFFIXES, Record, Video, list_images, read_image
from livemorph.model import Image
from livemorph.model.pyramid import Pyramid, whole


class Folder:
    """The images of a folder and its subfolders, or one image alone."""

    fps = None

    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = path if path.is_dir() else path.parent
        found = _images_under(path) if path.is_dir() else [path]
        self._files = [file for file in found if self._holds(file)]
        self.outside = len(found) - len(self._files)
        """How many images were left out, being links to somewhere else."""
        if not self._files:
            links = f", only {self.outside} links to images outside it" if self.outside else ""
            raise ValueError(f"{path} holds no images{links}")
        self._indices = {file: index for index, file in enumerate(self._files)}
        self.count = len(self._files)
        self.default_output = self._root / "studio.csv"

    def name(self, index: int) -> str:
        return printable(self._files[index].relative_to(self._root))

    def key(self, index: int) -> Path | int:
        return self._files[index]

    def index_of(self, record: Record) -> int | None:
        path = record.path
        return None if path is None else self._indices.get(path.parent.resolve() / path.name)

    def read(self, index: int, reader: str) -> Image:
        if not self._holds(self._files[index]):
            raise ValueError(f"{self.name(index)} is now a link to a file outside the folder")
        return read_image(self._files[index])

    def _holds(self, file: Path) -> bool:
        return file.resolve().is_relative_to(self._root)


class Clip:
    """The frames of a video file."""

    outside = 0

    def __init__(self, path: Path) -> None:
        self.path = path
        # Each kind of reader keeps its own place, so that playing does not seek at every frame.
        self._video = lru_cache(lambda reader: Video(path))
        self.count = self._video("annotate").count
        self.fps = self._video("annotate").fps or 25.0
        self.default_output = path.with_name(f"{path.stem}.studio.csv")

    def name(self, index: int) -> str:
        return f"Frame {index}"

    def key(self, index: int) -> Path | int:
        return index

    def index_of(self, record: Record) -> int | None:
        ours = record.path is not None and record.path.resolve() == self.path
        return record.frame if ours and (record.frame or 0) < self.count else None

    def read(self, index: int, reader: str) -> Image:
        return self._video(reader).frame(index).image


Source = Folder | Clip


def open_source(path: Path) -> Source:
    path = path.resolve(strict=True)
    return Folder(path) if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES else Clip(path)


def printable(name: object) -> str:
    """A file's name need not be valid Unicode."""
    return str(name).encode(errors="replace").decode()


def to_jpeg(image: Image, side: int, quality: int = 85) -> bytes:
    """An 8-bit picture of any image, at most `side` pixels each way."""
    height, width = image.shape[:2]
    scale = min(side / max(height, width), 1)
    pixels = Pyramid(image, whole(image), 1, colour=True).layer(0).pixels
    if scale < 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        method = cv2.INTER_AREA if scale < 0.2 else cv2.INTER_LINEAR
        pixels = cv2.resize(pixels, size, interpolation=method)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def as_address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _images_under(root: Path) -> list[Path]:
    images = []
    for folder, inner, _ in os.walk(root):
        inner[:] = sorted(name for name in inner if name[0] != ".")
        images += list_images(folder)
    return images
