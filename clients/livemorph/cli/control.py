"""livemorph history, rollback, pause, resume, reset, pull and push"""

import json
from datetime import datetime
from pathlib import Path

import click

from livemorph.clients import Control

from .connection import Connection, connection_options


@click.command()
@connection_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def history(connection: Connection, as_json: bool) -> None:
    """List the versions that the daemon can go back to, oldest first."""
    stamps = Control(**connection).history()
    if as_json:
        click.echo(json.dumps(stamps, indent=2))
        return
    click.echo(f"{'version':>8}  {'time':19}  {'frames':>10}  cause")
    for stamp in stamps:
        when = f"{datetime.fromtimestamp(stamp['time']):%Y-%m-%d %H:%M:%S}"
        click.echo(f"{stamp['version']:>8}  {when}  {stamp['frames_learnt']:>10}  {stamp['cause']}")


@click.command()
@click.argument("version", type=click.IntRange(1, 2**63 - 1), required=False)
@connection_options
def rollback(connection: Connection, version: int | None) -> None:
    """Go back to VERSION, or to the one before this. It is published under a new number."""
    click.echo(f"Rolled back; the live version is now {Control(**connection).rollback(version)}.")


@click.command()
@connection_options
def pause(connection: Connection) -> None:
    """Stop learning. Frames are still accepted, and wait on disk for `resume`."""
    click.echo(f"Paused at version {Control(**connection).pause()}.")


@click.command()
@connection_options
def resume(connection: Connection) -> None:
    """Learn again after a pause, starting with the frames that waited."""
    click.echo(f"Resumed from version {Control(**connection).resume()}.")


@click.command()
@connection_options
@click.option(
    "--erase",
    is_flag=True,
    help="Also erase pushed sites, pending frames and all history. This cannot be undone.",
)
def reset(connection: Connection, erase: bool) -> None:
    """Forget what the stream taught. The base and sites stay, and `rollback` undoes it."""
    click.echo(f"Reset; the live version is now {Control(**connection).reset(erase=erase)}.")


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The model file to write.",
)
@click.option(
    "--part",
    type=click.Choice(["stream", "published"]),
    default="stream",
    show_default=True,
    help="What this daemon learnt from frames, which is the part to push to another site; "
    "or the whole model as trackers get it, with its base and sites.",
)
@connection_options
def pull(connection: Connection, output: Path, part: str) -> None:
    """Save the live model to a file."""
    model = Control(**connection).pull("stream" if part == "stream" else "published")
    model.save(output)
    click.echo(f"Saved the {part} part of version {model.version} to {output}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--site",
    metavar="NAME",
    required=True,
    help="Where the model was built. It replaces that site's earlier push.",
)
@connection_options
def push(connection: Connection, file: Path, site: str) -> None:
    """Fuse the model in FILE, built at another site, into the live one."""
    from livemorph.model import Model

    version = Control(**connection).push(Model.load(file), site)
    click.echo(f"Pushed as site {site}; the live version is now {version}.")
