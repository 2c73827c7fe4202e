import struct

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from numpy.testing import assert_array_equal

from livemorph.formats import list_images, read_image, write_image

STORED = np.array([[90, 5], [20, 30], [60, 50]])


def photo(path, orientation):
    """A 100x60 image that is bright at three points, and how a viewer shows it."""
    pixels = np.zeros((60, 100), np.uint8)
    pixels[STORED[:, 1], STORED[:, 0]] = 255, 200, 150
    exif = PIL.Image.Exif()
    exif[274] = orientation
    image = PIL.Image.fromarray(pixels)
    image.save(path, exif=exif, quality=100, lossless=True)
    image.info["exif"] = exif.tobytes()
    return np.asarray(PIL.ImageOps.exif_transpose(image))


def spots(image):
    return [np.argwhere(image == shade)[0][::-1] for shade in (255, 200, 150)]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_upright(orientation, suffix, tmp_path):
    shown = photo(tmp_path / f"a{suffix}", orientation)
    image = np.atleast_3d(read_image(tmp_path / f"a{suffix}"))[..., 0]
    assert_array_equal(image > 100, shown > 100)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_points_follow_a_rotated_photo(orientation, tmp_path, put, read):
    shown = photo(tmp_path / "a.png", orientation)

    def imglab(points, size=""):
        parts = "".join(f"<part name='{i}' x='{x}' y='{y}'/>" for i, (x, y) in enumerate(points))
        return f"<dataset><image file='a.png' {size}><box>{parts}</box></image></dataset>"

    files = [
        put("a.tem", "3\n" + "".join(f"{x} {y}\n" for x, y in spots(shown))),
        put("dlib.xml", imglab(STORED)),
        put("stored.xml", imglab(STORED, "width='100' height='60'")),
    ]
    if orientation > 4:
        files.append(put("upright.xml", imglab(spots(shown), "width='60' height='100'")))
    for file in files:
        (sample,), _ = read(file)
        assert_array_equal(sample.points, spots(sample.image))


def test_points_that_ignore_the_rotation_are_not_misread(tmp_path, put, read):
    photo(tmp_path / "a.jpg", 6)
    with pytest.raises(ValueError, match="only without its EXIF rotation"):
        read(put("a.tem", "3\n" + "".join(f"{x} {y}\n" for x, y in STORED)))


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize(
    ("suffix", "dtype"),
    [(".png", np.uint8), (".PNG", np.uint16), (".tif", np.uint16), (".tif", np.float32)],
)
def test_depth_and_channels_are_kept(suffix, dtype, channels, tmp_path):
    image = (np.random.default_rng(0).random((9, 14, *channels)) * 4095 % 4096).astype(np.uint16)
    image = image.astype(dtype)[:, ::2]
    write_image(tmp_path / f"\u00e9{suffix}", image)
    assert_array_equal(read_image(tmp_path / f"\u00e9{suffix}"), image, strict=True)


def test_a_refused_write_leaves_the_old_file(put):
    path = put("a.jpg", "old")
    with pytest.raises(ValueError, match="cannot hold uint16"):
        write_image(path, np.zeros((4, 4), np.uint16))
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_500, 30_000])
def test_a_small_file_cannot_claim_a_huge_image(side, put):
    data = bytearray(put("a.jpg").read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    with pytest.raises(ValueError, match="150,000,000 pixels"):
        read_image(put("a.jpg", data))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_cut_file_is_refused(kept, suffix, tmp_path):
    path = tmp_path / f"a{suffix}"
    write_image(path, np.random.default_rng(0).integers(0, 255, (90, 90, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="damaged"):
        read_image(path)


def test_images_are_listed_in_natural_order(put, tmp_path):
    for name in ("f10.png", "F2.JPG", "f1.png", ".f0.png", "f3.txt", "f4.png/inner.txt"):
        put(name, "")
    assert [path.name for path in list_images(tmp_path)] == ["f1.png", "F2.JPG", "f10.png"]
