"""Checking, before long work, that a command may write where it was told to."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
PLOT_SUFFIXES = (*PICTURE_SUFFIXES, ".svg", ".pdf")

force_option = click.option(
    "--force", is_flag=True, help="Replace output files that exist, unless named as inputs."
)


class Outputs:
    """The files that one run of a command is going to write."""

    def __init__(self, inputs: Iterable[Path], force: bool) -> None:
        self._inputs = {_identity(path) for path in inputs}
        self._claimed: set[Path] = set()
        self._force = force

    def file(self, path: Path | None, suffixes: tuple[str, ...] = ()) -> None:
        if path is None:
            return
        if suffixes and path.suffix.lower() not in suffixes:
            raise ValueError(f"{path} must end in one of {', '.join(suffixes)}")
        _check_folder(path.parent, path)
        self._claim(path, self._force)

    def model(self, path: Path) -> None:
        """An older model makes way without --force."""
        _check_folder(path.parent, path)
        self._claim(path, self._force or _is_model(path))

    def folder(self, path: Path, names: Iterable[str]) -> None:
        """The folder itself need not exist yet."""
        _check_folder(path if path.exists() else path.parent, path)
        for name in names:
            self._claim(path / name, self._force)

    def _claim(self, path: Path, may_replace: bool) -> None:
        if path.resolve() in self._claimed:
            raise ValueError(f"two results would be written to {path}")
        self._claimed.add(path.resolve())
        if not path.exists():
            return
        if _identity(path) in self._inputs:
            raise ValueError(f"{path} is an input of this command; write to another file")
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file")
        if path.stat().st_size and not may_replace:
            raise FileExistsError(f"{path} exists; --force replaces it")


def _identity(path: Path) -> tuple[int, int]:
    """The same through links, and in any letter case where the disk ignores case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_folder(folder: Path, path: Path) -> None:
    if not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write {path}: {folder} is read-only")


def _is_model(path: Path) -> bool:
    from livemorph.model import Model

    with suppress(ValueError, OSError):
        return path.is_file() and bool(Model.load(path))
    return False
