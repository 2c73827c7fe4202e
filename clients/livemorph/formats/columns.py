"""What the columns of a plain CSV file's header mean."""

import re
from dataclasses import dataclass

from .text import natural_key

_ROLES = {
    "image": (
        *("image", "imagepath", "imagefile", "imagefilename", "imagename", "img", "imgpath"),
        *("imgname", "filename", "filepath", "file", "path", "photo", "picture"),
    ),
    "frame": ("frame", "framenumber", "frameindex", "frameidx", "frameid", "frameno", "framenum"),
    "name": ("name", "imageid", "specimen"),
    "id": ("id",),
    "video": ("video", "videofile", "videopath"),
    "lost": ("lost",),
}
_GAP = r"[\s_.:-]"
_COORDINATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<axis>[xyz]){_GAP}?(?P<point>\d+)",
        rf"(?P<point>.+){_GAP}(?P<axis>[xyz])",
        r"(?P<point>.*\d)(?P<axis>[xyz])",
        r"(?P<point>.+)(?-i:(?<=[a-z])(?P<axis>[XYZ]))",
        rf"(?P<axis>[xyz]){_GAP}(?P<point>.+)",
        rf"(?P<name>.+{_GAP})(?P<axis>[xyz]){_GAP}?(?P<point>\d+)",
    )
]
_NOT_LANDMARKS = {"bbox", "box", "roi", "crop", "offset", "scale"}


@dataclass(frozen=True)
class Columns:
    coordinates: list[int]
    """The columns of x, y and perhaps z for the first point, then for the second, and so on."""
    dimensions: int
    names: tuple[str, ...]
    roles: dict[str, int]


def _coordinate(title: str) -> tuple[str, str] | None:
    """The point and axis that a title such as x3, nose_x or "X 3 (px)" names."""
    title = re.sub(r"[(\[](px|pixels?|mm)[)\]]$", "", title[:200], flags=re.IGNORECASE).strip()
    for pattern in _COORDINATES:
        if match := pattern.fullmatch(title):
            point = (match.groupdict().get("name", "") + match["point"]).strip(" _.:-")
            if point.lower() in _NOT_LANDMARKS:
                return None
            return str(int(point)) if point.isdecimal() else point, match["axis"].lower()
    return None


def is_header(cells: list[str]) -> bool:
    axes = [found[1] for cell in cells if (found := _coordinate(cell))]
    return axes.count("x") >= 2 and axes.count("y") >= 2


def read_header(cells: list[str]) -> Columns:
    axes: dict[str, dict[str, int]] = {}
    spelling: dict[str, str] = {}
    for column, cell in enumerate(cells):
        if found := _coordinate(cell):
            point = spelling.setdefault(found[0].casefold(), found[0])
            if axes.setdefault(point, {}).setdefault(found[1], column) != column:
                raise ValueError(f"two columns hold {found[1]} of point {point}; remove one")
    numbered = [point for point in axes if point.isdecimal()]
    # Beside numbered points, a pair such as gaze_x and gaze_y is some other measurement.
    points = numbered if len(numbered) >= 3 else [p for p in axes if axes[p].keys() != {"z"}]
    if len({re.sub(r"\d+$", "", point).casefold() for point in points}) == 1:
        points.sort(key=natural_key)
    wanted = "xyz" if any("z" in axes[point] for point in points) else "xy"
    for point in points:
        if lacking := set(wanted) - axes[point].keys():
            raise ValueError(f"point {point} has no {min(lacking)} column")
    titles = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    roles = {}
    for role, spellings in _ROLES.items():
        if title := next((title for title in spellings if title in titles), None):
            if titles.count(title) > 1:
                raise ValueError(f"two columns are named {title}; remove one")
            roles[role] = titles.index(title)
    return Columns(
        [axes[point][axis] for point in points for axis in wanted],
        len(wanted),
        () if points is numbered else tuple(points),
        roles,
    )
