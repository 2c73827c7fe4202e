"""Talk to a daemon: send it frames, follow its models, operate it.

Names load on first use, so that `Control` does not pay for numba and OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .control import Control, RefusedError
    from .local import local_daemon
    from .producer import Producer, Refusal
    from .subscriber import Subscriber
else:
    _MODULES = {
        "Control": "control",
        "RefusedError": "control",
        "local_daemon": "local",
        "Producer": "producer",
        "Refusal": "producer",
        "Subscriber": "subscriber",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Control", "Producer", "Refusal", "RefusedError", "Subscriber", "local_daemon"]
