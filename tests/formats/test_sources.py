"""Folders, images that are missing or misspelt, and what gets reported."""

import json
import pickle
import tracemalloc

import click
import pytest
from click.testing import CliRunner

from livemorph.cli.sources import Reading
from livemorph.formats import load_samples, read_records, read_samples, read_shapes

HEADER = "image,x0,y0,x1,y1,x2,y2\n"
POINTS = ",10,20,30,40,50,65\n"


def pts(count):
    return "{\n" + "".join(f"{10 + 5 * i} {10 + i * i}\n" for i in range(count)) + "}\n"


def test_a_messy_folder(put, read, tmp_path):
    for name in ("0.png", "2.JPG", "b/Ten.png", "broken.png", "lonely.png", "3.png", "3.jpg"):
        put(name)
    put("broken.png", b"junk")
    put("0.pts", pts(5))
    put("._2.pts", b"\0\5")
    for name in ("2.PTS", "b/TEN.pts", "broken.pts", "orphan.pts", "3.pts"):
        put(name, pts(4))
    samples, skipped = read(tmp_path)
    assert [s.source for s in samples] == [f"{tmp_path}/2.PTS:1", f"{tmp_path}/b/TEN.pts:1"]
    causes = ["5 points", "could be any of", "not an image", "no image named orphan", "lonely.png"]
    assert len(skipped) == len(causes)
    assert all(cause in skip for cause, skip in zip(causes, skipped, strict=True))


@pytest.mark.parametrize(
    ("file", "written", "actual"),
    [
        ("a.csv", "Sub\\A.PNG", "sub/a.png"),
        ("a.csv", "C:\\Users\\me\\a.bmp", "a.png"),
        ("a.csv", "/home/elsewhere/set/a.png", "set/a.png"),
        ("a.csv", "e\u0301", "\u00e9.png"),
        ("a.csv", "a.png", "images/a.png"),
        ("x/a.csv", "../A.png", "a.png"),
        ("annotations/keypoints_val.csv", "a.png", "val/a.png"),
    ],
)
def test_images_are_found(file, written, actual, put):
    image = put(actual)
    (record,) = read_records(put(file, HEADER + written + POINTS))
    assert record.path.samefile(image)


def test_a_namesake_in_another_folder_is_not_the_image(put, read):
    for name in ("1.png", "a/2.png", "b/1.png"):
        put(name)
    samples, skipped = read(put("a.csv", f"{HEADER}a/1.png{POINTS}b/1.png{POINTS}"))
    assert len(samples) == 1
    assert "no image named a/1.png" in skipped[0]


def test_coco_faults_name_their_lines(put, read):
    put("a.png")
    sizes = [(100, 80), (200, 160)]
    images = [{"id": w, "file_name": "a.png", "width": w, "height": h} for w, h in sizes]
    objects = [{"image_id": i, "keypoints": [1, 2, 2, 30, 4, 2, 5, 60, 2]} for i in (200, 9, 100)]
    lines = ",\n".join(map(json.dumps, objects))
    text = f'{{"images": {json.dumps(images)}, "annotations": [\n{lines}]}}'
    (sample,), (resized, unknown) = read(put("a.json", text))
    assert "a.json:2: the points are for an image of 200x160" in resized
    assert "a.json:3: " in unknown
    assert sample.source.endswith("a.json:4")


def test_two_exports_of_one_set_count_once(put, read):
    put("a.png")
    put("a.pts", "{\n11 21\n31 41\n51 66\n}")
    samples, skipped = read(put("b.csv", f"{HEADER}a.png{POINTS}").parent)
    assert len(samples) == 1
    assert "same points" in skipped[0]


def test_named_points_line_up_across_files(put):
    put("1.csv", "a_x,a_y,b_x,b_y,c_x,c_y\n" + "1,2,3,4,5,7\n" * 2)
    put("2.csv", "C_x,C_y,A_x,A_y,B_x,B_y\n5,7,1,2,3,4\n")
    folder = put("3.csv", "a_x,a_y,b_x,b_y,d_x,d_y\n9,9,3,4,5,7\n").parent
    assert [shape.tolist() for shape in read_shapes(folder)] == [[[1, 2], [3, 4], [5, 7]]] * 3
    assert read_shapes(folder / "1.csv", folder / "2.csv")[2].tolist() == [[1, 2], [3, 4], [5, 7]]


def test_records_travel_and_objects_share_a_decoded_image(put):
    put("a.png")
    records = list(read_records(put("a.csv", HEADER + f"a.png{POINTS}" * 2)))
    first, second = load_samples(pickle.loads(pickle.dumps(records)))
    assert first.image is second.image


def test_a_video_and_its_table_find_each_other(put, read, numbered, tmp_path):
    video = numbered.write(tmp_path / "Clip.MP4", 20)
    numbered.write(tmp_path / "other.mp4", 1)
    rows = "".join(f"{frame}{POINTS}" for frame in (0, 9, 9, 20, 3, 19))
    table = put("clip.csv", HEADER.replace("image", "frame") + rows)
    for source in (video, table, tmp_path):
        samples, (skipped,) = read(source)
        assert [numbered.number(sample.image) for sample in samples] == [0, 9, 9, 3, 19]
        assert "clip.csv:5" in skipped
        assert "no frame 20" in skipped
    with pytest.raises(ValueError, match=r"other\.csv"):
        read_samples(tmp_path / "other.mp4")


def test_memory_does_not_grow_with_a_table(put):
    def peak(rows):
        path = put("a.csv", HEADER.replace("image", "note") + POINTS * rows)
        tracemalloc.start()
        assert sum(1 for _ in read_records(path)) == rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(5_000) < 1.5 * peak(1_200)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><dataset>&b;</dataset>', "entities"),
        ("a.xml", "<dataset>" * 200, "nested"),
        ("a.xml", "<annotation/>", "root is <annotation>"),
        ("a.json", "[" * 100_000, "structure"),
        ("a.json", "{\n\n,", r"a\.json:3: it is not valid JSON"),
        ("a.pts", "n_points: 5\n" + pts(4), "n_points is 5"),
        ("a.doc", "", "not a video, an image or a landmark file"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_file_names_the_cause(name, text, cause, put):
    with pytest.raises(ValueError, match=cause):
        read_shapes(put(name, text))


def test_a_wrong_path_fails_before_iteration(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_samples(tmp_path / "none.csv")
    with pytest.raises(ValueError, match="no landmark file"):
        read_samples(tmp_path)


def test_skips_are_logged_or_printed_and_counted(put, caplog):
    put("a.png")
    path = put("a.csv", f"{HEADER}\x1b[2J.png{POINTS}a.png{POINTS}")
    report = f"skipped {path}:2: no image named \\x1b[2J.png was found"
    assert len(list(read_samples(path))) == 1
    assert caplog.messages == [report]

    @click.command()
    def count():
        with Reading() as reading:
            click.echo(len(list(reading.samples(path))))

    result = CliRunner().invoke(count)
    assert (result.stdout, result.stderr) == ("1\n", f"{report}\nSkipped 1 record.\n")
