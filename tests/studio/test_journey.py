"""From no daemon and no model to a rollback, and through crashes."""

import numpy as np
import psutil
from playwright.sync_api import expect

from livemorph.clients import local_daemon
from livemorph.formats import read_samples, write_points
from tests import scenes
from tests.studio.harness import Studio, teach


def test_from_nothing_to_a_model_and_back(user, page, folder, truths, tmp_path):
    with Studio(tmp_path / "state", folder) as studio:
        assert "starts one" in studio.printed
        user.visit(studio.address)
        expect(page.locator("#hint")).to_contain_text("no model yet")
        expect(page.locator("#accept")).to_be_disabled()
        page.click("#to-watch")
        expect(page.locator("#no-looks")).to_contain_text("Accept a frame")
        page.click("#to-annotate")

        user.click((5, 5))
        user.press("Control+z")
        for point in truths[0].points:
            user.click(point)
        user.press("Enter")
        expect(page.locator("#health")).to_have_text("Version 1")
        expect(user.dots()).to_have_count(24)
        second = user.index
        assert second != 0
        assert scenes.error(user.points(), truths[second].points) < 6

        for index in (0, 4, 8, 12, 18, 22):
            user.drag(index, truths[second].points[index])
        shown = user.points()
        page.click("#accept")
        expect(page.locator("#health")).to_have_text("Version 2")
        expect(page.locator("#progress-text")).to_have_text("2 of 12 frames annotated")
        first, corrected = read_samples(folder, on_skip=lambda skipped: None)
        np.testing.assert_allclose(first.points, truths[0].points, atol=0.3)
        np.testing.assert_allclose(corrected.points, shown, atol=0.05)
        np.testing.assert_array_equal(corrected.image, truths[second].image)

        page.click("#to-watch")
        expect(page.locator("#tile-learnt")).to_have_text("2")
        oldest = page.locator("#history li", has_text="Version 1").get_by_role("button")
        oldest.click()
        page.click("#no")
        assert studio.control.wait_until_learnt()["version"] == 2
        oldest.click()
        page.click("#yes")
        expect(page.locator("#health")).to_have_text("Version 3")
        expect(page.locator("#history li").first).to_contain_text("back to version 1")
        assert studio.control.pull().weight == 1

        daemon = psutil.Process(studio.control.status()["pid"])
        assert studio.stop() == 0
        assert not daemon.is_running()
        expect(page.locator("#banner")).to_contain_text("Run livemorph studio again")


def test_work_survives_the_death_of_the_daemon_and_then_the_studio(user, page, folder, tmp_path):
    with local_daemon(tmp_path / "daemon") as daemon:
        teach(daemon.endpoint, scenes.samples(20))
        with Studio(tmp_path / "state", folder, endpoint=daemon.endpoint) as studio:
            assert "Using the daemon" in studio.printed
            user.visit(studio.address)
            expect(user.dots()).to_have_count(24)
            daemon.process.kill()
            expect(page.locator("#banner")).to_contain_text("livemorph serve")
            user.press("Enter")
            expect(page.locator("#banner")).to_contain_text("1 frame waiting")
            user.drag(3, user.points()[3] + 3)
            index, points = user.index, user.points()

            studio.stop(crash=True)
            with local_daemon(tmp_path / "daemon", daemon.endpoint):
                studio.start()
                user.visit(studio.address)
                assert user.index == index
                np.testing.assert_allclose(user.points(), points, atol=0.05)
                expect(user.dots(".pinned")).to_have_count(1)
                expect(page.locator("#progress-text")).to_contain_text("1 of 12")
                page.click("#to-watch")
                expect(page.locator("#tile-learnt")).to_have_text("21")


def test_existing_annotations_can_teach_and_are_never_changed(user, page, folder, truths, tmp_path):
    write_points(folder, [(folder / f"{index}.png", truths[index].points) for index in range(6)])
    before = (folder / "2.pts").read_bytes()
    with Studio(tmp_path / "state", folder) as studio:
        user.visit(studio.address)
        assert user.index == 6
        page.click("#teach")
        expect(user.dots()).to_have_count(24)

        user.go_to(2)
        expect(page.locator("#frame-state")).to_have_text("Saved in 2.pts")
        np.testing.assert_allclose(user.points(), truths[2].points, atol=0.05)
        user.drag(0, truths[2].points[0] + 2)
        np.testing.assert_allclose(user.points()[1:], truths[2].points[1:], atol=0.05)
        page.keyboard.press("Enter")
        expect(page.locator("#question")).to_contain_text("2.pts")
        page.click("#yes")
        user.wait()
    assert (folder / "2.pts").read_bytes() == before
    (saved,) = read_samples(folder / "studio.csv")
    np.testing.assert_allclose(saved.points[0], truths[2].points[0] + 2, atol=0.3)
