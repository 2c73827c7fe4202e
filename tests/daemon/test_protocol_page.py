"""docs/protocol.md is normative, so it is held to the code."""

import json
import re
from typing import get_args

import msgspec
import pytest

from livemorph.wire import decode, encode, limits, messages
from tests.daemon.harness import ROOT
from tests.daemon.scene import sample, samples

PAGE = (ROOT / "docs/protocol.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def example():
    namespace = {}
    exec(blocks("python")[0], namespace)
    return namespace


@pytest.mark.parametrize("block", blocks("json"))
def test_each_header_passes_through_the_codec(example, block):
    header = json.loads(block)
    message, payload = decode(example["pack"](header, b"payload"))
    again, payload = example["unpack"](encode(message, payload))
    assert again.items() >= header.items()
    assert payload == b"payload"


def test_the_bytes_shown_are_that_message():
    assert decode(bytes.fromhex(blocks("hex")[0])) == (messages.Status(seq=7), b"")


def test_every_type_field_and_limit_is_described():
    for kind in (*get_args(messages.AnyRequest), *get_args(messages.AnyReply)):
        for word in (kind.__name__.lower(), *(f.name for f in msgspec.structs.fields(kind))):
            assert re.search(f'[`"]{word}[`"]', PAGE), word
    assert f"| {limits.MAX_MESSAGE >> 20} MiB |" in PAGE
    assert f"| {limits.MAX_HEADER >> 10} KiB |" in PAGE
    assert f"| {limits.MAX_PIXELS:,} pixels |" in PAGE
    assert f"fewer than {limits.MAX_WINDOW:,} behind" in PAGE


def test_the_producer_feeds_a_daemon(example, daemon):
    daemon.start().teach(samples(4))
    frames = [(each.image, each.points) for each in (sample(1), sample(2, 12), sample(3))]
    replies = list(example["produce"](daemon.endpoint, frames))
    assert [reply["type"] for reply in replies] == ["accepted", "refused", "accepted"]
    assert daemon.teach([])["frames_learnt"] == 6
