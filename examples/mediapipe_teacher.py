# /// script
# requires-python = ">=3.9,<3.13"
# dependencies = ["mediapipe==0.10.14", "msgpack", "pyzmq"]
# ///
"""Label a face with MediaPipe and teach it to a livemorph daemon on this machine.

It does not import livemorph: docs/protocol.md says all that it relies on.
"""

import argparse
import itertools
import os
import secrets
import struct
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2
import mediapipe
import msgpack
import numpy as np
import zmq

# Face Mesh vertices for the usual 68 points, as (vertices, whether the line closes).
PARTS = [
    ([127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356], False),
    ([70, 63, 105, 66, 107], False),
    ([336, 296, 334, 293, 300], False),
    ([168, 197, 5, 4], False),
    ([98, 97, 2, 326, 327], False),
    ([33, 160, 158, 133, 153, 144], True),
    ([362, 385, 387, 263, 373, 380], True),
    ([61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181], True),
    ([78, 82, 13, 312, 308, 317, 14, 87], True),
]
VERTICES = [vertex for part, _ in PARTS for vertex in part]
CONTOURS = [[VERTICES.index(v) for v in part + part[:closed]] for part, closed in PARTS]
PATIENCE = 10  # seconds


def labelled_frames(source, every):
    capture = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    if not capture.isOpened():
        sys.exit("Cannot open that camera or video.")
    with mediapipe.solutions.face_mesh.FaceMesh() as mesh:
        for index in itertools.count():
            decoded, image = capture.read()
            if not decoded:
                return
            # MediaPipe starts from the frame before, so it sees them all.
            faces = mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks
            if faces and index % every == 0:
                marks = [faces[0].landmark[vertex] for vertex in VERTICES]
                # Its (0, 0) is the top-left pixel's corner; livemorph's is that pixel's centre.
                yield image, np.array([(m.x, m.y) for m in marks]) * image.shape[1::-1] - 0.5


def pack(image, points, **fields):
    header = msgpack.packb(
        {
            "type": "frame",
            "producer": "mediapipe",
            "points": {"shape": points.shape, "dtype": "float64"},
            "image": {"shape": image.shape, "dtype": "uint8"},
            "contours": CONTOURS,
            **fields,
        }
    )
    payload = points.astype("<f8").tobytes() + image.tobytes()
    return b"LMP\x01" + struct.pack("<I", len(header)) + header + payload


def deliver(socket, seq, message):
    """Send until accepted or refused. The daemon keeps one copy of a repeated frame."""
    socket.send(message)
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        if socket.poll(2000):
            data = socket.recv()
            reply = msgpack.unpackb(data[8 : 8 + struct.unpack_from("<I", data, 4)[0]])
            if reply["seq"] not in (seq, None):
                continue  # a second answer to an earlier frame
            if reply["type"] != "busy":
                return reply
            time.sleep(0.1)
            deadline = time.monotonic() + PATIENCE
        socket.send(message)
    sys.exit("The daemon does not answer; start one with `livemorph serve`.")


def default_endpoint():
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(runtime, "livemorph") if runtime else Path.home() / ".livemorph"
    return os.environ.get("LIVEMORPH_ENDPOINT") or f"ipc://{folder}/socket"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a camera's number, a video or a stream's URL")
    parser.add_argument("--endpoint", default=default_endpoint(), help="ipc://PATH")
    parser.add_argument("--model", default="default", help="which of the daemon's models")
    parser.add_argument("--every", type=int, default=10, help="send every nth frame (10)")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be at least 1")
    if not options.endpoint.startswith("ipc://"):
        parser.error("--endpoint must be ipc://PATH; TCP needs keys, which this example omits")

    run, counts = secrets.token_hex(8), Counter()
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(options.endpoint)
        with suppress(KeyboardInterrupt):
            for seq, (image, points) in enumerate(labelled_frames(options.source, options.every)):
                message = pack(image, points, model=options.model, run=run, seq=seq)
                reply = deliver(socket, seq, message)
                counts[reply["type"]] += 1
                print(f"label {seq} {reply['type']}", reply.get("detail", ""), file=sys.stderr)
    if not counts:
        sys.exit("MediaPipe found no face.")
    print(f"Frames accepted: {counts['accepted']}; refused: {counts['refused']}.")
    sys.exit(not counts["accepted"])


if __name__ == "__main__":
    main()
