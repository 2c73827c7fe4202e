"""Models to and from bytes. Kernels check no bounds, so all that is read is checked here."""

import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array
from .container import MAX_BYTES, pack, unpack
from .eigenspace import Eigenspace
from .errors import ModelFileError
from .fusion import WEIGHT_RANGE
from .mesh import POSTS, Mesh
from .model import Appearance, Model
from .patches import RESOLUTIONS, Patches, layouts
from .profiles import PROFILE_LENGTH, Profiles
from .reference import Reference
from .sample import check_contours, check_points
from .settings import Settings
from .texture import CHANNEL_COUNTS

_LARGEST_VALUE = 1e4  # of any mean, component or slope; real ones stay below a few hundred


def write_model(model: Model, path: Path) -> None:
    data = encode_model(model)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} to save {path.name} in")
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".model-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def read_model(path: Path) -> Model:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ModelFileError("this is larger than any model, which is at most 1 GiB")
        return decode_model(path.read_bytes())
    except ModelFileError as error:
        raise ModelFileError(f"{path}: {error}") from None


def encode_model(model: Model) -> bytes:
    header: dict[str, Any] = {
        "version": model.version,
        "settings": asdict(model.settings),
        "contours": model.contours,
        "names": model.names,
        "weight": model.weight,
        "square_weight": model.shape.square_weight,
    }
    arrays = {"reference": model.reference.points}
    spaces = {"shape": model.shape}
    look, mesh = model.appearance, model.reference.mesh
    if look and mesh:
        header |= {"spacing": mesh.spacing, "heading": [look.heading.real, look.heading.imag]}
        for name in ("vertices", "triangles", "pixels", "owners"):
            arrays[f"mesh.{name}"] = getattr(mesh, name)
        arrays |= {"profiles.mean": look.profiles.mean, "profiles.spread": look.profiles.spread}
        spaces |= {"texture": look.texture, "combined": look.combined}
        for level, patches in enumerate(look.patches):
            spaces[f"patches{level}"] = patches.space
            arrays[f"patches{level}.slopes"] = patches.slopes
    for name, space in spaces.items():
        arrays[f"{name}.mean"] = space.mean
        arrays[f"{name}.components"] = space.components
        arrays[f"{name}.scatter"] = np.append(space.scatter, space.total_scatter)
    return pack(header, arrays)


def decode_model(data: bytes) -> Model:
    try:
        return _Reader(*unpack(data)).model()
    except ModelFileError:
        raise
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"[:200]
        raise ModelFileError(f"the model is malformed ({cause})") from None


def _within(name: str, value: Any, least: float, most: float) -> float:
    if not least <= value <= most:
        raise ModelFileError(f"the model's {name} must be from {least:g} to {most:g}")
    return float(value)


@dataclass(frozen=True)
class _Reader:
    header: dict[str, Any]
    arrays: dict[str, Array]

    def model(self) -> Model:
        header = self.header
        settings = Settings(**header["settings"])
        points = check_points(self.array("reference", "<f8", (None, None)))
        _within("reference's radius", np.square(points).sum() / len(points), 0.99, 1.01)
        names = tuple(header["names"])
        if len(names) not in (0, len(points)) or not all(type(name) is str for name in names):
            raise ModelFileError("the model must have one name for each landmark, or none")
        mesh = self.mesh(points, settings) if "spacing" in header else None
        reference = Reference(points, check_contours(header["contours"], len(points)), names, mesh)
        shape = self.space("shape", "<f8", points.size, settings.shape_modes)
        _within("mean shape", np.vdot(shape.mean, points) / len(points), 1e-3, 1.01)
        look = self.appearance(mesh, shape, settings) if mesh else None
        _within("version", header["version"], 0, 2**63)
        return Model(settings, reference, shape, look, int(header["version"]))

    def mesh(self, points: Array, settings: Settings) -> Mesh:
        _within("dimensions", points.shape[1], 2, 2)
        vertices = self.array("mesh.vertices", "<f8", (len(points) + POSTS, 2))
        triangles = self.array("mesh.triangles", "<i4", (None, 3), 0, len(vertices) - 1)
        pixels = self.array("mesh.pixels", "<i4", (None, 2))
        _within("texture size", len(pixels), 1, 4 * settings.texture_size)
        _within("texture's extent", np.prod(np.ptp(pixels, axis=0) + 1), 1, 1000 * len(pixels))
        owners = self.array("mesh.owners", "<i4", (len(pixels),), 0, len(triangles) - 1)
        spacing = _within("spacing", self.header["spacing"], 1e-4, 10)
        return Mesh(vertices, triangles, spacing, pixels, owners)

    def appearance(self, mesh: Mesh, shape: Eigenspace, settings: Settings) -> Appearance:
        landmarks = len(mesh.vertices) - POSTS
        values = len(mesh.pixels) * CHANNEL_COUNTS[settings.channels]
        texture = self.space("texture", "<f4", values, settings.texture_modes)
        joined = len(shape.scatter) + len(texture.scatter)
        patches = tuple(
            Patches(
                self.space(f"patches{level}", "<f4", layout.values, settings.patch_modes),
                self.array(f"patches{level}.slopes", "<f4", (2, layout.values)),
            )
            for level, layout in enumerate(layouts(landmarks))
        )
        size = (len(RESOLUTIONS), landmarks, PROFILE_LENGTH)
        profiles = Profiles(
            self.array("profiles.mean", "<f4", size),
            self.array("profiles.spread", "<f4", (*size, PROFILE_LENGTH)),
        )
        x, y = (_within("heading", part, -1.01, 1.01) for part in self.header["heading"])
        combined = self.space("combined", "<f8", joined, settings.combined_modes)
        return Appearance(texture, combined, patches, profiles, complex(x, y))

    def space(self, name: str, kind: str, values: int, most_modes: int) -> Eigenspace:
        weight = _within("weight", self.header["weight"], *WEIGHT_RANGE)
        squares = self.header["square_weight"]
        square_weight = _within("square weight", squares, 1e-20 * weight**2, 1.01 * weight**2)
        components = self.array(f"{name}.components", kind, (None, values), -1.5, 1.5)
        _within(f"number of {name} modes", len(components), 0, most_modes)
        scatter = self.array(f"{name}.scatter", "<f8", (len(components) + 1,), 0, 1e9 * weight)
        mean = self.array(f"{name}.mean", kind, (values,))
        return Eigenspace(mean, components, scatter[:-1], float(scatter[-1]), weight, square_weight)

    def array(
        self,
        name: str,
        kind: str,
        shape: tuple[int | None, ...],
        least: float = -_LARGEST_VALUE,
        most: float = _LARGEST_VALUE,
    ) -> Array:
        array = self.arrays[name]
        sides = zip(array.shape, shape, strict=True)
        if array.dtype != kind or any(wanted not in (None, side) for side, wanted in sides):
            raise ModelFileError(f"the model's {name} has the wrong type or shape")
        if array.size:
            _within(name, array.min(), least, most)
            _within(name, array.max(), least, most)
        return array
