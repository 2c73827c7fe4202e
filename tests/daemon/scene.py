"""Generated frames: a textured blob with ten landmarks, moved and stretched at random."""

import cv2
import numpy as np

from livemorph.model import Sample

_TEXTURE = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(0).random((96, 96), np.float32), (0, 0), 4),
    None,
    20,
    235,
    cv2.NORM_MINMAX,
)


def sample(seed, landmarks=10, **fields):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, landmarks, endpoint=False)
    points = 48 + np.c_[np.cos(angles), np.sin(angles)] * (24 + 5 * np.sin(3 * angles + 1))[:, None]
    linear = np.eye(2) + random.normal(0, 0.04, (2, 2))
    shift = 48 - linear @ [48, 48] + random.normal(0, 2, 2)
    image = cv2.warpAffine(_TEXTURE, np.c_[linear, shift], (96, 96), borderMode=cv2.BORDER_REFLECT)
    image = np.clip(image + random.normal(0, 2, image.shape), 0, 255).astype(np.uint8)
    return Sample(image, points @ linear.T + shift, **fields)


def samples(count, start=0, **fields):
    return [sample(seed, **fields) for seed in range(start, start + count)]
