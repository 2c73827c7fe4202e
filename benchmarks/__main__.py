"""Run every benchmark, each in a process of its own. They need an idle machine."""

import subprocess
import sys

from .protocol import data_folder

BENCHMARKS = (
    "tracking",
    "boxes",
    "updates",
    "library",
    "commands",
    "throughput",
    "studio",
    "losses",
    "live",
    "training",
    "teaching",
    "robustness",
    "papers",
    "crashes",
    "soak",
)

data_folder()
failed = [
    name
    for name in BENCHMARKS
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode
]
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
