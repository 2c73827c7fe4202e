"""The side-by-side video's frames: two views, a caption and a trace of the errors."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont

from livemorph.fitting import Fit
from livemorph.model import Array

from ..overlay import paint_fit
from .canvas import bgr
from .contest import ERROR_RANGE, Contestant
from .scene import HEIGHT, WIDTH
from .story import FRAMES, Moment

_PAPER, _CARD, _GRID, _TEXT, _FAINT = "14161d", "1e222c", "343a48", "f2f4f8", "98a0b3"
_TAUGHT, _LOST = "2c3446", "ff5d5d"
_GAP, _TOP = 16, 56
_FILM_WIDTH = 2 * WIDTH + 3 * _GAP
_SCORES = _TOP + HEIGHT  # the top of the strip under each view
_TRACE_TOP, _TRACE_BOTTOM = _SCORES + 84, _SCORES + 184
_TRACE_LEFT, _TRACE_RIGHT = 58, _FILM_WIDTH - _GAP


class Film:
    """What stays from frame to frame, the trace included, is drawn once on a sheet."""

    def __init__(self, contestants: Sequence[Contestant]) -> None:
        self._contestants = contestants
        self._sheet = sheet = np.empty((_TRACE_BOTTOM + _GAP, _FILM_WIDTH, 3), np.uint8)
        sheet[:] = bgr(_PAPER)
        sheet[_TRACE_TOP:_TRACE_BOTTOM, _TRACE_LEFT:_TRACE_RIGHT] = bgr(_CARD)
        for column, contestant in enumerate(contestants):
            left = _left(column)
            sheet[_SCORES : _SCORES + 44, left : left + WIDTH] = bgr(_CARD)
            sheet[_SCORES : _SCORES + 3, left : left + WIDTH] = bgr(contestant.colour)
            _write(
                sheet, contestant.name, left + 12, _SCORES + 12, 18, contestant.colour, bold=True
            )
        for level in (1, 10):
            _write(
                sheet, f"{level}%", _TRACE_LEFT - 8, int(_row(level)) - 8, 13, _FAINT, right=True
            )
        for text, x, right in [
            ("Error, in % of the distance between the outer eye corners", _TRACE_LEFT, False),
            ("Shaded: both get the same labels. Generated scene.", _TRACE_RIGHT, True),
        ]:
            _write(sheet, text, x, _TRACE_TOP - 23, 13, _FAINT, right=right)
        self._pens: dict[int, tuple[float, float]] = {}

    def frame(self, moment: Moment, fits: Sequence[Fit]) -> Array:
        self._extend_trace(moment)
        film = self._sheet.copy()
        _write(film, moment.act.caption, _GAP, 15, 21, _TEXT, bold=True)
        state = "Labels on one frame in five" if moment.taught else "No more labels"
        _write(film, state, _TRACE_RIGHT, 20, 16, _TEXT if moment.taught else _FAINT, right=True)
        for column, (contestant, fit) in enumerate(zip(self._contestants, fits, strict=True)):
            left, view = _left(column), np.array(moment.truth.image)
            paint_fit(view, fit)
            film[_TOP:_SCORES, left : left + WIDTH] = view
            if fit.version:
                _write(film, f"version {fit.version}", left + 160, _SCORES + 15, 15, _FAINT)
            if recent := [error for error in contestant.errors[-5:] if not np.isnan(error)]:
                text, colour = ("lost", _LOST) if fit.lost else (f"error {recent[-1]:.1f}%", _TEXT)
                _write(film, text, left + WIDTH - 12, _SCORES + 12, 18, colour, right=True)
        return film

    def _extend_trace(self, moment: Moment) -> None:
        count = len(self._contestants[0].errors)
        step = (_TRACE_RIGHT - _TRACE_LEFT) / FRAMES
        x = _TRACE_LEFT + step * count
        strip = self._sheet[:, round(x - step) : round(x)]
        if moment.taught:
            strip[_TRACE_TOP:_TRACE_BOTTOM] = bgr(_TAUGHT)
        strip[[int(_row(1)), int(_row(10))]] = bgr(_GRID)
        if moment.labelled:
            return
        for column, contestant in enumerate(self._contestants):
            end = x - 2, _row(contestant.errors[-1])
            line = np.round(np.array([self._pens.get(column, end), end]) * 16).astype(np.int32)
            colour = bgr(contestant.colour).tolist()
            cv2.polylines(self._sheet, [line], False, colour, 2, cv2.LINE_AA, 4)
            self._pens[column] = end


def _left(column: int) -> int:
    return _GAP + column * (WIDTH + _GAP)


def _row(error: float) -> float:
    height = np.log(max(error, ERROR_RANGE[0]))
    return float(np.interp(height, np.log(ERROR_RANGE), (_TRACE_BOTTOM - 3, _TRACE_TOP + 3)))


def _write(
    image: Array, text: str, x: int, y: int, size: int, colour: str,
    *, bold: bool = False, right: bool = False,
) -> None:  # fmt: skip
    ink = _lettering(text, size, bold)
    height, width = ink.shape
    part = image[y : y + height, x - width * right :][:, :width]
    part[:] = cv2.blendLinear(np.full_like(part, bgr(colour)), part, ink, 1 - ink)


@lru_cache(maxsize=256)
def _lettering(text: str, size: int, bold: bool) -> Array:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)
    picture = Picture.new("L", (round(font.getlength(text)) + 1, round(1.3 * size)))
    ImageDraw.Draw(picture).text((0, 0), text, 255, font)
    return np.asarray(picture, np.float32) / 255
