"""Landmark files, images and video, in and out."""

from .frames import Frames, read_frames
from .images import IMAGE_SUFFIXES, list_images, read_image, write_image
from .reading import load_samples, read_records, read_samples, read_shapes
from .records import Record, Skipped
from .scanning import ANNOTATION_SUFFIXES
from .video import VIDEO_SUFFIXES, Frame, Video
from .videowriter import VideoWriter
from .writing import PointWriter, open_writer, write_points

__all__ = [
    "ANNOTATION_SUFFIXES",
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Frame",
    "Frames",
    "PointWriter",
    "Record",
    "Skipped",
    "Video",
    "VideoWriter",
    "list_images",
    "load_samples",
    "open_writer",
    "read_frames",
    "read_image",
    "read_records",
    "read_samples",
    "read_shapes",
    "write_image",
    "write_points",
]
