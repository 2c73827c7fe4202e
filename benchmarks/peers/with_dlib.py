"""dlib's ensemble of regression trees."""

from time import perf_counter

import dlib
import numpy as np


def _rectangle(box):
    return dlib.rectangle(*(round(float(side)) for side in box))


def fit_boxes(train_images, train_points, train_boxes, images, boxes):
    options = dlib.shape_predictor_training_options()
    options.nu, options.tree_depth, options.oversampling_amount = 0.1, 4, 20
    options.oversampling_translation_jitter, options.num_threads = 0.07, 2
    objects = [
        [dlib.full_object_detection(_rectangle(box), [dlib.point(*xy) for xy in shape.tolist()])]
        for shape, box in zip(train_points.round().astype(int), train_boxes, strict=True)
    ]
    predictor = dlib.train_shape_predictor(list(train_images), objects, options)
    points, seconds = [], []
    for image, box in zip(images, boxes, strict=True):
        start = perf_counter()
        found = predictor(image, _rectangle(box))
        seconds.append(perf_counter() - start)
        points.append([(part.x, part.y) for part in found.parts()])
    return {"points": np.array(points, float), "seconds": seconds}
