"""How commands read annotations: with a progress bar, and an account of what was skipped."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import click
from tqdm import tqdm

if TYPE_CHECKING:
    from livemorph.formats import Record, Skipped
    from livemorph.model import Sample

_Item = TypeVar("_Item")


class Reading:
    """Prints each skipped record to stderr as it is met, and their count on leaving.

    with Reading() as reading:
        model = build(reading.samples(path))
    """

    def __init__(self) -> None:
        self.skipped = 0

    def samples(self, *paths: Path | str, shapes_only: bool = False) -> Iterator[Sample]:
        from livemorph.formats import read_samples

        return _progress(read_samples(*paths, on_skip=self.skip, shapes_only=shapes_only))

    def records(self, *paths: Path | str) -> Iterator[Record]:
        """For workers to decode. Pass what they skip to `skip`."""
        from livemorph.formats import read_records

        return _progress(read_records(*paths, on_skip=self.skip))

    def skip(self, skipped: Skipped) -> None:
        self.skipped += 1
        tqdm.write(f"skipped {skipped}", file=sys.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.skipped:
            plural = "" if self.skipped == 1 else "s"
            click.echo(f"Skipped {self.skipped} record{plural}.", err=True)


def _progress(items: Iterable[_Item]) -> Iterator[_Item]:
    # disable=None shows the bar on a terminal only, so that logs stay clean.
    yield from tqdm(items, desc="Reading", unit=" samples", disable=None, leave=False)
