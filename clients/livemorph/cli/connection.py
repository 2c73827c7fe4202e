"""The options that say which daemon and model a command talks to."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypedDict

import click


class Connection(TypedDict):
    """Keyword arguments for `Producer`, `Subscriber` or `Control`."""

    endpoint: str | None
    model: str
    key: Path | None
    server_key: str | None


_OPTIONS = [
    click.option(
        "--endpoint",
        metavar="ADDRESS",
        help="The daemon: ipc://PATH or tcp://HOST:PORT.  "
        "[default: $LIVEMORPH_ENDPOINT, or your own]",
    ),
    click.option(
        "--model", metavar="NAME", default="default", show_default=True, help="Which of its models."
    ),
    click.option(
        "--key",
        type=click.Path(dir_okay=False, path_type=Path),
        help="For TCP: your key file.  [default: $LIVEMORPH_KEY]",
    ),
    click.option(
        "--server-key",
        metavar="HEX",
        help="For TCP: the daemon's public key.  [default: $LIVEMORPH_SERVER_KEY]",
    ),
]


def connection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the four options, and pass them to the command as one argument, `connection`."""

    @wraps(command)
    def gather(*args: Any, **given: Any) -> None:
        connection = {name: given.pop(name) for name in Connection.__annotations__}
        command(*args, connection=connection, **given)

    decorated: Callable[..., None] = gather
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
