"""Between the edge lists that files hold and the chains that samples hold."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from livemorph.model.sample import Contours


def chains(edges: Iterable[Sequence[int]]) -> Contours:
    """Join each edge to the one before it, where they meet and that chain is still open."""
    joined: list[list[int]] = []
    for start, end in edges:
        if start == end:
            continue
        last = joined[-1] if joined and joined[-1][0] != joined[-1][-1] else [-1]
        if last[-1] == start:
            last.append(end)
        elif last[-1] == end:
            last.append(start)
        else:
            joined.append([start, end])
    return tuple(map(tuple, joined))


def edges(contours: Contours) -> list[tuple[int, int]]:
    return [edge for chain in contours for edge in pairwise(chain)]
