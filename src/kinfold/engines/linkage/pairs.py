"""Distances of all pairs of points, in SciPy's condensed order: each point against those after it."""

import math

import numpy as np

from kinfold.core.arrays import Floats, spans
from kinfold.core.compile import bare_kernel, inline
from kinfold.core.progress import task
from kinfold.core.threads import parallel_do
from kinfold.engines.lanes import WIDTH, Lanes, load, root, squared_distances, store


def n_points_of(condensed: Floats) -> int:
    return (1 + math.isqrt(1 + 8 * len(condensed))) // 2


@inline
def row_start(n_points: int, row: int) -> int:
    """The pair (row, j), for j above `row`, stands at this place plus j."""
    return ((row * (2 * n_points - row - 3)) >> 1) - 1


@inline
def load_pairs(condensed: Floats, start: int, spare: Floats) -> Lanes:
    """Lanes from an array that is not ours to pad. Those outside it hold any number."""
    if 0 <= start <= len(condensed) - WIDTH:
        return load(condensed, start)
    for lane in range(WIDTH):
        spare[lane] = condensed[min(max(start + lane, 0), len(condensed) - 1)]
    return load(spare, 0)


def in_blocks(points: Floats) -> Floats:
    """The points laid out for lanes: by block of 32, then by axis, then by point."""
    blocks = np.zeros((-(-len(points) // WIDTH) * WIDTH, points.shape[1]))
    blocks[: len(points)] = points
    return blocks.reshape(-1, WIDTH, points.shape[1]).transpose(0, 2, 1).ravel()


def euclidean_pairs(points: Floats, *, squared: bool) -> Floats:
    n, v = points.shape
    blocks, condensed = in_blocks(points), np.empty(n * (n - 1) // 2)
    with task("Measuring distances", len(condensed)) as advance:

        def fill(rows: slice) -> None:
            _fill(points, blocks, squared, rows.start, rows.stop, condensed, np.empty(WIDTH))
            advance((rows.stop - rows.start) * (n - (rows.start + rows.stop + 1) / 2))

        parallel_do(fill, spans(n, min(max(2**16 // v, 16), 256)))
    return condensed


@bare_kernel
def _fill(points: Floats, blocks: Floats, squared: bool, low: int, high: int, condensed: Floats, spare: Floats) -> None:
    n, v = points.shape
    stretch = WIDTH * max(1, 128 // v)  # of columns: few enough to stay in the nearest cache
    for corner in range(low // WIDTH * WIDTH, n, stretch):
        for row in range(low, high):
            start = row_start(n, row)
            for first in range(max(corner, row // WIDTH * WIDTH), min(corner + stretch, n), WIDTH):
                squares = squared_distances(blocks, first * v, WIDTH, points[row])
                lanes = squares if squared else root(squares)
                if row < first and first + WIDTH <= n:
                    store(condensed, start + first, lanes)
                else:
                    store(spare, 0, lanes)
                    for column in range(max(first, row + 1), min(first + WIDTH, n)):
                        condensed[start + column] = spare[column - first]
