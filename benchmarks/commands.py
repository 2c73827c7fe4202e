"""Every command as a whole process, on a small and a large generated input."""

import subprocess
import sys
import tempfile
from pathlib import Path

from livemorph.clients import local_daemon
from livemorph.formats import VideoWriter, write_image, write_points
from tests import scenes

from .library import film
from .measuring import Tables, typical

INPUTS = {
    "12 points, 400x300": ((400, 300), 45, True, 12),
    "500 points, 4K": ((3840, 2160), 400, True, 500),
}
FRAMES = 50
COMMANDS = (
    "--help",
    "train clip.csv -o a.lmm",
    "fuse a.lmm a.lmm -o b.lmm",
    "inspect a.lmm",
    "fit a.lmm first.jpg --box {box}",
    "fit a.lmm first.jpg",
    "evaluate a.lmm clip.csv",
    "track clip.mp4 --model a.lmm -o track.csv --force",
    "send clip.csv --wait {daemon}",
    "track clip.mp4 -o track.csv --force {daemon}",
    "status {daemon}",
    "history {daemon}",
    "push a.lmm --site other {daemon}",
    "pull -o b.lmm {daemon}",
)
FLOORS = {
    "Floor: start Python with click and ZeroMQ": "import click, zmq",
    "Floor: start it with OpenCV and numba": "import cv2, numba; numba.njit(lambda: 0)()",
    "Floor: decode the clip": "import cv2\nv = cv2.VideoCapture('clip.mp4')\nwhile v.read()[0]: 0",
}


def write_clip(folder, view):
    """Returns the first frame's box."""
    labels = []
    with VideoWriter(folder / "clip.mp4", 25) as video:
        for number, sample in enumerate(film(*view, count=FRAMES)):
            video.write(sample.image)
            labels.append((number, sample.points))
            if not number:
                write_image(folder / "first.jpg", sample.image)
    write_points(folder / "clip.csv", labels)
    return ",".join(f"{side:.0f}" for side in scenes.box_of(labels[0][1]))


def seconds_of(folder, *command):
    return typical(subprocess.run, command, cwd=folder, check=True, capture_output=True, repeats=3)


def measure(view):
    program = Path(sys.executable).with_name("livemorph")
    with tempfile.TemporaryDirectory() as folder, local_daemon(f"{folder}/state") as daemon:
        words = {"box": write_clip(Path(folder), view), "daemon": f"--endpoint={daemon.endpoint}"}
        ours = [seconds_of(folder, program, *line.format(**words).split()) for line in COMMANDS]
        return ours + [seconds_of(folder, sys.executable, "-c", code) for code in FLOORS.values()]


def main():
    names = [f"`{line.format(box='BOX', daemon='').strip()}`" for line in COMMANDS] + list(FLOORS)
    columns = [[f"{seconds:.2f}" for seconds in measure(view)] for view in INPUTS.values()]
    rows = zip(names, *columns, strict=True)
    Tables("commands").table(f"Commands; the clip has {FRAMES} frames", ["s", *INPUTS], rows)


if __name__ == "__main__":
    main()
