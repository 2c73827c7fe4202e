"""One shape, written by hand in each format's own conventions, reads as the same pixels."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from livemorph.formats import read_records, read_shapes

NAN = np.nan
SHAPE = [[10, 20], [50, 8], [NAN, NAN], [75, 60]]
NAMES = ("nose", "eye", "ear", "chin")
GROUP = {
    "labels": [{"label": name, "mask": [index]} for index, name in enumerate(NAMES)],
    "landmarks": {
        "points": [[20, 10], [8, 50], [None, None], [60, 75]],
        "connectivity": [[0, 1], [1, 3]],
    },
}
COCO = {
    "images": [{"id": 7, "file_name": "a.png", "width": 100, "height": 80}],
    "categories": [{"id": 1, "keypoints": NAMES, "skeleton": [[1, 2], [2, 4]]}],
    "annotations": [
        {"image_id": 7, "category_id": 1, "keypoints": [10, 20, 2, 50, 8, 1.0, 3, 3, 0, 75, 60, 2]}
    ],
}
SVG = "".join(
    [f'&lt;line data-node-from="{a}" data-node-to="{b}"/>' for a, b in [(9, 8), (8, 6)]]
    + [f'&lt;circle data-node-id="{9 - i}" data-label-name="{n}"/>' for i, n in enumerate(NAMES)]
)
META = (
    f"<meta><task><labels><label><name>head</name><svg>{SVG}</svg></label>"
    + "".join(f"<label><name>{name}</name><parent>head</parent></label>" for name in NAMES)
    + "</labels></task><source>clip.avi</source></meta>"
)
PARTS = """<points label="chin" points="75,60" occluded="1"/><points label="nose" points="10,20"/>
    <points label="ear" points="5,5" outside="1"/><points label="eye" points="50,8"/>"""
FILES = {  # text, names, contours
    "a.pts": ("version: 1\nn_points:  4\n{\n11 21\n51  9\n-1 -1\n76 61\n}", (), ()),
    "a.asf": (
        "# count\n4\n0 0 .1 .25 0 3 1\n0 0 .5 .1 1 0 3\n1 4 nan nan 2 2 2\n0 0 .75 .75 3 1 0\n"
        "# host\nold.bmp\n",
        (),
        ((0, 1, 3, 0),),
    ),
    "a.tem": ("4\n10\t20\n50\t8\nNaN\tNaN\n75\t60\n1\n1\n3\n0 1 3\n", (), ((0, 1, 3, 0),)),
    "x.tps": ("LM=4\n10. 59.\n50 71\n-1 -1\n75 19\nIMAGE=a.png\nSCALE=0.5\n", (), ()),
    "a.ljson": (json.dumps({"version": 2, **GROUP}), NAMES, ((0, 1, 3),)),
    "A.LJSON": (json.dumps({"version": 3, "groups": {"g": GROUP}}), NAMES, ((0, 1, 3),)),
    "coco.json": (json.dumps(COCO, indent=1), NAMES, ((0, 1, 3),)),
    "imglab.xml": (
        """<dataset><images><image file='a.png'><box><part name='10' x='75' y='60'/>
        <part name='02' x='50' y='8'/><part name='3' x='2147483647' y='2147483647'/>
        <part name='1' x='10' y='20'/></box></image></images></dataset>""",
        ("1", "2", "3", "10"),
        (),
    ),
    "cvat.xml": (
        f'<annotations>{META}<image name="a.png"><skeleton label="head">{PARTS}</skeleton>'
        "</image></annotations>",
        NAMES,
        ((0, 1, 3),),
    ),
    "dlc.csv": (
        "scorer,,,m,m,m,m,m,m,m,m\nbodyparts,,,nose,nose,eye,eye,ear,ear,chin,chin\n"
        "coords,,,x,y,x,y,x,y,x,y\nlabeled-data,v,a.png,10,20,50,8,,,75,60\n",
        NAMES,
        (),
    ),
    "plain.csv": ("image,x0,y0,x1,y1,x2,y2,x3,y3\na.png,10,20,50,8,0,0,75,60\n", (), ()),
    "mlmorph.csv": ("id,X1,Y1,X2,Y2,X3,Y3,X4,Y4\na.png,10,59,50,71,NA,NA,75,19\n", (), ()),
}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_origin_axes_order_and_missing_points(name, windows, put, read):
    text, names, contours = FILES[name]
    put("a.png")
    path = put(name, "\ufeff" + text.replace("\n", "\r\n") if windows else text)
    for source in (path, path.parent):
        (sample,), skipped = read(source)
        assert_allclose(sample.points, SHAPE)
        assert (sample.names, sample.contours, skipped) == (names, contours, [])
        assert sample.source.startswith(f"{path}:")
        assert_allclose(read_shapes(source), [SHAPE])


@pytest.mark.parametrize("name", FILES)
def test_shapes_need_no_image_and_samples_say_that_they_do(name, put, read):
    path = put(name, FILES[name][0])
    expected = {
        "a.asf": np.divide(SHAPE, [100, 80]),
        "x.tps": np.subtract(SHAPE, [0, 79]),
        "mlmorph.csv": np.abs(np.subtract(SHAPE, [0, 79])),
    }
    assert_allclose(read_shapes(path), [expected.get(name, SHAPE)])
    assert read(path, shapes_only=True)[0][0].image is None
    with pytest.raises(ValueError, match="no image named"):
        read(path)


@pytest.mark.parametrize("name", FILES)
def test_damage_anywhere_gives_shapes_or_a_value_error(name, put):
    text = FILES[name][0]
    refused = 0
    for cut in range(0, len(text), max(1, len(text) // 60)):
        for damaged in (text[:cut], text[:cut] + text[cut + 3 :], f'{text[:cut]}"\0{text[cut:]}'):
            try:
                assert read_shapes(put(name, damaged), on_skip=lambda _: None)
            except ValueError as error:
                refused += 1
                assert name in str(error)
    assert refused


def test_fractions_are_never_mixed_with_pixels(put):
    put("a.png")
    put("a.asf", FILES["a.asf"][0])
    folder = put("0.asf", FILES["a.asf"][0]).parent
    assert_allclose(read_shapes(folder), [SHAPE])


def test_ljson_1_joins_its_groups_and_3d_keeps_its_axes(put, read):
    groups = [
        {"label": "tip", "landmarks": [{"point": [1, 2, 3]}]},
        {
            "label": "lip",
            "landmarks": [{"point": [4, 5, 6]}, {"point": [7, 8, 0]}],
            "connectivity": [[0, 1]],
        },
    ]
    (sample,), _ = read(put("a.ljson", json.dumps({"version": 1, "groups": groups})))
    assert sample.points.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 0]]
    assert (sample.image, sample.contours) == (None, ((1, 2),))
    assert sample.names == ("tip", "lip_0", "lip_1")


@pytest.mark.parametrize(("lengths", "contours"), [((2, 2), ((3, 4),)), ((2, 3), ())])
def test_tps_curves_are_points_only_once_resampled(lengths, contours, put):
    specimens = (f"lm=3\n1 2\n-3,5 4\n5 7\nCURVES=1\nPOINTS={n}\n" + "8 9\n" * n for n in lengths)
    records = list(read_records(put("a.tps", "".join(specimens))))
    assert [record.contours for record in records] == [contours] * 2
    assert records[1].points[1].tolist() == [-3.5, -4]


def test_imglab_parts_that_are_left_out_keep_their_places(put):
    boxes = "".join(
        "<box>" + "".join(f"<part name='{i}' x='{i}' y='1'/>" for i in parts) + "</box>"
        for parts in [(0, 2, 3), (0, 1, 3), (0, 1, 2), (0, 1, 2, 3), (0, 1, 2, 3), (0, 1, 2, 3, 4)]
    )
    shapes = read_shapes(put("a.xml", f"<dataset><image file='a'>{boxes}</image></dataset>"))
    assert len(shapes) == 5
    assert_allclose([s[:, 0] for s in shapes[:3]], [[0, NAN, 2, 3], [0, 1, NAN, 3], [0, 1, 2, NAN]])


def test_a_cvat_track_reads_its_video_until_it_leaves(put, read, numbered, tmp_path):
    numbered.write(tmp_path / "clip.avi", 8)
    gone = PARTS.replace(' outside="1"', "").replace("<points", '<points outside="1"')
    track = f'<skeleton frame="5">{PARTS}</skeleton><skeleton frame="6">{gone}</skeleton>'
    text = f'<annotations>{META}<track label="head">{track}</track></annotations>'
    (sample,), skipped = read(put("annotations.xml", text))
    assert (numbered.number(sample.image), skipped) == (5, [])
    assert_allclose(sample.points, SHAPE)


def test_deeplabcut_predictions_for_two_animals(put, read, numbered, tmp_path):
    numbered.write(tmp_path / "clip.avi", 8)
    rows = [
        ["scorer", *["DLC_net"] * 18],
        ["individuals", *["a"] * 9, *["b"] * 9],
        ["bodyparts", *np.repeat(list("pqrpqr"), 3)],
        ["coords", *["x", "y", "likelihood"] * 6],
        [3, 1, 2, 0.9, 30, 4, 0.9, 5, 6, 0.1, 7, 8, 1, 9, 10, 1, 11, 42, 1],
    ]
    samples, _ = read(put("clipDLC_net.csv", "\n".join(",".join(map(str, r)) for r in rows)))
    assert_allclose(samples[0].points, [[1, 2], [30, 4], [NAN, NAN]])
    assert_allclose(samples[1].points, [[7, 8], [9, 10], [11, 42]])
    assert numbered.number(samples[1].image) == 3


@pytest.mark.parametrize(
    ("source", "count", "points"),
    [("imm", 240, 58), ("london", 102, 189), ("flywings", 58, 12), ("clips/mouth.mp4", 765, 68)],
)
def test_real_sets(source, count, points, data):
    records = list(read_records(data / source, on_skip=pytest.fail))
    assert np.shape([record.points for record in records]) == (count, points, 2)
    assert all(record.path for record in records)


def test_real_wing_points_lie_on_the_dark_veins(data, read):
    samples, _ = read(data / "flywings")
    shades = [s.image[tuple(s.points.round().astype(int).T[::-1])] for s in samples]
    assert np.mean(shades) < 0.8 * np.mean([np.median(s.image) for s in samples])
