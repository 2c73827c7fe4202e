import numpy as np
import pytest
from playwright.sync_api import expect

from livemorph.clients import Producer
from livemorph.formats import VideoWriter, read_samples
from livemorph.model import Model
from tests import scenes
from tests.studio.harness import Studio, teach

CLIP = list(scenes.clip(50))


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    home = tmp_path_factory.mktemp("video")
    with VideoWriter(home / "clip.avi", fps=25) as writer:
        for sample in CLIP:
            writer.write(sample.image)
    with Studio(home / "state", home / "clip.avi") as studio:
        studio.output = home / "clip.studio.csv"
        for seed in (0, 1):
            teach(studio.endpoint, scenes.samples(12, seed))
        yield studio


def test_sliders_and_updates_change_the_appearance(page, studio):
    page.goto(f"{studio.address}#watch")
    portrait = page.locator("#portrait img")
    expect(page.locator("#modes input")).to_have_count(6)
    mean = portrait.get_attribute("src")
    page.locator("#modes input").first.fill("2.5")
    expect(portrait).not_to_have_attribute("src", mean)
    page.click("#to-mean")
    expect(portrait).to_have_attribute("src", mean)

    version = teach(studio.endpoint, scenes.samples(8, seed=2))
    expect(page.locator("#portrait")).to_have_attribute("data-version", str(version))
    assert portrait.get_attribute("src") != mean
    expect(page.locator("#explained circle").last).to_contain_text(f"Version {version}")
    expect(page.locator("#rates polyline")).to_have_count(3)


def test_refusals_are_shown_with_their_reasons(page, studio):
    page.goto(f"{studio.address}#watch")
    with Producer(studio.endpoint, on_refusal=lambda refusal: None) as producer:
        for sample in scenes.samples(3, landmarks=9):
            producer.send_sample(sample)
    row = page.locator("#reasons li", has_text="incompatible")
    expect(row).to_contain_text("3 frames")
    expect(row).to_contain_text(producer.refusals[-1].detail, ignore_case=True)


def test_the_video_plays_with_the_tracker_on_the_object(page, studio):
    page.goto(f"{studio.address}#watch")
    expect(page.locator("#tracking")).to_contain_text("sure")
    position = page.locator("#position-text")
    expect(position).not_to_have_text(position.inner_text())
    page.click("#play")
    page.locator("#position").fill("30")
    expect(position).to_have_text("30 / 49")
    expect(page.locator("#screen .dots circle")).to_have_count(24)
    for index in range(10, 30, 2):
        points = np.array(studio.call("track", index=index)["points"])
        assert scenes.error(points, CLIP[index].points) < 2


def test_a_video_frame_is_saved_with_its_number(user, studio):
    user.visit(studio.address)
    user.go_to(37)
    user.press("Enter")
    (sample,) = read_samples(studio.output)
    assert scenes.error(sample.points, CLIP[37].points) < 1.5
    assert np.abs(sample.image[..., 0] - CLIP[37].image.astype(int)).mean() < 4


def test_learning_can_be_paused_and_the_model_saved(page, studio):
    page.goto(f"{studio.address}#watch")
    page.get_by_text("Pause learning").click()
    expect(page.locator("#health")).to_contain_text("Paused")
    page.get_by_text("Resume learning").click()
    expect(page.locator("#health")).to_contain_text("Version")
    with page.expect_download() as download:
        page.click("#download")
    assert Model.load(download.value.path()).landmarks == 24


def test_with_no_source_the_page_says_how_to_give_one(page, studio, tmp_path):
    with Studio(tmp_path, endpoint=studio.endpoint) as bare:
        page.goto(bare.address)
        expect(page.locator("#portrait img")).to_be_visible()
        expect(page.locator("#no-player")).to_contain_text("livemorph studio VIDEO")
        page.click("#to-annotate")
        expect(page.locator("#no-source")).to_be_visible()
