"""Follow a daemon's newest model."""

import time
from typing import Self

from livemorph.fitting import Fitter
from livemorph.model import Model
from livemorph.wire import encode
from livemorph.wire.limits import check_name
from livemorph.wire.messages import Busy, Fetch, Published, Refused

from .background import Background
from .link import KeyFile, Link, Target

_REFETCH_SECONDS = 10.0
_REFUSED_SECONDS = 1.0


class Subscriber:
    """Keeps `model` and `fitter` current from a background thread.

    Both are None until the daemon has a model, and `fitter` is None for a shape-only one.
    If the daemon goes away they stay as they are. Any number of trackers can share them.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        model: str = "default",
        *,
        key: KeyFile | None = None,
        server_key: str | None = None,
    ) -> None:
        self.name = check_name("model", model)
        self.model: Model | None = None
        self.fitter: Fitter | None = None
        self._held: Published | None = None
        self._announced: Published | None = None
        self._must_ask = True
        self._next_fetch = 0.0
        self._connection = 0
        self._absence = ""
        target = Target.resolve(endpoint, key, server_key)
        self._background = Background(target, self._step, news=True)
        self._background.start()

    def wait(self, timeout: float | None = None, *, newer_than: int | None = None) -> Model:
        """The newest model, waiting for the first, or for a version above `newer_than`."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with self._background.changed:
            while True:
                model = self.model
                if model is not None and (newer_than is None or model.version > newer_than):
                    return model
                self._background.check()
                left = None if deadline is None else deadline - time.monotonic()
                if left is not None and left <= 0:
                    why = self._absence or self._background.diagnosis()
                    raise TimeoutError(f"{why} (waited {timeout:g} s)")
                self._background.changed.wait(left)

    def close(self) -> None:
        self._background.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _step(self, link: Link) -> float:
        if link.connections != self._connection:
            self._connection, self._must_ask, self._next_fetch = link.connections, True, 0.0
        for reply, payload in link.replies():
            if isinstance(reply, Published):
                self._install(reply, payload)
            elif isinstance(reply, Refused | Busy):
                self._note_refusal(reply)
        for news, _ in link.announcements():
            if isinstance(news, Published) and news.model == self.name:
                self._announced = news
        if not link.connected:
            self._absence = ""
        # One fetch at a time, so a slow subscriber skips versions and queues none.
        now = time.monotonic()
        if (self._must_ask or self._is_behind()) and now >= self._next_fetch:
            if not link.send(encode(Fetch(model=self.name))):
                return 0.1
            self._must_ask, self._announced = False, None
            self._next_fetch = now + _REFETCH_SECONDS
        return _REFUSED_SECONDS

    def _is_behind(self) -> bool:
        news, held = self._announced, self._held
        if news is None:
            return False
        return held is None or news.epoch != held.epoch or news.version > held.version

    def _install(self, news: Published, payload: memoryview) -> None:
        self._next_fetch = 0.0
        self._background.error = None
        self._absence = (
            f"model {self.name!r} is still at version {news.version}"
            if payload
            else f"the daemon has no model {self.name!r} yet; send it some frames"
        )
        # Version 0 is a daemon that has published nothing: an old model is better than none.
        if news != self._held and news.version:
            model = Model.from_bytes(bytes(payload)) if payload else None
            fitter = None if model is None or model.texture is None else Fitter(model)
            with self._background.changed:
                self.fitter, self.model = fitter, model
                self._background.changed.notify_all()
        self._held = news

    def _note_refusal(self, reply: Refused | Busy) -> None:
        self._absence = reply.detail
        self._next_fetch = 0.0
        if reply.reason == "forbidden":
            self._next_fetch = time.monotonic() + _REFUSED_SECONDS
            self._background.fail(PermissionError(reply.detail))
        else:
            self._background.error = None
