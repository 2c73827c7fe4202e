"""Putting the studio together, and serving it on loopback."""

import errno
import secrets
import socket
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from livemorph.clients import Control, Producer, Subscriber
from livemorph.fitting import warm_up

from .desk import Desk
from .guard import Guard
from .labels import Labels
from .routes import routes
from .watching import Watch

USUAL_PORT = 8642


def listen(port: int | None) -> socket.socket:
    """With no port given: the usual one, or any other if that is taken."""
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(0)
        raise OSError(f"cannot listen on port {port}: {error.strerror}") from None
    # Connections inherit this. Without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    listener: socket.socket,
    labels: Labels | None,
    work: Path,
    connection: Mapping[str, Any],
    announce: Callable[[str], object],
) -> None:
    """Run until a signal comes. `announce` gets the address, which holds a new token."""
    warm_up()
    with ExitStack() as stack:
        control = Control(**connection, timeout=2.0)
        models = stack.enter_context(Subscriber(**connection))
        desk = None
        if labels:
            producer = Producer(**connection, name="studio", timeout=0.5, on_refusal=lambda _: None)
            stack.callback(producer.close, flush=False)
            desk = stack.enter_context(closing(Desk(labels, work, models, producer, control)))
        watch = Watch(labels.source if labels else None, models, control)
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = Guard(
            Starlette(routes=[Mount(f"/{token}", routes=routes(desk, watch, control))]), token, port
        )
        config = uvicorn.Config(
            app,
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=600,
            timeout_graceful_shutdown=3,
        )
        announce(f"http://127.0.0.1:{port}/{token}/")
        uvicorn.Server(config).run([listener])
