"""Small values about frames that outlast a crash."""

import hashlib
import os
import threading
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from livemorph.formats.atomic import replacing

from .source import Source

T = TypeVar("T")


class Shelf(Generic[T]):
    """One file for each frame, known by its path, so that adding images moves nothing."""

    def __init__(self, folder: Path, source: Source, kind: type[T]) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._source = folder, source
        self._lock = threading.Lock()
        self._values: dict[int, T] = {}
        if stored := {file.name for file in folder.glob("[!.]*.json")}:
            for index in range(source.count):
                if (file := self._file(index)).name in stored:
                    try:
                        self._values[index] = msgspec.json.decode(file.read_bytes(), type=kind)
                    except msgspec.DecodeError as error:
                        raise ValueError(f"{file} is damaged ({error}); delete it") from None

    def get(self, index: int) -> T | None:
        return self._values.get(index)

    def indices(self) -> list[int]:
        return list(self._values)

    def put(self, index: int, value: T) -> None:
        with self._lock:
            with replacing(self._file(index)) as draft:
                draft.write_bytes(msgspec.json.encode(value))
            self._values[index] = value

    def remove(self, index: int, only: T | None = None) -> None:
        """With `only`, a value that has been put since that one stays."""
        with self._lock:
            if only is None or self._values.get(index) is only:
                self._file(index).unlink(missing_ok=True)
                self._values.pop(index, None)

    def _file(self, index: int) -> Path:
        name = hashlib.sha256(os.fsencode(str(self._source.key(index)))).hexdigest()
        return self._folder / f"{name[:32]}.json"
