import struct
from contextlib import suppress

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livemorph.model import Sample, SampleError
from livemorph.wire import MessageError, decode, encode, messages
from livemorph.wire.limits import MAX_HEADER, MAX_MESSAGE
from livemorph.wire.samples import decode_sample, encode_sample

POINTS = np.array([[1.0, 1.0], [6.0, 1.0], [3.0, 5.0]])
IMAGE = np.arange(48, dtype=np.uint8).reshape(6, 8)
FRAME = {
    "type": "frame",
    "seq": 7,
    "producer": "camera",
    "run": "a",
    "points": {"shape": [3, 2], "dtype": "float64"},
    "image": {"shape": [6, 8], "dtype": "uint8"},
}
PAYLOAD = POINTS.tobytes() + IMAGE.tobytes()


def wrap(header, payload=b""):
    packed = header if isinstance(header, bytes) else msgpack.packb(header)
    return b"LMP\x01" + struct.pack("<I", len(packed)) + packed + payload


def read_fully(data):
    message, payload = decode(data)
    encode(message)
    return decode_sample(message, payload) if isinstance(message, messages.Frame) else message


def test_a_sample_survives_the_wire():
    points = POINTS.copy()
    points[2] = np.nan
    sent = Sample(np.asfortranarray(IMAGE), points, 0.5, ((0, 1, 2, 0),), ("a", "é", "c"), "x.png")
    got = read_fully(encode_sample(sent, model="m", producer="p", run="r", seq=1))
    np.testing.assert_array_equal(got.image, IMAGE)
    np.testing.assert_array_equal(got.points, points)
    assert (got.weight, got.contours, got.names) == (0.5, sent.contours, sent.names)
    assert got.source == "x.png"


@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
@pytest.mark.parametrize("padding", range(4))
def test_wide_pixels_arrive_aligned(dtype, padding):
    header = FRAME | {"image": {"shape": [6, 8], "dtype": dtype}, "source": "x" * padding}
    image = read_fully(wrap(header, POINTS.tobytes() + IMAGE.astype(dtype).tobytes())).image
    assert image.flags.aligned
    np.testing.assert_array_equal(image, IMAGE)


def test_unknown_fields_are_ignored():
    assert read_fully(wrap(FRAME | {"from_the_future": [1, {}]}, PAYLOAD)).weight == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "must start with"),
        (b"GET / HTTP/1.1\r\n", "must start with"),
        (b"LMP\x02" + bytes(8), "version 2"),
        (wrap(FRAME)[:-3], "ends before"),
        (wrap(b"\x80" * (MAX_HEADER + 1)), "limit is 65536"),
        (wrap(b"\x91" * 60_000 + b"\x01"), "not msgpack"),
        (wrap(b"\x91" * 1000 + b"\x01"), "Expected `object`"),
        (wrap(b"\xdd\xff\xff\xff\xff"), "not msgpack"),
        (wrap(b"\x81\x90\x01"), "not msgpack"),
        (wrap(b"\xa1\xff"), "not msgpack"),
        (wrap(b"\xd6\xff"), "not msgpack"),
        (wrap({"type": "dance"}), "dance"),
        (wrap({"type": "fetch", "model": "../x"}), "model"),
        (wrap({"type": "fetch", "model": "name\n"}), "model"),
        (wrap(FRAME | {"seq": 2**64 - 1}), "seq"),
        (wrap(FRAME | {"points": {"shape": [-1, 2], "dtype": "float64"}}), "points.shape"),
        (wrap(FRAME | {"image": {"shape": [6, 8], "dtype": "object"}}), "image.dtype"),
        (wrap(FRAME | {"image": {"shape": [7000, 7000], "dtype": "uint8"}}), "pixels"),
        (wrap(FRAME | {"image": {"shape": [0, 2**30, 2**30], "dtype": "float64"}}), "empty"),
        (wrap(FRAME, PAYLOAD[:-1]), "96 bytes of arrays, not 95"),
        (wrap(FRAME, PAYLOAD + b"!"), "96 bytes of arrays, not 97"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_messages_name_their_cause(data, cause):
    with pytest.raises(MessageError, match=cause):
        read_fully(data)


def test_a_request_too_large_to_arrive_is_never_made():
    with pytest.raises(MessageError, match=f"the limit is {MAX_MESSAGE}"):
        encode(messages.Push(site="north"), bytes(MAX_MESSAGE))


def test_a_bad_header_still_gives_its_number():
    with pytest.raises(MessageError) as caught:
        decode(wrap(FRAME | {"weight": "heavy"}))
    assert caught.value.seq == 7


def test_a_peers_text_cannot_drive_a_terminal():
    assert read_fully(wrap(FRAME | {"source": "a\n\x1b[2Jb"}, PAYLOAD)).source == "a??[2Jb"


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.integers(0, 9)
    | st.floats()
    | st.text(max_size=8)
    | st.binary(max_size=8)
    | st.sampled_from(["uint8", "float32", "push", "accepted", "published", "rollback"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.fixed_dictionaries({"shape": inner, "dtype": inner})
    ),
    max_leaves=8,
)
KEYS = st.sampled_from([*FRAME, "model", "weight", "contours", "names", "source", "site"])


@settings(max_examples=500)
@given(st.dictionaries(KEYS, VALUES, max_size=2), st.binary(min_size=96, max_size=96) | st.none())
def test_fuzzed_fields_raise_only_our_errors(changes, payload):
    with suppress(MessageError, SampleError):
        read_fully(wrap(FRAME | changes, payload or PAYLOAD))


@settings(max_examples=1000)
@given(st.lists(st.tuples(st.integers(0, 240), st.binary(max_size=3)), min_size=1, max_size=4))
def test_fuzzed_bytes_raise_only_our_errors(edits):
    data = bytearray(wrap(FRAME, PAYLOAD))
    for place, replacement in edits:
        data[place : place + 1] = replacement
    with suppress(MessageError, SampleError):
        read_fully(bytes(data))
