"""Build, fuse and store models. Nothing here touches a socket or a clock."""

try:
    import cv2  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"OpenCV did not load ({error}). On a server, install its system libraries: "
        "apt-get install libgl1 libglib2.0-0"
    ) from error

from .arrays import Array, Image, Points
from .building import build
from .cropping import crop
from .eigenspace import Eigenspace
from .errors import IncompatibleError, ModelFileError, SampleError, UnseenPointError
from .fusion import fuse
from .model import Model
from .quality import compactness, generalisation, specificity
from .sample import Sample
from .settings import Settings
from .synthesis import encode, reconstruct, synthesise

__all__ = [
    "Array",
    "Eigenspace",
    "Image",
    "IncompatibleError",
    "Model",
    "ModelFileError",
    "Points",
    "Sample",
    "SampleError",
    "Settings",
    "UnseenPointError",
    "build",
    "compactness",
    "crop",
    "encode",
    "fuse",
    "generalisation",
    "reconstruct",
    "specificity",
    "synthesise",
]
