"""For the density methods: each point's distance to its k-th neighbour, and the points within a radius."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from kinfold.core.arrays import Floats, Ints, spans
from kinfold.core.compile import bare_kernel
from kinfold.core.progress import task
from kinfold.core.threads import parallel_map
from kinfold.engines.distances import square_rows
from kinfold.engines.lanes import WIDTH, at_most, first_lane, first_lanes, root, squared_distances, store
from kinfold.engines.linkage import kdtree
from kinfold.engines.linkage.descent import Neighbours, squares_to_box
from kinfold.engines.linkage.kdtree import CHILD, START, STOP, KdTree
from kinfold.engines.linkage.pairs import n_points_of
from kinfold.engines.linkage.search import Search

_BLOCK = 2**20  # links held at once by each thread


class Links(NamedTuple):
    centres: Ints
    others: Ints
    distances: Floats


class Balls(Protocol):
    def reach(self, k: int) -> Floats:
        """The distance to the k-th nearest row, the row itself being the first. Where its copies alone are
        that many, the distance to the nearest other row: a radius of 0 would make the density infinite."""

    def within(self, radii: Floats) -> Iterator[Links]:
        """Each point with every point in its closed ball, itself included, a block at a time."""


class MatrixBalls:
    def __init__(self, condensed: Floats) -> None:
        self.condensed, self.n = condensed, n_points_of(condensed)
        self.pieces = spans(self.n, _BLOCK // self.n)

    def reach(self, k: int) -> Floats:
        def of(rows: slice) -> Floats:
            block = square_rows(self.condensed, self.n, rows)
            nearest_other = np.where(block > 0, block, np.inf).min(axis=1)
            return np.maximum(np.partition(block, k - 1)[:, k - 1], np.nan_to_num(nearest_other, posinf=1.0))

        return np.concatenate(list(parallel_map(of, self.pieces)))

    def within(self, radii: Floats) -> Iterator[Links]:
        def of(rows: slice) -> Links:
            block = square_rows(self.condensed, self.n, rows)
            centres, others = np.nonzero(block <= radii[rows, None])
            return Links(centres + rows.start, others, block[centres, others])

        return parallel_map(of, self.pieces)


class PointBalls:
    """Of distinct points, each of which stands for `n_rows` identical rows."""

    def __init__(self, points: Floats, n_rows: Ints) -> None:
        self.tree = kdtree.build(points)
        self.n_rows = n_rows[self.tree.order]

    def reach(self, k: int) -> Floats:
        n, reach = len(self.n_rows), np.ones(len(self.n_rows))
        if n > 1:
            found = Neighbours.none_yet(n, min(k, n) - 1)
            Search(self.tree).run(np.ones(n, np.bool_), found)
            enough = np.cumsum(self.n_rows[found.places], axis=1) >= (k - self.n_rows)[:, None]
            reach[self.tree.order] = np.sqrt(found.costs[np.arange(n), enough.argmax(axis=1)])
        return reach

    def within(self, radii: Floats) -> Iterator[Links]:
        order, (n, v) = self.tree.order, self.tree.points.shape
        radii, room = radii[order], _BLOCK + n

        def of(places: slice) -> tuple[Links, slice]:
            links = Links(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
            count, stop = _gather(
                self.tree, radii, places.start, places.stop, links, np.empty(1024, np.int64), np.empty(WIDTH)
            )
            advance(stop - places.start)
            return Links(
                order[links.centres[:count]], order[links.others[:count]], links.distances[:count].copy()
            ), slice(stop, places.stop)

        with task("Finding neighbours", n) as advance:
            pieces = spans(n, 2**14 if v < 5 else max(16, 2**30 // (n * v)))
            while pieces:  # a piece whose links overflow its block is taken up again where it stopped
                unfinished = []
                for links, rest in parallel_map(of, pieces):
                    unfinished += [rest] * (rest.start < rest.stop)
                    yield links
                pieces = unfinished


@bare_kernel
def _gather(
    tree: KdTree, radii: Floats, start: int, stop: int, links: Links, stack: Ints, spare: Floats
) -> tuple[int, int]:
    """Return the number of links found, and the place at which to go on."""
    count, v = 0, tree.points.shape[1]
    for place in range(start, stop):
        if count > _BLOCK:
            return count, place
        point, stack[0], depth = tree.points[place], 0, 1
        while depth:
            depth -= 1
            node = tree.nodes[stack[depth]]
            if np.sqrt(squares_to_box(point, tree.boxes[stack[depth]])) > radii[place]:
                continue
            if node[CHILD]:
                stack[depth], stack[depth + 1] = node[CHILD], node[CHILD] + 1
                depth += 2
                continue
            distances = root(squared_distances(tree.columns, node[START] * v, node[STOP] - node[START], point))
            inside = first_lanes(node[STOP] - node[START]) & at_most(distances, radii[place])
            store(spare, 0, distances)
            while inside:
                lane = first_lane(inside)
                links.centres[count], links.others[count], links.distances[count] = (
                    place,
                    node[START] + lane,
                    spare[lane],
                )
                count, inside = count + 1, inside & (inside - 1)
    return count, stop
