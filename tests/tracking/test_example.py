import importlib.util
import sys
from unittest import mock

import numpy as np
import zmq

from tests import scenes
from tests.daemon.harness import ROOT


def test_the_daemon_learns_the_mediapipe_teachers_messages(daemon):
    """MediaPipe is no dependency, so generated labels take the place of its own."""
    spec = importlib.util.spec_from_file_location("teacher", ROOT / "examples/mediapipe_teacher.py")
    teacher = importlib.util.module_from_spec(spec)
    with mock.patch.dict(sys.modules, mediapipe=mock.Mock()):
        spec.loader.exec_module(teacher)
    assert len(np.unique(teacher.VERTICES)) == 68
    daemon.start()
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(daemon.endpoint)
        for seq, sample in enumerate(scenes.samples(4, landmarks=68)):
            message = teacher.pack(sample.image, sample.points, run="one", seq=seq)
            assert teacher.deliver(socket, seq, message)["type"] == "accepted"
    assert daemon.control().wait_until_learnt()["frames_learnt"] == 4
    assert list(map(list, daemon.control().pull().contours)) == teacher.CONTOURS
