"""Timing calls, and reporting tables."""

from pathlib import Path
from time import perf_counter

import numpy as np

RESULTS = Path(__file__).parent / "results"


def timed(function, *arguments, **options):
    """A call's result, and its seconds."""
    start = perf_counter()
    result = function(*arguments, **options)
    return result, perf_counter() - start


def typical(function, *arguments, repeats=15, **options):
    """The median seconds of a call."""
    return np.median([timed(function, *arguments, **options)[1] for _ in range(repeats)])


def ms(seconds):
    return np.format_float_positional(1000 * seconds, 3, fractional=False, trim="-")


class Tables:
    """Markdown tables, printed and kept in results/NAME.md."""

    def __init__(self, name, folder=RESULTS):
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._text = folder / f"{name}.md", ""

    def table(self, title, header, rows):
        lines = [header, ["---"] * len(header), *rows]
        text = f"{title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        print(text, flush=True)
        self._text += text + "\n"
        self.path.write_text(self._text, encoding="utf-8")
