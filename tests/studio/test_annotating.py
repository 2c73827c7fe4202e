import numpy as np
import pytest
from playwright.sync_api import expect

from livemorph.formats import read_records
from tests import scenes


def saved(studio, index):
    records = read_records(studio.folder / "studio.csv")
    return [record.points for record in records if record.path.name == f"{index}.png"]


@pytest.fixture
def user(user, taught):
    user.visit(taught.address)
    return user


def test_the_rest_follow_before_the_button_is_released(user, page, truths):
    user.go_to(0)
    before = user.points()
    assert scenes.error(before, truths[0].points) < 1
    with page.expect_response("**/refit"):
        user.hold(0, before[0] + (8, 0), steps=1)
    expect(page.locator("#count-pinned")).to_have_text("1")
    page.evaluate("new Promise(requestAnimationFrame)")
    moves = user.points() - before
    np.testing.assert_allclose(moves[0], (8, 0), atol=0.3)
    assert moves[[1, 15], 0].min() > 0.5


def test_unpin_undo_and_redo(user, page):
    user.go_to(1)
    fitted = user.points()
    user.drag(4, fitted[4] + (0, 6))
    dragged = user.points()
    with user.keeping():
        page.mouse.dblclick(*user.on_screen(dragged[4]))
    expect(user.dots(".pinned")).to_have_count(0)
    assert np.linalg.norm(user.points()[4] - fitted[4]) < 1

    for key, points, pins in [("z", dragged, 1), ("z", fitted, 0), ("Shift+z", dragged, 1)]:
        with user.keeping():
            user.press(f"Control+{key}")
        np.testing.assert_allclose(user.points(), points, atol=0.05)
        expect(user.dots(".pinned")).to_have_count(pins)


def test_zoom_holds_the_place_under_the_pointer_and_drags_stay_exact(user, page):
    user.go_to(2)
    point, scale = user.points()[5], user.placement()[1]
    place = user.on_screen(point)
    page.mouse.move(*place)
    page.mouse.wheel(0, -600)
    page.wait_for_function(
        "scale => document.querySelector('#stage img').getBoundingClientRect().width > 480 * scale",
        arg=scale,
    )
    np.testing.assert_allclose(user.on_screen(point), place, atol=3)
    user.drag(5, point + 1.5)
    np.testing.assert_allclose(user.points()[5], point + 1.5, atol=0.1)
    user.press("f")
    assert user.placement()[1] < scale


def test_a_missing_point_is_saved_as_missing(user, page, taught):
    user.go_to(3)
    for key in ("]", "]", "m", "Enter"):
        user.press(key)
    (points,) = saved(taught, 3)
    assert np.flatnonzero(np.isnan(points[:, 0])).tolist() == [1]
    user.go_to(3)
    expect(user.dots().nth(1)).to_have_class("missing")
    expect(user.dots().nth(1)).to_be_visible()


def test_a_draft_survives_a_reload_and_leaving_the_frame(user, page):
    user.go_to(4)
    user.drag(7, user.points()[7] + 3)
    with user.keeping():
        user.press("Shift+ArrowRight")
    points = user.points()
    page.reload()
    user.wait()
    user.press("ArrowRight")
    assert user.index == 5
    user.press("ArrowLeft")
    np.testing.assert_allclose(user.points(), points, atol=0.05)
    expect(page.locator("#frame-state")).to_have_text("Draft")


def test_an_accepted_frame_is_replaced_only_with_consent(user, page, taught):
    user.go_to(6)
    user.press("Enter")
    (first,) = saved(taught, 6)
    user.go_to(6)
    user.drag(0, first[0] + 2)
    for answer, expected in (("#no", first[0]), ("#yes", first[0] + 2)):
        page.keyboard.press("Enter")
        expect(page.locator("#question")).to_contain_text("will replace")
        page.click(answer)
        user.wait()
        (points,) = saved(taught, 6)
        np.testing.assert_allclose(points[0], expected, atol=0.3)


def test_a_shape_moved_away_can_be_dragged_back_by_two_points(user, page, truths):
    user.go_to(7)
    user.press("f")
    page.keyboard.down("Shift")
    page.mouse.move(*user.on_screen((120, 100)))
    page.mouse.down()
    page.mouse.move(*user.on_screen((70, 60)))
    with user.keeping():
        page.mouse.up()
    page.keyboard.up("Shift")
    assert scenes.error(user.points(), truths[7].points) > 20
    for index in (0, 8):
        user.drag(index, truths[7].points[index])
    assert scenes.error(user.points(), truths[7].points) < 1.5


def test_covered_points_stand_out(user, page):
    user.go_to(12)
    doubtful = np.array(user.dots().evaluate_all("all => all.map(d => d.matches('.doubtful'))"))
    truth = scenes.draw().points
    assert doubtful[truth[:, 0] > 145].mean() > 0.5
    assert not doubtful[truth[:, 0] < 115].any()
    user.press("d")
    expect(page.locator("#point-name")).to_contain_text(f"Point {doubtful.argmax()} ")


def test_the_least_sure_frames_come_first_unless_skipped(user, page):
    user.go_to(8)
    expect(page.locator("#frame-list")).not_to_contain_text("Not scored")
    expect(page.locator("#frame-list li").first).to_contain_text("13.png")
    user.press("Enter")
    assert user.index == 13
    user.press("s")
    assert user.index == 12
    page.click("#order-source")
    user.go_to(9)
    user.press("s")
    assert user.index == 10
