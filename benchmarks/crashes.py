"""Is any accepted frame lost or counted twice when the daemon is killed?

    python -m benchmarks.crashes [--kills 100]

Two producers send generated frames throughout. Half of the kills fall while the daemon serves,
a quarter while it writes a checkpoint, and a quarter while it starts and replays its journal.
"""

import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measuring import Tables
from tests.daemon.crashing import kill_repeatedly
from tests.daemon.harness import Daemon


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    kills = parser.parse_args().kills
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        toll = kill_repeatedly(Daemon(folder, stack), kills)
    rising = toll.versions == sorted(toll.versions)
    Tables("crashes").table(
        "Frames after repeated kill -9. The four counts must agree.",
        ["Kills", "Sent", "Accepted", "Learnt", "The model's own weight", "Versions only rose"],
        [[kills, toll.sent, toll.accepted, toll.learnt, f"{toll.weight:.2f}", rising]],
    )
    counts = {toll.sent, toll.accepted, toll.learnt, round(toll.weight)}
    return 0 if rising and len(counts) == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
