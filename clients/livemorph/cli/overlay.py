"""Drawing fits on images."""

import cv2
import numpy as np

from livemorph.fitting import Fit
from livemorph.model import Image
from livemorph.model.pyramid import Pyramid, whole

DOUBTFUL = 0.35
"""The point confidence below which a point is drawn as a ring."""

# Blue, green, red. Shape and brightness differ too, for those who confuse red with green.
_LINE, _POINT, _DOUBT, _LOST = (170, 235, 60), (255, 255, 255), (0, 170, 255), (70, 70, 255)
_SHADOW = (30, 30, 30)
_SHIFT = 4  # OpenCV takes positions in sixteenths of a pixel
_FAR = 1e5  # pixels; keeps those within 32 bits


def draw_fit(image: Image, fit: Fit) -> Image:
    """An 8-bit BGR copy of the image with the fit on it."""
    canvas = to_canvas(image)
    paint_fit(canvas, fit)
    return canvas


def to_canvas(image: Image) -> Image:
    """An 8-bit BGR copy. A deeper image is stretched over the range that it uses."""
    return np.array(Pyramid(image, whole(image), 1, colour=True).layer(0).pixels, order="C")


def paint_fit(canvas: Image, fit: Fit, caption: str = "") -> None:
    """Draw in place: green contours, white dots and amber rings for doubtful points.

    A lost fit is red crosses with no contours.
    """
    if fit.model is None:
        return
    radius = float(np.sqrt(fit.points.var(axis=0).sum()))
    # Crowded points get smaller dots.
    dot = max(radius * min(0.03, 0.2 / len(fit.points) ** 0.5), 0.8)
    # By the canvas, since whole pixels would flicker as the object's size wavers.
    width = 1 + min(canvas.shape[:2]) // 700
    size = round(dot * 2**_SHIFT)
    places = np.round(fit.points.clip(-_FAR, _FAR) * 2**_SHIFT).astype(np.int32)
    if caption:
        corner = (places.min(axis=0) >> _SHIFT).tolist()
        for colour, boldness in ((_SHADOW, 3 * width), (_LINE, width)):
            font = cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(canvas, caption, corner, font, 0.6 * width, colour, boldness, cv2.LINE_AA)
    if fit.lost:
        arms = np.round(np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]]) * 1.4 * size)
        crosses = (places[:, None, None] + arms.astype(np.int32)).reshape(-1, 2, 2)
        cv2.polylines(canvas, list(crosses), False, _LOST, width, cv2.LINE_AA, _SHIFT)
        return
    chains = [places[list(chain)] for chain in fit.model.contours if chain]
    cv2.polylines(canvas, chains, False, _LINE, width, cv2.LINE_AA, _SHIFT)
    for place, confidence in zip(places.tolist(), fit.point_confidence.tolist(), strict=True):
        if confidence < DOUBTFUL:
            cv2.circle(canvas, place, round(1.6 * size), _DOUBT, width, cv2.LINE_AA, _SHIFT)
        else:
            cv2.circle(canvas, place, round(1.35 * size), _SHADOW, cv2.FILLED, cv2.LINE_AA, _SHIFT)
            cv2.circle(canvas, place, size, _POINT, cv2.FILLED, cv2.LINE_AA, _SHIFT)
