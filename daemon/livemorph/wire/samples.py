"""Samples to and from frame messages."""

import math

import numpy as np

from livemorph.model import Array, Sample

from .codec import MessageError, encode
from .limits import MAX_PIXELS, printable
from .messages import Frame, Layout


def encode_sample(sample: Sample, *, model: str, producer: str, run: str, seq: int) -> bytes:
    """The frame message for a sample as `crop` returns it."""
    image = sample.image
    frame = Frame(
        seq=seq,
        model=model,
        producer=producer,
        run=run,
        points=Layout(sample.points.shape, "float64"),
        image=None if image is None else Layout(image.shape, "uint8"),
        weight=sample.weight,
        contours=sample.contours,
        names=tuple(map(str, sample.names)),
        source=printable(str(sample.source)),
    )
    pixels = b"" if image is None else image.astype(np.uint8, casting="no", copy=False).tobytes()
    return encode(frame, sample.points.astype("<f8", copy=False).tobytes(), pixels)


def decode_sample(frame: Frame, payload: memoryview) -> Sample:
    """Raises MessageError or SampleError. The image may be a view of the payload."""
    if frame.image and math.prod(frame.image.shape[:2]) > MAX_PIXELS:
        raise MessageError(f"an image of shape {frame.image.shape} has over {MAX_PIXELS} pixels")
    split = _size(frame.points)
    expected = split + (_size(frame.image) if frame.image else 0)
    if len(payload) != expected:
        raise MessageError(f"the header describes {expected} bytes of arrays, not {len(payload)}")
    points = _array(frame.points, payload[:split])
    image = _array(frame.image, payload[split:]) if frame.image else None
    return Sample(image, points, frame.weight, frame.contours, frame.names, printable(frame.source))


def _size(layout: Layout) -> int:
    if 0 in layout.shape:
        raise MessageError(f"an array of shape {layout.shape} is empty")
    return math.prod(layout.shape) * np.dtype(layout.dtype).itemsize


def _array(layout: Layout, data: memoryview) -> Array:
    array = np.frombuffer(data, np.dtype(layout.dtype).newbyteorder("<")).reshape(layout.shape)
    return array if array.flags.aligned else array.copy()
