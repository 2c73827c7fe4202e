"""Find the image or video that an annotation names, however it was spelt or moved."""

import os
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from .images import IMAGE_SUFFIXES
from .records import Annotation
from .video import VIDEO_SUFFIXES

_ANNOTATION_FOLDERS = {"annotations", "annotation", "annot", "labels", "landmarks", "points"}


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str, suffixes: tuple[str, ...]) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(suffixes) else name


class Finder:
    """Remembers the folders it has listed, so it lives for one reading of one source.

    `chosen` is an image or video that the user named, which wins over others of its stem.
    """

    def __init__(self, chosen: Path | None = None) -> None:
        self._chosen = chosen
        self._listing = lru_cache(maxsize=64)(self._list)
        self._file = Path()
        self._moved: dict[Path, str] = {}

    def locate(self, annotation: Annotation, file: Path) -> tuple[Path, int | None]:
        """The image, or the video and frame. Raises ValueError if there is none, or several."""
        for name in annotation.images:
            if found := self.find(name, file, IMAGE_SUFFIXES):
                return found, None
        if annotation.frame is not None:
            for name in annotation.videos:
                if found := self.find(name, file, VIDEO_SUFFIXES):
                    return found, annotation.frame
            raise ValueError(f"no video named {annotation.videos[-1]} was found")
        if annotation.images:
            raise ValueError(f"no image named {annotation.images[0]} was found")
        raise ValueError("it names no image or frame")

    def has_image(self, annotation: Annotation, file: Path) -> bool:
        try:
            return self.locate(annotation, file)[1] is None
        except ValueError:
            return False

    def find(self, name: str, file: Path, suffixes: tuple[str, ...]) -> Path | None:
        """Look for a name that is written in `file`."""
        written = PureWindowsPath(name)  # splits at both kinds of slash
        if not written.name:
            return None
        given = file.parent / written.as_posix()
        if given.suffix.lower() in suffixes and os.path.isfile(given):  # noqa: PTH113 never raises
            return given
        folders = [part.replace("\\", "/") for part in written.parts[:-1]]
        bases = list(self._bases(file))
        for dropped in range(len(folders) + 1):
            for base in bases:
                folder = self._descend(base, folders[dropped:])
                if folder and (found := self._match(folder, written.name, suffixes)):
                    return self._claim(found, name, file) if dropped else found
            if folders and self._descend(file.parent, folders[dropped:]):
                break  # its folder is there, so a file of that name elsewhere is another image
        return None

    def _claim(self, found: Path, name: str, file: Path) -> Path:
        """With their folders dropped, a/1.jpg and b/1.jpg must not become one image."""
        if file != self._file:
            self._file, self._moved = file, {}
        folder = _fold(PureWindowsPath(name).parent.as_posix())
        if self._moved.setdefault(found, folder) != folder:
            raise ValueError(f"{name} was not found; {found} is taken to be another folder's")
        return found

    def _bases(self, file: Path) -> Iterator[Path]:
        """Beside the file, then where COCO and CVAT exports keep their images."""
        subset = file.stem.rpartition("_")[2]
        roots = [file.parent]
        if file.parent.absolute().name.lower() in _ANNOTATION_FOLDERS:
            roots.append(file.parent.absolute().parent)
        yield file.parent
        for root in roots:
            for parts in (["images", subset], ["images"], [subset]):
                if folder := self._descend(root, parts):
                    yield folder
        yield from roots[1:]

    def _descend(self, folder: Path, parts: list[str]) -> Path | None:
        for part in parts:
            if part in ("..", "/"):
                folder /= part
                continue
            names = [n for n in self._listing(folder).get(_fold(part), ()) if n.endswith("/")]
            if f"{part}/" not in names and len(names) != 1:
                return None
            folder /= part if f"{part}/" in names else names[0]
        return folder

    def _match(self, folder: Path, name: str, suffixes: tuple[str, ...]) -> Path | None:
        stem = _stem(name, suffixes)
        alike = [
            other
            for other in self._listing(folder).get(_fold(stem), ())
            if other.lower().endswith(suffixes)
        ]
        best = (
            [other for other in alike if other == name]
            or [other for other in alike if folder / other == self._chosen]
            or [other for other in alike if _fold(other) == _fold(name)]
            or [other for other in alike if _stem(other, suffixes) == stem]
            or alike
        )
        if len(best) > 1:
            raise ValueError(f"{name} could be any of {', '.join(sorted(best))}; keep one")
        return folder / best[0] if best else None

    @staticmethod
    def _list(folder: Path) -> dict[str, list[str]]:
        """Names by their folded stems. A folder's name ends in a slash."""
        listing: dict[str, list[str]] = {}
        try:
            for entry in os.scandir(folder):
                if entry.is_dir():
                    listing.setdefault(_fold(entry.name), []).append(f"{entry.name}/")
                elif entry.is_file():
                    listing.setdefault(_fold(entry.name.rpartition(".")[0]), []).append(entry.name)
        except OSError:
            pass  # the image is then reported as not found
        return listing
