"""Messages to and from bytes, and the addresses and keys that name a daemon. No sockets.

`livemorph.wire.samples` is imported apart, because it loads the model's libraries.
"""

from .codec import MessageError, decode, encode
from .endpoint import Endpoint

__all__ = ["Endpoint", "MessageError", "decode", "encode"]
