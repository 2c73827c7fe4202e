"""The cast: each animal's build and markings, and where its landmarks lie."""

from dataclasses import dataclass, replace

import numpy as np

from livemorph.model import Array

Marking = tuple[str, complex, float, float, float]
"""An oval of fur on both sides: colour, centre, half-width, half-height and tilt."""

_JAW = np.radians(np.linspace(-14, 194, 9))


@dataclass(frozen=True)
class Animal:
    """Measures are in head radii from the middle of the head, for the side where x > 0."""

    name: str
    coat: str
    markings: tuple[Marking, ...]
    ear_colours: tuple[str, str]
    body: tuple[str, str]
    """The colours of the shoulders and the chest."""
    iris: str
    nose: str
    brow: str
    scarf: str
    sky: tuple[str, str]
    width: float = 0.95
    height: float = 0.8
    cheeks: float = 0.1
    chin: float = 0.0
    ear_root: complex = 0.5 - 0.45j
    ear_tip: complex = 0.84 - 1.2j
    ear_width: float = 0.33
    ear_roundness: float = 1.1
    """1 is pointed and 2 is round."""
    eye: complex = 0.39 - 0.04j
    eye_size: float = 0.19
    eye_tilt: float = -0.14
    snout: float = 0.21
    """The height of the nose's middle."""
    nose_size: float = 0.085
    mouth_width: float = 0.22

    def radius(self, angles: Array) -> Array:
        """How far the head's outline is from its middle."""
        sine, cosine = np.sin(angles), np.cos(angles)
        plain = 1 / np.hypot(cosine / self.width, sine / self.height)
        cheeks = self.cheeks * np.exp(-(((sine - 0.3) / 0.26) ** 2))
        radius: Array = plain + cheeks + self.chin * np.exp(5 * (sine - 1))
        return radius

    def ear(self, places: Array) -> Array:
        """Negative inside the right ear, and about the distance near its edge."""
        axis = self.ear_tip - self.ear_root
        local = (places - self.ear_root) / axis
        across = np.abs(local.imag) * abs(axis) / self.ear_width
        distance: Array = (across**self.ear_roundness + local.real**2 - 1) * self.ear_width / 1.5
        return distance

    def fixed_landmarks(self) -> Array:
        """The jaw's nine, each ear's three and the nose's three."""
        axis = self.ear_tip - self.ear_root
        across = 1j * self.ear_width / abs(axis) * (1 - 0.55**2) ** (1 / self.ear_roundness)
        ear = self.ear_root + axis * np.array([0.55 - across, 1, 0.55 + across])
        nose = 1j * self.snout + self.nose_size * np.array([-1.15 - 0.3j, 1.15 - 0.3j, 0.8j])
        return np.concatenate([self.radius(_JAW) * np.exp(1j * _JAW), ear, -ear.conj(), nose])


def _tabby(pale: str, dark: str) -> tuple[Marking, ...]:
    return (
        (pale, 0.56j, 0.46, 0.4, 0),
        (pale, 0.14j, 0.1, 0.32, 0),
        (dark, -0.64j, 0.045, 0.24, 0),
        (dark, 0.19 - 0.66j, 0.04, 0.17, 0.15),
        (dark, 0.88 + 0.06j, 0.2, 0.04, -0.12),
        (dark, 0.9 + 0.25j, 0.2, 0.04, 0.14),
    )


CAT = Animal(
    "cat", "f2a24e", _tabby("fff3e0", "cf722a"), ("e8923e", "f7b9b0"), ("f2a24e", "fff3e0"),
    iris="6fc27a", nose="e87f86", brow="a85a20", scarf="3f8fb5", sky=("2f6f86", "a5dcd2"),
)  # fmt: skip

PANDA = Animal(
    "panda", "f7f4ee",
    (("35323c", 0.43 + 0.05j, 0.33, 0.235, 0.85), ("f9dcd6", 0.7 + 0.42j, 0.13, 0.07, -0.3)),
    ("35323c", "55505e"), ("403c48", "f7f4ee"),
    iris="b98249", nose="2b2830", brow="8d8794", scarf="d9534a", sky=("2c6b4a", "b9dc8c"),
    width=1.0, height=0.9, cheeks=0.04, ear_root=0.66 - 0.66j, ear_tip=0.87 - 0.93j,
    ear_width=0.3, ear_roundness=2.0, eye=0.39 + 0j, eye_size=0.135, eye_tilt=0.12,
    snout=0.31, nose_size=0.125, mouth_width=0.26,
)  # fmt: skip

RACCOON = Animal(
    "raccoon", "9a96a0",
    (
        ("f4f0ea", 0.5 + 0j, 0.58, 0.36, 0.42),
        ("38343f", 0.52 + 0.1j, 0.47, 0.23, 0.42),
        ("f4f0ea", 0.54j, 0.35, 0.34, 0),
        ("55505c", -0.2j, 0.075, 0.5, 0),
    ),
    ("e4dfdc", "4a4552"), ("8a8690", "e4dfdc"),
    iris="e0a23c", nose="26232b", brow="55505c", scarf="f0b93f", sky=("39356f", "c99ac4"),
    width=0.9, height=0.74, cheeks=0.26, chin=0.1, ear_root=0.52 - 0.48j, ear_tip=0.86 - 1.0j,
    ear_width=0.29, ear_roundness=1.5, eye=0.37 + 0.02j, eye_size=0.15, eye_tilt=0.06,
    snout=0.35, nose_size=0.105, mouth_width=0.2,
)  # fmt: skip

TIGER = Animal(
    "tiger", "f58a2c",
    (
        ("fff6e8", 0.62j, 0.52, 0.42, 0),
        ("fff6e8", 0.9 + 0.48j, 0.5, 0.24, -0.6),
        ("fff6e8", 0.38 - 0.19j, 0.23, 0.24, 0),
        ("3a2622", -0.66j, 0.04, 0.26, 0),
        *(("3a2622", y * 1j, x, 0.036, 0) for x, y in [(0.36, -0.73), (0.24, -0.58)]),
        *(("3a2622", 0.92 + y * 1j, 0.27, 0.045, y) for y in (-0.2, 0.06, 0.32)),
        ("3a2622", 0.66 - 0.52j, 0.17, 0.04, -0.7),
    ),
    ("3a2622", "ffe2c4"), ("f58a2c", "fff6e8"),
    iris="f2c53d", nose="c9605e", brow="3a2622", scarf="2f9c8b", sky=("5b2f63", "f5a66b"),
    width=0.97, height=0.9, cheeks=0.14, chin=0.03, ear_root=0.62 - 0.66j, ear_tip=0.84 - 1.01j,
    ear_width=0.27, ear_roundness=1.9, eye=0.38 - 0.11j, eye_size=0.155, eye_tilt=-0.22,
    snout=0.26, nose_size=0.135, mouth_width=0.31,
)  # fmt: skip


def other_cats() -> list[Animal]:
    """What the base model is built from: cats of several coats and builds, but not `CAT`."""
    rng = np.random.default_rng(0)
    coats = [("a9adb8", "f5f5f7", "6c707c"), ("ecd7b4", "fffaf0", "b9966a")]
    coats += [("b07d52", "f0dfc8", "63422a"), ("777480", "dcdae0", "4a4852")]
    return [
        replace(
            CAT,
            coat=coat,
            markings=_tabby(pale, dark),
            ear_colours=(coat, "e8b0ac"),
            body=(coat, pale),
            brow=dark,
            sky=neighbour.sky,
            width=rng.uniform(0.88, 1.02),
            height=rng.uniform(0.76, 0.86),
            cheeks=rng.uniform(0.04, 0.16),
            ear_tip=CAT.ear_tip + complex(*rng.uniform(-0.08, 0.08, 2)),
            eye=CAT.eye + complex(*rng.uniform(-0.03, 0.03, 2)),
            eye_size=rng.uniform(0.16, 0.21),
            snout=rng.uniform(0.18, 0.26),
        )
        for (coat, pale, dark), neighbour in zip(coats, (CAT, PANDA, RACCOON, TIGER), strict=True)
    ]
