"""The manual's examples run, and its links and options exist."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from livemorph.cli import main
from livemorph.formats import VideoWriter, write_image, write_points
from tests import scenes
from tests.daemon.harness import daemon, new_daemon  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_A_PERSON = re.compile(r"livemorph (serve|studio|track 0)|HOST")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if line.startswith("livemorph ")]


@pytest.fixture
def desk(daemon, tmp_path, monkeypatch):  # noqa: F811
    """The files that the examples name, and a running daemon."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIVEMORPH_ENDPOINT", daemon.start().endpoint)
    clip, samples = list(scenes.clip(20)), scenes.samples(30)
    with VideoWriter("clip.mp4", 25) as video:
        for sample in clip:
            video.write(sample.image)
    write_points("clip.csv", enumerate(sample.points for sample in clip))
    for folder in map(Path, ["photos", "more-photos"]):
        folder.mkdir()
        for number, sample in enumerate(samples):
            write_image(folder / f"{number}.png", sample.image)
            write_points(folder / f"{number}.pts", [(number, sample.points)])
    return {"samples": samples, "frames": [sample.image for sample in clip]}


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/formats.md", "docs/learning.md"]
)
def test_the_python_examples_run(page, desk):
    examples = blocks(ROOT / page, "python")
    assert examples
    for example in examples:
        exec(example, desk)


@pytest.mark.parametrize("page", ["getting-started.md", "commands.md", "training.md"])
def test_the_command_examples_run(page, desk):
    lines = [line for line in commands(ROOT / "docs" / page) if not NEEDS_A_PERSON.search(line)]
    assert lines
    for line in lines:
        result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:])
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_and_link_exists(page):
    for line in commands(page):
        words = shlex.split(line, comments=True)[1:]
        usage = CliRunner().invoke(main, [*words[: 1 + (words[0] == "keys")], "--help"])
        assert usage.exit_code == 0, line
        assert {word for word in words if word[0] == "-"} <= set(re.split(r"[\s,]", usage.output))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_command_is_in_the_manual():
    page = (ROOT / "docs/commands.md").read_text()
    assert [name for name in main.list_commands(None) if f"`{name}`" not in page] == []
