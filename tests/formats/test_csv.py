"""A table as people save it equals a clean one, or is refused with the cause."""

import pytest

from livemorph.formats import read_records, read_shapes

HEADER = "frame,x0,y0,x1,y1,x2,y2\n"
ROW = "7,1010.5,20,30,40.25,50,60\n"
SHAPE = [[1010.5, 20], [30, 40.25], [50, 60]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        (HEADER + ROW).replace("\n", "\r"),
        (HEADER + ROW).replace(",", ";").replace(".", ","),
        (HEADER + ROW).replace(",", "\t"),
        (HEADER + ROW).replace(",", " , "),
        "sep=;\n" + HEADER.replace(",", ";") + "7,0;1.010,5;20;30;40,25;50;60;;\n",
        HEADER + '"7","1,010.5",20,30,"40,25",50,6e1',
        "Wings, batch 2\n\n,,,\n" + HEADER.upper() + "\n,,,,,,\n# checked\n" + ROW + "\n\n",
        'y2,x2,note,Y1,X1,Frame,y0,x0\n60,50,"two\nlines, here",40.25,30,7,20,1010.5\n',
        ",frame,x_1,x_2,x_10,y_1,y_2,y_10,gaze_x,gaze_y\n0,7,1010.5,30,50,20,40.25,60,1,1\n",
        "Frame No.,Nose X (px),nose y (px),eyeX,eyeY,x_chin,y_chin\n" + ROW,
    ],
)
def test_saved_forms(text, put):
    (record,) = read_records(put("a.csv", text), on_skip=pytest.fail)
    assert (record.frame, record.points.tolist()) == (7, SHAPE)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,3,4,5", "5 cells"),
        ("1,2,5,3,4,5,6,7", "8 cells"),
        ("1,2,3,four,5,6,7", "'four' is not a number"),
        ("1.5,2,3,4,5,6,7", "whole number"),
        ("Total,2,3,4,5,6,7", "whole number"),
        ("1,inf,3,4,5,6,7", "finite"),
        ("1,,,,,,", "at least 2 points"),
        ('1,"1,234",3,4,5,6,7', "thousands or decimals"),
        ('1,"2,3,4,5,6,7', "never closed"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_on(row, cause, put):
    path, skipped = put("a.csv", f"title\n{HEADER}{row}\n{ROW}{ROW}"), []
    assert len(read_shapes(path, on_skip=skipped.append)) == 2
    assert [skip.source for skip in skipped] == [f"{path}:3"]
    assert cause in skipped[0].reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROW, "no header"),
        (HEADER, "no landmarks"),
        ("frame,x0,y0,x1,y1,x2\n" + ROW, "point 2 has no y"),
        ("frame,x0,y0,x1,y1,X1,y2\n" + ROW, "two columns"),
        ((HEADER + ROW).encode("utf-16"), "save it as UTF-8"),
        ("id,x0,y0,x1,y1,x2,y2\na.png,1,2,3,4,5,6", "up or down"),
        ("x" * 1_000_001, "characters long"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_table_names_the_cause(text, cause, put):
    put("a.png")
    with pytest.raises(ValueError, match=cause):
        read_shapes(put("a.csv", text))


def test_zero_is_a_point_in_a_table_of_bare_shapes(put):
    (shape,) = read_shapes(put("a.csv", "x0,y0,x1,y1,x2,y2\n0,0,1,0,-1,-1\n"))
    assert shape.tolist() == [[0, 0], [1, 0], [-1, -1]]


@pytest.mark.parametrize(
    ("row", "frame"),
    [("1.000;1,5", 1000), ("1,000;1.5", 1000), ("1,000;100,500", 1), ("1.000;100.500", 1)],
)
def test_a_frame_number_is_read_as_its_row_writes_numbers(row, frame, put):
    (record,) = read_records(put("a.csv", f"{HEADER.replace(',', ';')}{row};2;3;4;5;6"))
    assert record.frame == frame


def test_a_row_of_totals_is_no_shape(put):
    text = "id,X1,Y1,X2,Y2,X3,Y3\na,1,2,3,4,5,7\nb,1,2,3,4,5,7\nTotal,2,4,6,8,10,14\n"
    assert len(read_shapes(put("a.csv", text))) == 2


def test_deeplabcut_columns_may_move_and_have_notes_beside_them(put):
    text = (
        "m,m,m,m,m,m,Scorer,notes\na,a,b,b,c,c,Bodyparts,ok\ny,x,y,x,y,x,Coords,ok\n"
        "20,1010.5,40.25,30,60,50,a.png,blurred\n"
    )
    image = put("a.png")
    (record,) = read_records(put("a.csv", text))
    assert (record.path, record.points.tolist()) == (image, SHAPE)
