import re

import pytest

from livemorph.daemon.config import Options, load_config, model_keys
from tests.daemon.harness import ROOT


@pytest.fixture
def load(tmp_path):
    def load(text, **overrides):
        (tmp_path / "a.toml").write_bytes(text.encode())
        return load_config(tmp_path / "a.toml", **overrides)

    return load


def test_models_inherit_defaults_and_options_override_the_file(load, tmp_path):
    text = """\ufeffendpoint = "ipc://a"\r
    state = "here"
    [defaults]
    half_life = 50
    [models.hand]
    base = "hand.lmm"
    texture_size = 500
    """
    config = load(text, endpoint="ipc://b", state=None)
    assert (config.options.endpoint, config.options.state) == ("ipc://b", str(tmp_path / "here"))
    hand = config.models["hand"]
    assert (hand.policy.half_life, hand.policy.settings.texture_size) == (50, 500)
    assert hand.handling.base == str(tmp_path / "hand.lmm")
    assert config.models["default"].policy.half_life == 50


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[models.a]\nhalflife = 3", "models.a.halflife; did you mean half_life"),
        ("half_life = 3", "half_life; it belongs under"),
        ("[defaults]\nmetrics = 3", "defaults.metrics; it belongs at the top"),
        ("[defaults]\nhalf_life = -3", "defaults.half_life"),
        ("[defaults]\nhalf_life = nan", "defaults.half_life"),
        ("[defaults]\nbatch_seconds = nan", "defaults.batch_seconds"),
        ("[defaults]\nscreen = 'no'", "defaults.screen"),
        ("[defaults]\nchannels = 'color'", "defaults.channels"),
        ("[models.a]\ntexture_size = 1", "models.a.texture_size"),
        ("[models.a]\nbatch_frames = 0", "models.a.batch_frames"),
        ("[models]\na = 1", "models.a must be a table"),
        ("[models.'a/b']", "a model's name"),
        ("max_models = 1\n[models.a]", "max_models is 1"),
        ("state = ", "a.toml: .*at end of document"),
    ],
)
def test_errors_name_the_key(load, text, cause):
    with pytest.raises(ValueError, match=cause):
        load(text)


def test_the_example_and_the_manual_give_every_key_and_its_true_default(load):
    example = (ROOT / "systemd/livemorph.toml").read_text()
    manual = (ROOT / "docs/operations.md").read_text()
    for key in (*model_keys(), *Options.__annotations__):
        assert re.search(rf"^(# )?{key} = ", example, re.MULTILINE), key
        assert f"| `{key}` |" in manual, key
    section = example[example.index("[defaults]") : example.index("[models.default]")]
    spelt_out, bare = load(re.sub(r"(?m)^# (\w+ = )", r"\1", section)).defaults, load("").defaults
    assert (spelt_out.policy, spelt_out.handling) == (bare.policy, bare.handling)
    assert load(example).options.group == "livemorph"
