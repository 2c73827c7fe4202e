import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
from playwright.sync_api import expect

from livemorph.formats import write_image
from tests import scenes
from tests.studio.harness import Studio, teach

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    home = tmp_path_factory.mktemp("safety")
    folder, image = home / "<b>pictures", scenes.draw().image
    folder.mkdir()
    for path in (home / "private.png", folder / f"{MARKUP}.png", folder / "swapped.png"):
        write_image(path, image)
    (folder / "link.png").symlink_to(home / "private.png")
    (folder / "linked folder").symlink_to(home)
    (folder / "torn.png").write_bytes(b"not a picture")
    with Studio(home / "state", folder) as studio:
        studio.folder = folder
        names = tuple(f"{MARKUP}{index}" for index in range(24))
        teach(studio.endpoint, [replace(sample, names=names) for sample in scenes.samples(8)])
        yield studio


def test_it_listens_on_loopback_only(studio):
    sockets = psutil.Process(studio.process.pid).net_connections()
    assert {s.laddr for s in sockets if s.status == "LISTEN"} == {("127.0.0.1", studio.port)}


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", ""), ("GET", "main.js"), ("GET", "frames/0"), ("POST", "api/status")],
)
def test_everything_needs_the_token_the_host_and_the_origin(studio, method, path):
    def status(prefix=studio.prefix, **headers):
        return studio.request(method, prefix + path, headers=headers)[0]

    assert status() == status(Origin=f"http://127.0.0.1:{studio.port}") == 200
    for prefix in ("/", "/wrong/", "/%C3%A9/", f"{studio.prefix[:-2]}/"):
        assert status(prefix) == 403
    assert status(Host=f"studio.example:{studio.port}") == 403
    for origin in ("http://studio.example", "null", f"http://127.0.0.1:{studio.port + 1}"):
        assert status(Origin=origin) == 403


def test_no_file_outside_the_source_is_served(studio):
    names = [row["name"] for row in studio.call("list", order="source")]
    assert names == [f"{MARKUP}.png", "swapped.png", "torn.png"]
    assert "Left out 1" in studio.printed
    for path in ("../guard.py", "%2e%2e/guard.py", "frames/../../private.png", "frames/3"):
        assert studio.request("GET", studio.prefix + path)[0] == 404
    (studio.folder / "swapped.png").unlink()
    (studio.folder / "swapped.png").symlink_to("../private.png")
    status, body, _ = studio.request("GET", f"{studio.prefix}frames/1")
    assert status == 400
    assert b"outside the folder" in body


def test_names_are_shown_as_text(user, page, studio):
    user.visit(studio.address)
    user.go_to(0)
    expect(user.dots()).to_have_count(24)
    user.press("]")
    for place in ("#frame-name", "#frame-list", "#point-name", "#stage text"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("#source-name")).to_have_text("<b>pictures")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_damaged_image_says_so_and_can_be_passed(user, page, studio):
    user.visit(studio.address)
    user.go_to(2)
    expect(page.locator("#hint")).to_contain_text("torn.png is not an image")
    expect(page.locator("#accept")).to_be_disabled()
    user.go_to(0)
    expect(page.locator("#accept")).to_be_enabled()


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("open", {"index": -1}, "numbered from 0"),
        ("open", {"index": "0"}, "index"),
        ("refit", {"draft": {"points": [[1, 2]], "pinned": [5]}}, "below 1"),
        ("refit", {"draft": {"points": [[1, 2]] * 2001}}, "2000"),
        ("accept", {"draft": {"points": [[1, 2], [30, 4], [5, 60]]}}, "24 points"),
        ("accept", {"draft": {"points": [[-50 - k, -9] for k in range(24)]}}, "outside"),
        ("appearance", {"modes": [1e9]}, "modes"),
        ("rollback", {"version": 999}, "no version 999"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(studio, name, fields, cause):
    status, answer = studio.attempt(name, **fields)
    assert status in (400, 404)
    assert cause in answer["error"]
    assert not (studio.folder / "studio.csv").exists()


def test_a_second_studio_on_the_source_is_refused(studio):
    second = subprocess.run(studio.command, env=studio.environment, capture_output=True, text=True)
    assert second.returncode == 1
    assert "another studio" in second.stderr


def test_without_the_extra_it_says_how_to_install_it():
    program = "import sys; sys.modules['uvicorn'] = None; from livemorph.cli import main; main()"
    ran = subprocess.run([sys.executable, "-c", program, "studio"], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "pip install 'livemorph[studio]'" in ran.stderr
