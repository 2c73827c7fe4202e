"""docs/operations.md is held to what a daemon really reports."""

import re

from livemorph.daemon.config import load_config
from livemorph.daemon.metrics import _StatusCollector
from tests.daemon.harness import ROOT
from tests.daemon.scene import samples

PAGE = (ROOT / "docs/operations.md").read_text()


def test_the_settings_example_loads(tmp_path):
    (tmp_path / "a.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    hand = load_config(tmp_path / "a.toml").models["hand"].policy
    assert (hand.half_life, hand.settings.channels) == (1000, "colour")


def test_the_install_steps_copy_every_file():
    patterns = re.findall(r"^install .* (systemd/\S+)", PAGE, re.MULTILINE)
    assert {path for each in patterns for path in ROOT.glob(each)} == set(ROOT.glob("systemd/*"))


def test_every_status_field_and_metric_is_described(daemon):
    model = daemon.start().teach(samples(1))
    status = daemon.control().status()
    for field in (*status, *model, *model["batches"][0]):
        assert f"`{field}`" in PAGE, field
    metrics = {
        family.name + "_total" * (family.type == "counter")
        for family in _StatusCollector(lambda: status).collect()
    }
    assert metrics == set(re.findall(r"`(livemorph_\w+)`", PAGE))
