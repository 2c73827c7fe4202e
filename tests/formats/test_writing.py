import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from livemorph.formats import open_writer, read_records, read_shapes, write_points

SHAPE = np.array([[10.125, 20], [0, 0], [np.nan, np.nan], [-1, -1], [70, 1 / 3]])
coordinates = st.floats(-1e5, 1e5) | st.sampled_from([0, -1, -2, np.nan])


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.pts"])
@given(points=st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=8))
def test_any_points_read_back(name, points, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / name
    shape = np.array([(5, 6), (7, 9), *points], dtype=float)
    write_points(path, [(0, shape)])
    shape[np.isnan(shape).any(axis=1)] = np.nan
    assert_allclose(read_shapes(path), [shape], rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", ["a.csv", "a.pts"])
def test_3d_reads_back(name, tmp_path):
    shape = np.array([[0, 0, 0], [1, 2, 3], [-1, -1, -1.0]])
    write_points(tmp_path / name, [(0, shape)])
    assert_array_equal(read_shapes(tmp_path / name), [shape])


@pytest.mark.parametrize("name", ["a.csv", "a.json", "out/a.csv", "."])
def test_image_names_stay_text_and_find_their_images(name, put, read, tmp_path):
    images = [put(f"{stem}.png") for stem in ("+1", "=SUM(1,2)", "@a", " b", "c\"d;e'")]
    (tmp_path / "out").mkdir()
    with open_writer(tmp_path / name) as writer:
        for image in images:
            writer.write(image, SHAPE, note="=1+1")
    assert {record.path.resolve() for record in read_records(tmp_path / name)} == set(images)
    assert_allclose([sample.points for sample in read(tmp_path / name)[0]], [SHAPE] * 5)
    if name.endswith(".csv"):
        rows = csv.reader((tmp_path / name).read_text().splitlines())
        assert not any(row[i].lstrip()[0] in "=+-@" for row in rows for i in (0, -1))


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_lost_frames_are_not_labels(name, read, numbered, tmp_path):
    video = numbered.write(tmp_path / "clip.avi", 3)
    names = ("nose", "left eye", "x", "ear_2", "ear_1")
    with open_writer(tmp_path / name, names=names, contours=((0, 1, 4),), video=video) as writer:
        for frame in np.arange(3):
            writer.write(frame, SHAPE, confidence=np.float32(0.5), lost=frame == 1)
    samples, _ = read(tmp_path / name)
    assert [numbered.number(sample.image) for sample in samples] == [0, 2]
    assert samples[0].names == names
    assert samples[0].contours == (((0, 1, 4),) if name == "a.json" else ())


@given(names=st.lists(st.text("xyzXab12 _=,;", max_size=5), min_size=5, max_size=5))
def test_no_point_names_disturb_the_order(names, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    write_points(path, [(0, SHAPE)], names=names)
    assert_allclose(read_shapes(path), [SHAPE])


def test_csv_rows_reach_the_file_at_once(tmp_path):
    with open_writer(tmp_path / "a.csv") as writer:
        writer.write(0, SHAPE, lost=False)
        assert len(read_shapes(tmp_path / "a.csv")) == 1


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.pts"])
def test_a_failed_write_leaves_the_old_file(name, put):
    path = put(name, "old")
    with pytest.raises(ValueError, match="like the first"):
        write_points(path, [(0, SHAPE), (1, SHAPE[:4])])
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="one shape only"):
        write_points(tmp_path / "a.pts", [(0, SHAPE), (1, SHAPE)])
    with pytest.raises(ValueError, match="must end in"):
        open_writer(tmp_path / "a.xlsx")
    with pytest.raises(OSError, match="missing"):
        open_writer(tmp_path / "none" / "a.csv")
