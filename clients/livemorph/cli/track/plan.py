"""What one run of `track` was asked to do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..connection import Connection
from ..outputs import Outputs

MAX_OBJECTS = 64


@dataclass(frozen=True)
class Plan:
    """The command's options, under their own names."""

    connection: Connection
    model_file: Path | None
    source: str
    output: Path | None
    json: bool
    overlay: Path | None
    show: bool
    objects: int
    boxes: Sequence[Sequence[float]]
    labels: Path | None
    teach: bool
    realtime: bool
    timeout: float
    force: bool

    def __post_init__(self) -> None:
        if self.teach and self.model_file:
            raise ValueError(
                "--teach needs a daemon, since a file does not learn; "
                f"start one with `livemorph serve --base {self.model_file}`"
            )
        if self.labels and self.count > 1:
            raise ValueError("--labels pins one object; leave out --objects and any second --box")
        if self.count > MAX_OBJECTS:
            raise ValueError(f"at most {MAX_OBJECTS} objects can be followed, not {self.count}")

    @property
    def count(self) -> int:
        """Of objects."""
        return max(self.objects, len(self.boxes))

    @property
    def prints(self) -> bool:
        return self.json or not (self.output or self.overlay or self.show)

    def check_outputs(self, footage: Iterable[Path]) -> None:
        outputs = Outputs([*footage, *filter(None, (self.model_file, self.labels))], self.force)
        outputs.file(self.output, (".csv",))
        outputs.file(self.overlay)
