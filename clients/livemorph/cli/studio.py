"""livemorph studio"""

import hashlib
import os
import shlex
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

import click

from .connection import Connection, connection_options
from .interruption import Interruption


@click.command()
@click.argument(
    "path",
    metavar="[FOLDER-OR-VIDEO]",
    required=False,
    type=click.Path(exists=True, path_type=Path),
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The CSV file for accepted frames.  [default: FOLDER/studio.csv or VIDEO.studio.csv]",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port on 127.0.0.1; 0 for any.  [default: 8642, or any if that is taken]",
)
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    help="The state directory of the daemon that it starts if none is running.  "
    "[default: one for each source]",
)
@click.option(
    "--base",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A model for that daemon to start from.",
)
@connection_options
def studio(
    path: Path | None,
    output: Path | None,
    port: int | None,
    state: Path | None,
    base: Path | None,
    connection: Connection,
) -> None:
    """Annotate images or a video in a browser, and watch the live model learn from them."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise ImportError("the studio needs an extra: pip install 'livemorph[studio]'")
    if output and not path:
        raise click.UsageError("--output needs a folder or a video to annotate")
    from livemorph.clients import local_daemon
    from livemorph.daemon.home import state_directory
    from livemorph.studio.labels import Labels
    from livemorph.studio.server import listen, serve
    from livemorph.studio.source import open_source
    from livemorph.wire import Endpoint

    with Interruption() as interruption, suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(listen(port))
        labels, work = None, state_directory(None)
        with interruption.allowed():
            if path:
                source = open_source(path)
                labels = Labels(source, (output or source.default_output).resolve())
                work = _claim(stack, work, source.path, labels.path)
                click.echo(f"{source.count} frames, {len(labels.found)} of them annotated.")
                if source.outside:
                    click.echo(f"Left out {source.outside} links to images outside the folder.")
                click.echo(f"Accepted frames are saved in {labels.path}")
            endpoint = Endpoint.parse(connection["endpoint"])
            if endpoint.is_tcp or _answers(connection):
                if state or base:
                    raise click.UsageError(
                        f"--state and --base are for a daemon of the studio's own, and {endpoint} "
                        "is another's; stop that one, or give another --endpoint"
                    )
                click.echo(f"Using the daemon at {endpoint}")
            else:
                state = state or (work / "daemon" if path else work)
                click.echo(f"No daemon is running, so the studio starts one at {endpoint}")
                click.echo(
                    f"To run it alone later: livemorph serve --state {shlex.quote(str(state))}"
                )
                stack.enter_context(local_daemon(state, str(endpoint), base=base))
            serve(listener, labels, work, connection, _announce)


def _announce(address: str) -> None:
    click.echo(f"\n    {address}\n\nOpen that address in a browser. Ctrl-C stops the studio.")


def _answers(connection: Connection) -> bool:
    from livemorph.clients import Control

    try:
        Control(**connection, timeout=1.0).status()
    except TimeoutError as error:
        if not str(error).startswith("no daemon"):  # one is there, but busy or private
            click.echo(f"Warning: {error}", err=True)
            return True
        return False
    return True


def _claim(stack: ExitStack, home: Path, source: Path, output: Path) -> Path:
    """The private folder for unfinished work on a source, which one studio has at a time."""
    from livemorph.daemon.home import locked

    digest = hashlib.sha256(os.fsencode(f"{source}\0{output}")).hexdigest()
    work = home / "studio" / digest[:16]
    for folder in (home, work.parent, work):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        stack.enter_context(locked(work / "lock", str(source)))
    except FileExistsError:
        raise FileExistsError(f"another studio is already working on {source}") from None
    return work
