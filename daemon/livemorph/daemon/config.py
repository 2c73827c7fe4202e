"""The settings file, checked so that every error names its key."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
from msgspec import Meta

from livemorph.model import IncompatibleError, Settings
from livemorph.wire.limits import check_name

from .learning import Knowledge, Policy

T = TypeVar("T")


@dataclass(frozen=True)
class Handling:
    """How the daemon runs one model, as opposed to how that model learns."""

    base: str | None = None
    batch_frames: Annotated[int, Meta(ge=1, le=1024)] = 16
    batch_seconds: Annotated[float, Meta(ge=0, le=3600)] = 0.25
    backlog: Annotated[int, Meta(ge=256, le=100_000)] = 2000
    max_weight: Annotated[float, Meta(ge=1, le=1e6)] = 100.0
    checkpoint_seconds: Annotated[float, Meta(ge=0.01, le=86_400)] = 30.0
    history: Annotated[int, Meta(ge=0, le=1000)] = 10


@dataclass(frozen=True)
class ModelConfig:
    handling: Handling = field(default_factory=Handling)
    policy: Policy = field(default_factory=Policy)
    chosen: Mapping[str, object] = field(default_factory=dict)
    """The model settings that the file spells out. The others follow the stored model."""

    def policy_for(self, knowledge: Knowledge) -> Policy:
        """Raises IncompatibleError if a chosen setting is not what the knowledge was built with."""
        parts = (knowledge.stream, knowledge.base, *knowledge.sites.values())
        built = [part.settings for part in parts if part is not None]
        for settings, (key, value) in product(built, self.chosen.items()):
            if getattr(settings, key) != value:
                raise IncompatibleError(
                    f"{key} is set to {value!r}, but the model was built with "
                    f"{getattr(settings, key)!r}; remove the setting, or use a new model name"
                )
        return replace(self.policy, settings=built[0]) if built else self.policy


@dataclass(frozen=True)
class Options:
    """The file's top-level keys."""

    endpoint: str | None = None
    state: str | None = None
    group: str | None = None
    metrics: str | int | None = None
    max_models: Annotated[int, Meta(ge=1, le=256)] = 8


@dataclass(frozen=True)
class Config:
    options: Options
    defaults: ModelConfig
    """For models that the file does not name."""
    models: Mapping[str, ModelConfig]


def load_config(path: Path | None = None, *, base: Path | None = None, **given: Any) -> Config:
    """`base` and the top-level keys in `given` override the file, unless they are None."""
    try:
        table = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        config = _parse(table, path.parent if path else Path())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    overrides: dict[str, Any] = {k: str(v) for k, v in given.items() if v is not None}
    options = replace(config.options, **overrides)
    first = config.models["default"]
    if base:
        first = replace(first, handling=replace(first.handling, base=str(base)))
    return Config(options, config.defaults, {**config.models, "default": first})


def _parse(table: dict[str, Any], folder: Path) -> Config:
    _check_keys(table, [*_types(Options), "defaults", "models"], "")
    options = _build(Options, table, "")
    if options.state:
        options = replace(options, state=str(folder / Path(options.state).expanduser()))
    shared = _table(table, "defaults", "")
    defaults = _model(shared, "defaults.", folder)
    tables = {"default": {}, **_table(table, "models", "")}
    if len(tables) > options.max_models:
        raise ValueError(f"max_models is {options.max_models}, but there are {len(tables)} models")
    models = {
        check_name("model", name): _model(
            shared | _table(tables, name, "models."), f"models.{name}.", folder
        )
        for name in tables
    }
    return Config(options, defaults, models)


def model_keys() -> list[str]:
    return [key for kind in (Handling, Policy, Settings) for key in _types(kind)]


def _model(table: dict[str, Any], prefix: str, folder: Path) -> ModelConfig:
    _check_keys(table, model_keys(), prefix)
    handling = _build(Handling, table, prefix)
    if handling.base:
        handling = replace(handling, base=str(folder / Path(handling.base).expanduser()))
    settings = _build(Settings, table, prefix)
    policy = replace(_build(Policy, table, prefix), settings=settings)
    return ModelConfig(handling, policy, {k: table[k] for k in _types(Settings) if k in table})


def _types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {key: hint for key, hint in hints.items() if hint is not Settings}


def _build(kind: type[T], table: dict[str, Any], prefix: str) -> T:
    values = {}
    for key, hint in _types(kind).items():
        if key in table:
            try:
                values[key] = msgspec.convert(table[key], hint)
            except msgspec.ValidationError as error:
                raise ValueError(f"{prefix}{key} = {table[key]!r}: {error}") from None
    try:
        return kind(**values)
    except ValueError as error:
        raise ValueError(f"{prefix}{error}") from None


def _table(table: dict[str, Any], key: str, prefix: str) -> dict[str, Any]:
    value = table.get(key, {})
    if not isinstance(value, dict):
        raise ValueError(f"{prefix}{key} must be a table, as in [models.default]")
    return value


def _check_keys(table: dict[str, Any], known: list[str], prefix: str) -> None:
    for key in table:
        if key in known:
            continue
        if key in model_keys():
            hint = "it belongs under [defaults] or [models.NAME]"
        elif key in _types(Options):
            hint = "it belongs at the top, above the first table"
        elif close := difflib.get_close_matches(key.lower(), known, 1):
            hint = f"did you mean {close[0]}?"
        else:
            hint = f"the keys are {', '.join(known)}"
        raise ValueError(f"unknown key {prefix}{key}; {hint}")
