import cv2
import numpy as np
import pytest

from livemorph.formats import VideoWriter, read_samples


@pytest.fixture
def put(tmp_path):
    """Write text, or with none a 100x80 image, and give its path."""

    def put(name, text=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            text = cv2.imencode(path.suffix.lower(), np.full((80, 100, 3), 90, np.uint8))[1]
        path.write_bytes(text.encode() if isinstance(text, str) else bytes(text))
        return path

    return put


@pytest.fixture
def read():
    """A source's samples, and what was skipped as text."""

    def read(path, **options):
        skipped = []
        samples = list(read_samples(path, on_skip=skipped.append, **options))
        return samples, [str(skip) for skip in skipped]

    return read


class Numbered:
    """Video whose frames show their own numbers, in stripes that survive compression."""

    @staticmethod
    def image(number):
        bits = (number >> np.arange(10) & 1).astype(np.uint8) * 255
        return np.tile(np.repeat(bits, 16), (80, 1))

    @staticmethod
    def number(image):
        return int((image[40, 8::16, 0] > 127) @ (1 << np.arange(10)))

    def write(self, path, count):
        with VideoWriter(path, 25) as writer:
            for number in range(count):
                writer.write(self.image(number))
        return path


@pytest.fixture
def numbered():
    return Numbered()
