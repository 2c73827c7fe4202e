"""livemorph serve"""

from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

state_option = click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    help="The daemon's state directory.  [default: $LIVEMORPH_STATE, or ~/.local/state/livemorph]",
)


@click.command()
@click.option(
    "--endpoint",
    metavar="ADDRESS",
    help="Where to listen: ipc://PATH, or tcp://HOST:PORT, which needs keys and the next port "
    "too.  [default: $LIVEMORPH_ENDPOINT, or a socket private to you]",
)
@state_option
@click.option("--base", type=_FILE, help="A model that keeps a set share of the default model.")
@click.option("--config", type=_FILE, help="A TOML settings file. These options override it.")
@click.option(
    "--metrics",
    metavar="[HOST:]PORT",
    help="Serve Prometheus metrics, on loopback unless a host is given.",
)
@click.option(
    "--until-stdin-closes",
    is_flag=True,
    help="Also stop when standard input ends, so as not to outlive a parent program.",
)
def serve(
    endpoint: str | None,
    state: Path | None,
    base: Path | None,
    config: Path | None,
    metrics: str | None,
    until_stdin_closes: bool,
) -> None:
    """Run the daemon: take annotated frames, learn from them and publish each new model."""
    from livemorph.daemon import process
    from livemorph.daemon.config import load_config

    settings = load_config(config, base=base, endpoint=endpoint, state=state, metrics=metrics)
    process.serve(settings, until_stdin_closes=until_stdin_closes)
