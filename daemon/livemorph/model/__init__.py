"""Build, fuse and store models. Nothing here touches a socket, a clock or a thread."""

from .arrays import Array, Image, Points
from .errors import IncompatibleError, ModelFileError, SampleError, UnseenPointError
from .sample import Sample
from .settings import Settings

__all__ = [
    "Array",
    "Image",
    "IncompatibleError",
    "ModelFileError",
    "Points",
    "Sample",
    "SampleError",
    "Settings",
    "UnseenPointError",
]
