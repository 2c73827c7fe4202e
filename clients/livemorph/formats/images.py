"""Image files: upright, at their own depth and with their own channels."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import PIL.Image

from livemorph.model import Image, Points
from livemorph.model.sample import MAX_SIDE, check_image

from .atomic import replacing
from .text import natural_key

MAX_PIXELS = 150_000_000
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp"),
    *(".pgm", ".ppm", ".pbm", ".pnm", ".pfm", ".jp2", ".gif"),
)

PathLike = str | os.PathLike[str]

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "WEBP", "JPEG2000")  # and TIFF
_WIDTH, _HEIGHT, _ORIENTATION = 256, 257, 274  # TIFF and EXIF tags
_TURNS = {  # orientation: transpose, then mirror x, then mirror y
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


@dataclass(frozen=True)
class Header:
    """An image file's width and height as stored, and the turn that sets it upright."""

    stored: tuple[int, int]
    turn: tuple[bool, bool, bool] | None
    is_tiff: bool

    @property
    def size(self) -> tuple[int, int]:
        """Width and height when upright."""
        return self.stored[::-1] if self.turn and self.turn[0] else self.stored

    def upright(self, points: Points) -> Points:
        """Move points from the stored pixels to the upright ones."""
        transpose, *mirror = self.turn or (False, False, False)
        points = points[:, ::-1] if transpose else points
        return np.where(mirror, np.subtract(self.size, 1) - points, points)


def read_header(path: PathLike) -> Header:
    """Read no pixels, and refuse an image that would be too large to decode."""
    with Path(path).open("rb") as file:
        try:
            header = _header(file)
        except PIL.Image.DecompressionBombError:
            raise ValueError(f"{path} has over {MAX_PIXELS:,} pixels") from None
        except (OSError, ValueError, SyntaxError, KeyError, TypeError, struct.error):
            raise ValueError(f"{path} is not an image of a known kind, or is damaged") from None
    width, height = header.stored
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ValueError(
            f"{path} is {width}x{height}; the limits are {MAX_PIXELS:,} pixels "
            f"and {MAX_SIDE:,} a side"
        )
    return header


def _header(file: BinaryIO) -> Header:
    tags = PIL.Image.Exif()
    is_tiff = file.read(2) in (b"II", b"MM")
    file.seek(0)
    if is_tiff:  # Pillow reads the tags of float colour TIFFs, but will not open them
        tags.load_from_fp(file)
        size = int(tags[_WIDTH]), int(tags[_HEIGHT])
    else:
        image = PIL.Image.open(file, formats=_FORMATS)
        size = image.size
        try:
            tags.load(image.info.get("exif", b""))
        except (SyntaxError, struct.error):
            return Header(size, None, is_tiff)  # viewers show it unturned too
    return Header(size, _TURNS.get(tags.get(_ORIENTATION, 1)), is_tiff)


def read_image(path: PathLike) -> Image:
    """Grey, BGR or BGRA, of the file's own depth, turned as its EXIF orientation says."""
    header = read_header(path)
    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        image = None
    if image is None:
        raise ValueError(f"{path} is damaged, or of a kind that OpenCV cannot decode")
    if header.turn is None or header.is_tiff:  # OpenCV turns a TIFF whatever the flags
        return image
    transpose, mirror_x, mirror_y = header.turn
    turned: Image = cv2.transpose(image) if transpose else image
    if mirror_x or mirror_y:
        turned = cv2.flip(turned, -1 if mirror_x and mirror_y else int(mirror_x))
    return turned


def write_image(path: PathLike, image: Image) -> None:
    """Write atomically, in the format that the extension names. Never reduces the depth."""
    path = Path(path)
    check_image(image)
    suffix = path.suffix.lower()
    if suffix not in IMAGE_SUFFIXES or not cv2.haveImageWriter(f"image{suffix}"):
        raise ValueError(f"{path} must end in an image's extension, such as .png, .jpg or .tif")
    deep = image.dtype == np.uint16 and suffix in (".png", ".pgm", ".ppm", ".pnm")
    tiff = suffix in (".tif", ".tiff") and image.dtype in (np.uint16, np.float32, np.float64)
    if not (image.dtype == np.uint8 or deep or tiff):
        raise ValueError(f"{path} cannot hold {image.dtype}; .png holds uint16, .tif floats too")
    # OpenCV's default for a float colour TIFF is lossy.
    options = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if image.dtype.kind == "f" else []
    try:
        encoded, data = cv2.imencode(suffix, image, options)
    except cv2.error:
        encoded = False
    if not encoded:
        raise ValueError(f"{path} cannot hold an image of shape {image.shape}")
    with replacing(path) as draft:
        draft.write_bytes(data.tobytes())


def list_images(folder: PathLike) -> list[Path]:
    """A folder's images, with 2 before 10. Hidden files are left out."""
    names = [
        entry.name
        for entry in os.scandir(folder)
        if entry.name.lower().endswith(IMAGE_SUFFIXES) and entry.name[0] != "." and entry.is_file()
    ]
    return [Path(folder, name) for name in sorted(sorted(names), key=natural_key)]
