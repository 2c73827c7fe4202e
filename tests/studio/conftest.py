import pytest

from livemorph.formats import write_image
from tests import scenes
from tests.studio.harness import PATIENCE_MS, Annotator, Studio, chromium, teach


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, or if anything is asked of another host."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        local = ("http://127.0.0.1:", "data:")
        page.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        yield page
    assert not faults


@pytest.fixture
def user(page):
    return Annotator(page)


@pytest.fixture(scope="session")
def truths():
    return scenes.samples(12, seed=1)


def fill(folder, samples):
    folder.mkdir()
    for index, sample in enumerate(samples):
        write_image(folder / f"{index}.png", sample.image)
    return folder


@pytest.fixture
def folder(tmp_path, truths):
    return fill(tmp_path / "pictures", truths)


@pytest.fixture(scope="module")
def taught(tmp_path_factory, truths):
    """A studio with a model, for tests that each keep to their own frames.

    Frame 12 is partly covered, and frame 13 shows nothing.
    """
    home = tmp_path_factory.mktemp("taught")
    covered = scenes.draw()
    covered.image[:, 135:] = scenes.background(7)[:, 135:]
    folder = fill(home / "pictures", [*truths, covered])
    write_image(folder / "13.png", scenes.background(3))
    with Studio(home / "state", folder) as studio:
        studio.folder = folder
        version = teach(studio.endpoint, scenes.samples(30))
        while studio.call("status")["version"] < version:
            pass
        yield studio
