"""Operate a daemon. Only `pull` loads the model's libraries."""

import json
import time
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self

from livemorph.wire import encode, messages
from livemorph.wire.limits import check_name

from .link import KeyFile, Link, Target

if TYPE_CHECKING:
    from livemorph.model import Model

_CHANGE_SECONDS = 60.0


class RefusedError(ValueError):
    """The daemon did not do what was asked. `reason` is a fixed word for programs."""

    def __init__(self, detail: str, reason: str = "") -> None:
        super().__init__(detail)
        self.reason = reason


class Control:
    """Each call makes its own connection, so threads can share one of these.

    Calls raise TimeoutError, PermissionError or RefusedError. Those that change a model
    return its version once the change is on disk.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        model: str = "default",
        *,
        timeout: float = 10.0,
        key: KeyFile | None = None,
        server_key: str | None = None,
    ) -> None:
        self.model = check_name("model", model)
        self._timeout = timeout
        self._target = Target.resolve(endpoint, key, server_key)

    def status(self) -> dict[str, Any]:
        """The whole daemon, with each model under `["models"][name]`."""
        return dict(json.loads(self._ask(messages.Status())))

    def history(self) -> list[dict[str, Any]]:
        """The versions that `rollback` can return to, oldest first."""
        return list(json.loads(self._ask(messages.History(model=self.model))))

    def rollback(self, version: int | None = None) -> int:
        """Publish an earlier version, by default the one before, under a new number."""
        return self._change(messages.Rollback(model=self.model, version=version))

    def pause(self) -> int:
        """Stop learning. Frames are still accepted, and wait for `resume`."""
        return self._change(messages.Pause(model=self.model))

    def resume(self) -> int:
        return self._change(messages.Resume(model=self.model))

    def reset(self, *, erase: bool = False) -> int:
        """Forget the stream's part. With `erase`, also sites, pending frames and history."""
        return self._change(messages.Reset(model=self.model, erase=erase))

    def pull(self, part: messages.Part = "stream") -> "Model":
        """What this daemon learnt itself, to push elsewhere, or the whole "published" model."""
        data = self._ask(messages.Pull(model=self.model, part=part))
        from livemorph.model import Model

        return Model.from_bytes(data)

    def push(self, model: "Model", site: str) -> int:
        """Fuse another site's model into the live one, in place of its earlier push."""
        request = messages.Push(model=self.model, site=check_name("site", site))
        return self._change(request, model.to_bytes())

    def wait_until_learnt(self, timeout: float = 60.0) -> dict[str, Any]:
        """The model's status, once as many frames are learnt or set aside as are accepted now.

        Frames that other producers send meanwhile do not prolong the wait.
        """
        deadline = time.monotonic() + timeout
        found = self._model_status()
        accepted = found["frames_accepted"]
        while (left := accepted - found["frames_learnt"] - found["frames_set_aside"]) > 0:
            if time.monotonic() > deadline:
                cause = "; learning is paused" if found["paused"] else ""
                raise TimeoutError(f"frames still pending after {timeout:g} s: {left}{cause}")
            time.sleep(0.02)
            found = self._model_status()
        return found

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing is held between calls."""

    def _model_status(self) -> dict[str, Any]:
        models = self.status()["models"]
        if self.model not in models:
            raise RefusedError(f"the daemon has no model {self.model!r}", "unknown_model")
        return dict(models[self.model])

    def _change(self, request: messages.Change, payload: bytes = b"") -> int:
        return int(json.loads(self._ask(request, payload))["version"])

    def _ask(self, request: messages.Request, payload: bytes = b"") -> bytes:
        data = encode(request, payload)
        is_change = isinstance(request, messages.Change)
        deadline = time.monotonic() + self._timeout
        sent_on = 0
        with closing(Link(self._target)) as link:
            while (left := deadline - time.monotonic()) > 0:
                link.wait(min(left, 1.0 if sent_on else 0.01))
                for reply, result in link.replies():
                    return _result(reply, result)
                if is_change and sent_on and (sent_on != link.connections or not link.connected):
                    # Repeating a rollback, say, is not the same as doing it once.
                    raise ConnectionError(
                        "the daemon went away before it answered; "
                        "`livemorph history` shows whether the change was made"
                    )
                if link.connected and sent_on != link.connections and link.send(data):
                    sent_on = link.connections
                    deadline += _CHANGE_SECONDS if is_change else 0
            raise TimeoutError(link.diagnosis())


def _result(reply: messages.Message, payload: memoryview) -> bytes:
    if not isinstance(reply, messages.Refused | messages.Busy):
        return bytes(payload)
    if reply.reason == "forbidden":
        raise PermissionError(reply.detail)
    raise RefusedError(reply.detail, reply.reason)
