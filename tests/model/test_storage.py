import json
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livemorph.fitting import Fitter
from livemorph.model import Model, ModelFileError, Sample, Settings, build, fuse, synthesise
from livemorph.model.container import FORMAT, pack, unpack
from tests import scenes

STORED = Path(__file__).parent / "stored"
"""One model in each released format, of `small_model`. Never rewrite them."""

junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@cache
def small_model():
    samples = scenes.samples(12, landmarks=5)
    named = [replace(sample, names=[*"abcdé"], contours=[[0, 1, 2, 0]]) for sample in samples]
    return build(named, settings=Settings("intensity", 300, 4, 4, 4)).with_version(7)


def resealed(data):
    """With a checksum that fits, so that the damage reaches the checks behind it."""
    return data[:12] + struct.pack("<I", zlib.crc32(data[16:])) + data[16:]


def use_if_it_loads(data):
    with suppress(ModelFileError):
        model = Model.from_bytes(data)
        if model.appearance:
            sample = scenes.draw(landmarks=5)
            for box in (scenes.box_of(sample.points), None):
                assert np.isfinite(Fitter(model).fit(sample.image, box).points).all()
        assert np.isfinite(fuse([model, model]).shape.mean).all()


@pytest.mark.parametrize("shape_only", [False, True])
def test_a_model_survives_a_file_whole(tmp_path, shape_only):
    points = np.random.default_rng(0).normal(size=(4, 9, 3))
    model = build(Sample(None, shape) for shape in points) if shape_only else small_model()
    model.save(tmp_path / "model.lmm")
    loaded = Model.load(str(tmp_path / "model.lmm"))
    assert loaded.to_bytes() == model.to_bytes()
    assert fuse([loaded, loaded]).to_bytes() == fuse([model, model]).to_bytes()
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_released_format_opens_and_means_what_it_did(version):
    stored, today = Model.load(STORED / f"format-{version}.lmm"), small_model()
    assert (stored.names, stored.contours, stored.version) == ((*"abcdé",), ((0, 1, 2, 0),), 7)
    assert np.abs(synthesise(stored).image.astype(int) - synthesise(today).image).mean() < 1
    for old, new in zip(stored.appearance.patches, today.appearance.patches, strict=True):
        assert old.space.mean == pytest.approx(new.space.mean, abs=0.02)
    sample = scenes.draw(landmarks=5)
    fit = Fitter(fuse([stored, today], [9, 1])).fit(sample.image)
    assert scenes.error(fit.points, sample.points) < 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "not a livemorph model"),
        (lambda data: data.replace(b"\r\n", b"\n"), "not a livemorph model"),
        (lambda data: data[:-100], "cut short"),
        (lambda data: data[:900] + b"\xff" + data[901:], "damaged"),
        (lambda data: data[:8] + struct.pack("<I", 99) + data[12:], "format 99"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, damage, cause):
    (tmp_path / "bad.lmm").write_bytes(damage(small_model().to_bytes()))
    with pytest.raises(ModelFileError, match=rf"bad\.lmm: .*{cause}"):
        Model.load(tmp_path / "bad.lmm")


def test_a_deeply_nested_header_is_refused():
    text = b"[" * (64 * 2000 - 20)
    with pytest.raises(ModelFileError, match="malformed"):
        Model.from_bytes(
            resealed(small_model().to_bytes()[:16] + struct.pack("<I", len(text)) + text)
        )


@settings(max_examples=200)
@given(st.data())
def test_any_header_loads_soundly_or_is_refused(data):
    header, arrays = unpack(small_model().to_bytes())
    holder = data.draw(st.sampled_from([header, header["settings"]]))
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(junk)
    use_if_it_loads(pack(json.loads(json.dumps(header)), arrays))


@settings(max_examples=200)
@given(st.data())
def test_any_array_loads_soundly_or_is_refused(data):
    header, arrays = unpack(small_model().to_bytes())
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = arrays[name].copy()
    value = data.draw(st.sampled_from([0, -1, 1, 1.5, 9999, 1e9, 1e-30, np.nan, np.inf]))
    with np.errstate(invalid="ignore"):
        array.flat[data.draw(st.slices(array.size))] = np.array(value).astype(array.dtype)
    arrays[name] = data.draw(st.sampled_from([array, array, array[1:], array.T, array.ravel()]))
    use_if_it_loads(pack(header, arrays))


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(16, 2500), st.integers(0, 255)), min_size=1, max_size=3))
def test_any_bytes_load_soundly_or_are_refused(changes):
    data = bytearray(small_model().to_bytes())
    for place, value in changes:
        data[place] = value
    use_if_it_loads(resealed(bytes(data)))
