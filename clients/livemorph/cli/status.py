"""livemorph status"""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

import click
from click.core import ParameterSource

from livemorph.clients import Control

from .connection import Connection, connection_options

_BARS = "▁▂▃▄▅▆▇█"


@click.command()
@connection_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with --watch, one line a time.")
@click.option("--watch", is_flag=True, help="Report every second, until interrupted.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=5.0,
    show_default=True,
    help="Seconds to wait for the daemon.",
)
def status(connection: Connection, as_json: bool, watch: bool, timeout: float) -> None:
    """Report on the daemon and all its models, or on the one given with --model."""
    control = Control(**connection, timeout=timeout)
    source = click.get_current_context().get_parameter_source("model")

    def report() -> str:
        found = control.status()
        if source is not ParameterSource.DEFAULT:
            if control.model not in found["models"]:
                names = ", ".join(found["models"])
                raise ValueError(f"the daemon has no model {control.model}; it has: {names}")
            found["models"] = {control.model: found["models"][control.model]}
        if as_json:
            return json.dumps(found, indent=None if watch else 2)
        return "\n".join(_describe(found))

    if not watch:
        click.echo(report())
        return
    with suppress(KeyboardInterrupt):
        while True:
            try:
                text = report()
            except TimeoutError as error:
                text = json.dumps({"error": str(error)}) if as_json else str(error)
            if not as_json:
                click.clear()
            click.echo(text)
            time.sleep(1)


def _describe(found: Mapping[str, Any]) -> Iterator[str]:
    uptime = timedelta(seconds=round(found["uptime_seconds"]))
    size = found["state_bytes"] / 1e6
    yield f"{found['endpoint']}, pid {found['pid']}, up {uptime}, {size:.1f} MB on disk"
    if found["storage_error"]:
        yield f"CANNOT WRITE: {found['storage_error']}"
    if found["learner_busy_seconds"] > 10:
        yield f"The learner has been at one task for {found['learner_busy_seconds']:.0f} s"
    if found["refused"]:
        yield "Other requests refused:"
        yield from _reasons(found["refused"])
    for name, model in found["models"].items():
        yield ""
        yield from _describe_model(name, model)


def _describe_model(name: str, model: Mapping[str, Any]) -> Iterator[str]:
    parts = [part for part in ("base", "stream") if model[f"has_{part}"]]
    parts += [f"site {site}" for site in model["sites"]]
    content = f"{model['landmarks']} landmarks, from {' + '.join(parts)}" if parts else "empty"
    yield f"{name}: version {model['version']}, {content}{', PAUSED' * model['paused']}"
    if model["notice"]:
        yield f"  Note: {model['notice']}"
    yield f"  accepted  {model['frames_accepted']:>10,}  {model['accepted_per_second']:g}/s"
    yield f"  learnt    {model['frames_learnt']:>10,}  {model['learnt_per_second']:g}/s"
    held = f"  {model['frames_held_back']} held back" if model["frames_held_back"] else ""
    yield f"  pending   {model['frames_pending']:>10,}{held}"
    yield f"  set aside {model['frames_set_aside']:>10,}"
    yield from _reasons(model["set_aside"])
    yield f"  refused   {model['frames_refused']:>10,}"
    yield from _reasons(model["refused"])
    if model["update_ms"] is not None:
        yield f"  update    {model['update_ms']:>10.1f}  ms"
    if model["explained"] is not None:
        shares = [b["explained"] for b in model["batches"] if b["explained"] is not None][-40:]
        bars = "".join(_BARS[round(min(max(share, 0), 1) * 7)] for share in shares)
        yield f"  explained {model['explained']:>10.0%}  {bars}"


def _reasons(tallies: Mapping[str, Any]) -> Iterator[str]:
    for reason, tally in sorted(tallies.items(), key=lambda item: -item[1]["count"]):
        yield f"    {tally['count']:,} {reason}; the latest: {tally['detail']}"
