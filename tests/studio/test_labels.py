"""The studio's file loses nothing that is in it."""

import numpy as np
import pytest

from livemorph.formats import read_records, read_shapes
from livemorph.model import Sample
from livemorph.studio.labels import AlreadyAnnotatedError, Labels
from livemorph.studio.source import open_source

POINTS = np.array([[10.0, 20], [50, 8], [75, 60]])


def labels_of(folder):
    return Labels(open_source(folder), folder / "studio.csv")


def test_rows_that_cannot_be_read_just_now_are_kept(folder):
    labels_of(folder).save(0, Sample(None, POINTS), replace=False)
    (folder / "0.png").rename(folder.parent / "away.png")
    labels_of(folder).save(0, Sample(None, POINTS + 1), replace=False)
    np.testing.assert_array_equal(read_shapes(folder / "studio.csv"), [POINTS, POINTS + 1])


def test_a_row_that_another_program_added_is_not_replaced_unasked(folder):
    ours = labels_of(folder)
    labels_of(folder).save(2, Sample(None, POINTS), replace=False)
    with pytest.raises(AlreadyAnnotatedError):
        ours.save(2, Sample(None, POINTS + 1), replace=False)
    np.testing.assert_array_equal(read_shapes(folder / "studio.csv"), [POINTS])


def test_named_points_go_to_their_own_columns(folder):
    names = ("nose", "eye", "chin")
    labels_of(folder).save(0, Sample(None, POINTS, names=names), replace=False)
    labels_of(folder).save(1, Sample(None, POINTS[::-1], names=names[::-1]), replace=False)
    records = list(read_records(folder / "studio.csv"))
    assert [record.names for record in records] == [names, names]
    np.testing.assert_array_equal(records[1].points, POINTS)


@pytest.mark.parametrize(
    "text", ["name,age\nAda,36\n", "image,x0,y0,x1,y1,x2,y2,note\n0.png,1,2,30,4,5,60,keep\n"]
)
def test_a_table_with_other_columns_is_left_alone(folder, text):
    (folder / "studio.csv").write_text(text)
    with pytest.raises(ValueError, match="--output"):
        labels_of(folder).save(0, Sample(None, POINTS), replace=True)
    assert (folder / "studio.csv").read_text() == text
