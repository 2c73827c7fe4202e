"""The tools that we measure against. Each runs in an environment of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

REQUIREMENTS = {
    "menpofit": [
        "menpofit==0.7.1",
        "menpo==0.11.1",
        "scipy<1.14",
        "numpy<2",
        "opencv-python-headless<4.11",
        "setuptools",
    ],
    "dlib": ["dlib-bin", "numpy"],
    "mediapipe": ["mediapipe==0.10.14"],
}
_HOME = Path(__file__).parents[1] / ".peers"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


def python(peer):
    """The interpreter of a peer's environment, which is made on first use."""
    folder = _HOME / peer
    interpreter = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([interpreter, "-m", "pip", "install", "-q", *REQUIREMENTS[peer]], check=True)
        (folder / "ready").touch()
    return interpreter


def run(peer, job, **inputs):
    """Call a function of `with_PEER.py` with arrays, and return the arrays that it gives."""
    with tempfile.TemporaryDirectory() as folder:
        given, taken = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(given, **inputs)
        script = (
            f"import sys, numpy as np, with_{peer} as peer;"
            f"np.savez(sys.argv[2], **peer.{job}(**np.load(sys.argv[1])))"
        )
        done = subprocess.run(
            [python(peer), "-B", "-c", script, given, taken],
            cwd=Path(__file__).parent,
            env=os.environ | _ONE_THREAD,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{peer} failed:\n{done.stderr[-2000:]}")
        return dict(np.load(taken))
