"""A video, camera, stream or folder of images, as one series of frames."""

import time
from collections.abc import Generator, Iterator
from pathlib import Path

from livemorph.formats import Frame, Frames, Skipped, list_images, read_frames, read_image

from ..sources import Reading

_FOLDER_FPS = 25.0


class Footage:
    def __init__(self, source: str, reading: Reading) -> None:
        self.images: list[Path] = []
        """A folder's, by frame number."""
        self.video: Path | None = None
        path = Path(source)
        # A number is a camera even beside a folder of that name, which is written ./0.
        if source and not source.isdecimal() and "://" not in source and path.is_dir():
            self.images = list_images(path)
            if not self.images:
                raise ValueError(f"{path} holds no image")
            self.frames = Frames(self._read_images(reading), _FOLDER_FPS, len(self.images))
        else:
            self.frames = read_frames(source)
            if not self.frames.live and "://" not in source:
                self.video = path

    @property
    def files(self) -> list[Path]:
        return [self.video] if self.video else self.images

    def key(self, frame: Frame) -> int | Path:
        """What names this frame in a file of points."""
        return self.images[frame.index] if self.images else frame.index

    def play(self, realtime: bool) -> Iterator[Frame]:
        """A recording in real time drops no frame: it falls behind on a slow machine."""
        if self.frames.live or not realtime:
            yield from self.frames
            return
        due, period = 0.0, 1 / (self.frames.fps or _FOLDER_FPS)
        for frame in self.frames:
            now = time.monotonic()
            due = max(due + period, now)
            time.sleep(due - now)
            yield frame

    def _read_images(self, reading: Reading) -> Generator[Frame, None, None]:
        for index, path in enumerate(self.images):
            try:
                image = read_image(path)
            except (ValueError, OSError) as error:
                reading.skip(Skipped(str(path), str(error).removeprefix(f"{path} ")))
            else:
                yield Frame(index, index / _FOLDER_FPS, image)
