"""MediaPipe's Face Mesh, in video mode."""

from time import perf_counter

import mediapipe
import numpy as np


def track(frames):
    seconds = []
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=False) as mesh:
        for frame in frames:
            rgb = np.ascontiguousarray(frame[..., ::-1])
            start = perf_counter()
            mesh.process(rgb)
            seconds.append(perf_counter() - start)
    return {"seconds": seconds[10:]}
