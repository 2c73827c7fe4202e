"""Store an example of the present state format: python -m tests.daemon.stored.make

Run it when the format's number rises. A released format's example must never be made again.
It holds generated frames, and every kind of thing that a daemon keeps.
"""

import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from livemorph.daemon.database import FORMAT
from livemorph.daemon.keyring import Keyring
from livemorph.model import Settings, build
from tests.daemon.harness import Daemon
from tests.daemon.scene import sample, samples

NAMES = tuple("abcde")
SMALL = Settings(texture_size=100, shape_modes=2, texture_modes=2, patch_modes=2)
FORM = {"landmarks": len(NAMES), "names": NAMES}


def fill(daemon):
    build(samples(6, 100, **FORM), settings=SMALL).save(daemon.folder / "base.lmm")
    control = daemon.start("--base", daemon.folder / "base.lmm", config="").control()
    mirrored = replace(sample(50, **FORM), points=sample(50, **FORM).points[:, ::-1])
    daemon.teach([*samples(8, **FORM), mirrored, sample(51, landmarks=4)])
    control.push(build(samples(6, 200, **FORM), settings=SMALL), "north")
    control.pause()
    client = daemon.bare_client()
    for seq, frame in enumerate(samples(2, 8, **FORM)):
        client.offer(frame, seq)
    daemon.stop()
    Keyring(daemon.state).allow("camera", "12" * 32, ["produce"])


def main():
    target = Path(__file__).with_name(f"format-{FORMAT}")
    target.mkdir()
    with ExitStack() as stack:
        daemon = Daemon(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        fill(daemon)
        with closing(sqlite3.connect(daemon.state / "state.db")) as database:
            database.execute("VACUUM INTO ?", [str(target / "state.db")])
        shutil.copytree(daemon.state / "keys", target / "keys")


if __name__ == "__main__":
    main()
