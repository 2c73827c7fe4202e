"""The daemon as a process: what it holds, how it logs, and how it is told to stop."""

import gc
import logging
import os
import signal
import sys
import threading
from contextlib import ExitStack, closing

import cv2
from threadpoolctl import threadpool_limits

from livemorph.fitting import warm_up
from livemorph.wire import Endpoint

from .config import Config
from .database import Database
from .home import locked, state_directory
from .journal import stored_models
from .keyring import Keyring
from .live import LiveModel
from .metrics import serving_metrics
from .notify import notify
from .recovery import open_model
from .salvage import open_database
from .schedule import Schedule
from .service import Service
from .sockets import Sockets

log = logging.getLogger(__name__)


def serve(config: Config, *, until_stdin_closes: bool = False) -> None:
    """Run until SIGTERM or SIGINT. This takes over the process: its umask, logs and signals."""
    options = config.options
    endpoint, state = Endpoint.parse(options.endpoint), state_directory(options.state)
    _start_logging()
    os.umask(0o077)
    state.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.enter_context(locked(state / "lock", f"the state directory {state}"))
        sockets = Sockets(stack, endpoint, Keyring(state), options.group)
        database = stack.enter_context(closing(open_database(state / "state.db")))
        models = _open_models(database, config)
        _prepare_to_compute()
        schedule = stack.enter_context(closing(Schedule()))
        service = Service(config, database, models, sockets, schedule)
        if options.metrics is not None:
            metrics = serving_metrics(str(options.metrics), lambda: service.latest_status)
            stack.enter_context(metrics)
        _stop_on_signals(service)
        if until_stdin_closes:
            threading.Thread(target=_stop_at_end_of_input, args=[service], daemon=True).start()
        service.run()


def _open_models(database: Database, config: Config) -> dict[str, LiveModel]:
    models = {}
    for name in dict.fromkeys([*config.models, *stored_models(database)]):
        live = open_model(database, name, config.models.get(name, config.defaults))
        holds_nothing = live.edition.model is None and len(live.history()) <= 1
        if name not in config.models and holds_nothing and not live.backlog:
            log.info("model %s: removed, as it holds nothing and has no settings", name)
            with database.transaction():
                live.journal.drop_model()
        else:
            models[name] = live
    return models


def _prepare_to_compute() -> None:
    notify("EXTEND_TIMEOUT_USEC=600000000", "STATUS=Loading kernels")
    cv2.setNumThreads(1)
    warm_up()
    threadpool_limits(1)
    # The socket thread gives up the GIL at each message, and must not wait long to get it back.
    sys.setswitchinterval(0.0005)
    # Otherwise each full collection would pause to look through all that the imports made.
    gc.freeze()


def _stop_on_signals(service: Service) -> None:
    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends even a stuck learner
        service.stop()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)


def _stop_at_end_of_input(service: Service) -> None:
    while os.read(0, 4096):
        pass
    service.stop()


class _JournalFormatter(logging.Formatter):
    """systemd's journal adds the time itself, and reads a level from each line's start."""

    def format(self, record: logging.LogRecord) -> str:
        priority = {logging.INFO: 6, logging.WARNING: 4}.get(record.levelno, 3)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def _start_logging() -> None:
    handler = logging.StreamHandler()
    stream = os.fstat(2)
    if os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}":
        handler.setFormatter(_JournalFormatter())
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("livemorph").setLevel(logging.INFO)
