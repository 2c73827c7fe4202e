"""Checking, before long work, that a command may write where it was told to."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from livemorph.formats import Record

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
PLOT_SUFFIXES = (*PICTURE_SUFFIXES, ".svg", ".pdf")
_RESULT = re.compile(rb'^(image|frame),.*,confidence,(.*,)?lost\b|"confidence": .*"lost": false')

force_option = click.option(
    "--force", is_flag=True, help="Replace output files that exist, but never inputs or labels."
)


class Outputs:
    """The files that one run of a command is going to write."""

    def __init__(self, inputs: Iterable[Path], force: bool = False) -> None:
        self._inputs = {_identity(path) for path in inputs}
        self._claimed: set[Path] = set()
        self._replaced: set[tuple[int, int]] = set()
        self._force = force

    def file(self, path: Path | None, suffixes: tuple[str, ...] = ()) -> None:
        if path is None:
            return
        if suffixes and path.suffix.lower() not in suffixes:
            raise ValueError(f"{path} must end in one of {', '.join(suffixes)}")
        _check_folder(path.parent, path)
        self._claim(path)

    def model(self, path: Path) -> None:
        """Only an older model makes way, and needs no --force."""
        _check_folder(path.parent, path)
        if self._reserve(path) and not _is_model(path):
            raise FileExistsError(f"{path} exists and is not a model; write to another file")

    def folder(self, path: Path, names: Iterable[str]) -> None:
        """The folder itself need not exist yet."""
        _check_folder(path if path.exists() else path.parent, path)
        for name in names:
            self._claim(path / name)

    def spare(self, record: "Record") -> "Record":
        """Pass a record on, unless an output would replace its image."""
        if record.path and self._replaced and _identity(record.path) in self._replaced:
            raise ValueError(f"{record.path} is an input of this command; write to another file")
        return record

    def _claim(self, path: Path) -> None:
        if not self._reserve(path):
            return
        if _holds_labels(path):
            raise FileExistsError(f"{path} may hold labels; remove it, or write to another file")
        if not self._force:
            raise FileExistsError(f"{path} exists; --force replaces it")

    def _reserve(self, path: Path) -> bool:
        """Whether there is anything at the path to lose."""
        if path.resolve() in self._claimed:
            raise ValueError(f"two results would be written to {path}")
        self._claimed.add(path.resolve())
        if not path.exists():
            return False
        if _identity(path) in self._inputs:
            raise ValueError(f"{path} is an input of this command; write to another file")
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file")
        self._replaced.add(_identity(path))
        return path.stat().st_size > 0


def _identity(path: Path) -> tuple[int, int]:
    """The same through links, and in any letter case where the disk ignores case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_folder(folder: Path, path: Path) -> None:
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write {path}: {folder} is read-only")


def _holds_labels(path: Path) -> bool:
    """A fit's results say how sure it was and whether it was lost. A .pts file cannot."""
    from livemorph.formats import ANNOTATION_SUFFIXES

    if path.resolve().suffix.lower() not in ANNOTATION_SUFFIXES:
        return False
    with path.open("rb") as file:
        return not any(map(_RESULT.search, file))


def _is_model(path: Path) -> bool:
    from livemorph.model import Model

    with suppress(ValueError, OSError):
        return path.is_file() and bool(Model.load(path))
    return False
