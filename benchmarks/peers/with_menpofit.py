"""menpofit's Active Appearance Models. Its points are y, x."""

from time import perf_counter

import numpy as np
from menpo.feature import igo, no_op
from menpo.image import Image
from menpo.shape import PointCloud, bounding_box
from menpofit.aam import (
    HolisticAAM,
    LucasKanadeAAMFitter,
    PatchAAM,
    ProjectOutInverseCompositional,
    WibergInverseCompositional,
)

_MODES = {"max_shape_components": 20, "max_appearance_components": 100}


def _images(greys, shapes):
    """Cropped around their points, as menpofit's guides advise."""
    images = []
    for grey, points in zip(greys, shapes, strict=True):
        image = Image(grey[None] / 255)
        image.landmarks["points"] = PointCloud(points[:, ::-1])
        images.append(image.crop_to_landmarks_proportion(0.3))
    return images


def _train(kind, features, images, scales=(0.5, 1)):
    return kind(images, holistic_features=features, diagonal=130, scales=scales, **_MODES)


def update(train_images, train_points, batches, batch_points):
    """Cropped images in, a fitter out."""
    model = _train(HolisticAAM, igo, _images(train_images, train_points))
    seconds = []
    for greys, shapes in zip(batches, batch_points, strict=True):
        images = _images(greys, shapes)
        start = perf_counter()
        model.increment(images)
        LucasKanadeAAMFitter(model, WibergInverseCompositional)
        seconds.append(perf_counter() - start)
    return {"seconds": seconds}


def fit_boxes(train_images, train_points, train_boxes, images, boxes):
    model = _train(PatchAAM, igo, _images(train_images, train_points))
    fitter = LucasKanadeAAMFitter(model, WibergInverseCompositional)
    points, seconds = [], []
    for grey, (left, top, right, bottom) in zip(images, boxes, strict=True):
        image, box = Image(grey[None] / 255), bounding_box((top, left), (bottom, right))
        start = perf_counter()
        result = fitter.fit_from_bb(image, box, max_iters=[15, 10])
        seconds.append(perf_counter() - start)
        points.append(result.final_shape.points[:, ::-1])
    return {"points": np.array(points), "seconds": seconds}


def track(train_images, train_points, frames, starts):
    """At its fastest: intensity, one scale, five project-out steps, from a good start."""
    model = _train(HolisticAAM, no_op, _images(train_images, train_points), scales=(1,))
    fitter = LucasKanadeAAMFitter(model, ProjectOutInverseCompositional)
    seconds = []
    for image in _images(frames, starts):
        start = perf_counter()
        fitter.fit_from_shape(image, image.landmarks["points"], max_iters=5)
        seconds.append(perf_counter() - start)
    return {"seconds": seconds}
