"""livemorph keys"""

from pathlib import Path
from typing import get_args

import click

from livemorph.daemon.home import state_directory
from livemorph.daemon.keyring import Keyring, Role
from livemorph.wire.keys import create_secret, public_key, read_secret

from .serve import state_option


@click.group()
def keys() -> None:
    """Make, allow and revoke keys for TCP.

    \b
    On the client:  livemorph keys new camera.key
    On the daemon:  livemorph keys allow camera PUBLIC-KEY --role produce
    On the client:  livemorph send ... --key camera.key --server-key SERVER-KEY

    A running daemon follows changes at once.
    """


@keys.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def new(file: Path) -> None:
    """Make a client's key in FILE, which must stay secret, and print its public key."""
    click.echo(public_key(create_secret(file)).hex())


@keys.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def show(file: Path) -> None:
    """Print the public key of a key FILE."""
    click.echo(public_key(read_secret(file)).hex())


@keys.command()
@state_option
def server(state: Path | None) -> None:
    """Print the daemon's public key, which clients give as --server-key."""
    click.echo(Keyring(state_directory(state)).server_key())


@keys.command()
@click.argument("name")
@click.argument("key")
@click.option(
    "--role",
    "roles",
    type=click.Choice(get_args(Role)),
    multiple=True,
    required=True,
    help="subscribe: get models and status. produce: send frames. admin: everything. "
    "May be repeated.",
)
@state_option
def allow(name: str, key: str, roles: tuple[Role, ...], state: Path | None) -> None:
    """Let the holder of a public KEY connect, under NAME."""
    keyring = Keyring(state_directory(state))
    keyring.allow(name, key, roles)
    click.echo(f"Allowed {name} in {keyring.path}.\nThe server key is {keyring.server_key()}")


@keys.command()
@click.argument("name")
@state_option
def revoke(name: str, state: Path | None) -> None:
    """Refuse the key called NAME from its next message on."""
    Keyring(state_directory(state)).revoke(name)
    click.echo(f"Revoked {name}.")


@keys.command("list")
@state_option
def list_keys(state: Path | None) -> None:
    """List the allowed keys."""
    for grant in Keyring(state_directory(state)).grants():
        click.echo(f"{grant.key}  {grant.name}  {','.join(grant.roles)}")
