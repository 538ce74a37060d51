"""Lay out the top of a tree. The terminal and matplotlib draw the same layout."""

import heapq
from typing import NamedTuple

import numpy as np

from kinfold.core.arrays import Floats, Ints
from kinfold.core.errors import check_count
from kinfold.core.phrases import counted
from kinfold.core.tree import number_by_first
from kinfold.show.cells import clipped
from kinfold.show.figures import MOST_LABELS, Dendrogram

_TOP = 40  # the branches of a tree that is too large to draw whole
MIXED = -1


class Branch(NamedTuple):
    place: float  # the tips are at 0, 1, …
    height: float
    cluster: int  # from 1; 0 for none; MIXED above the cut
    children: tuple["Branch", ...] = ()
    label: str = ""
    size: int = 1
    marked: bool = False


class Layout(NamedTuple):
    tips: list[Branch]
    forks: list[Branch]  # children before their parents
    roots: list[Branch]
    base: float
    top: float  # the height that is furthest from the base
    #: A height that parts the merges made from those not made. Ties and reversals can leave none.
    cut: float | None
    remark: str


def lay_out(figure: Dendrogram) -> Layout:
    tree, n = figure.tree, figure.tree.n_leaves
    heights, base, top = _finite_heights(figure)
    clusters = _clusters(figure)
    is_root = np.ones(n + tree.n_merges, bool)
    is_root[tree.children] = False
    roots = np.flatnonzero(is_root)
    most = _most_tips(figure)
    drawn = roots if n <= most else roots[np.argsort(-tree.sizes[roots], kind="stable")[: max(most // 2, 1)]]
    tips, forks = _open_from_the_top(figure, drawn, most)

    starts, order = tree.starts(), tree.leaf_order()
    tips.sort(key=starts.__getitem__)
    is_marked = np.zeros(n, bool)
    is_marked[np.array(figure.marked, np.int64)] = True
    branches = {}
    for place, node in enumerate(tips):
        leaves = order[starts[node] : starts[node] + tree.sizes[node]]
        branches[node] = _tip(figure, leaves, clusters, is_marked, place, base if node < n else heights[node - n])
    for node in forks:
        left, right = (branches[child] for child in tree.children[node - n].tolist())
        made = figure.n_merges is None or node - n < figure.n_merges
        cluster = left.cluster if made and left.cluster == right.cluster else MIXED
        branches[node] = Branch((left.place + right.place) / 2, heights[node - n], cluster, (left, right))

    remark = "" if len(tips) == n else f"The top of a tree of {counted(n, figure.noun)}."
    if hidden := len(roots) - len(drawn):
        rest = counted(n - int(tree.sizes[drawn].sum()), figure.noun)
        remark += f" Not drawn: {rest} in {counted(hidden, 'smaller tree')}."
    parts = ([branches[node] for node in nodes] for nodes in (tips, forks, drawn.tolist()))
    return Layout(next(parts), next(parts), next(parts), base, top, _cut_height(figure, heights, base), remark)


def stretched(figure: Dendrogram, heights: Floats | float) -> Floats:
    """Heights as distances along the axis."""
    values = np.asarray(heights, float)
    if figure.scale == "sqrt":
        return np.sign(values) * np.sqrt(np.abs(values))
    return np.log(values) if figure.scale == "log" else values


def _finite_heights(figure: Dendrogram) -> tuple[Floats, float, float]:
    """A height that the axis cannot hold, such as the density of copies, is drawn at its end."""
    heights = np.asarray(figure.heights, float)
    usable = heights[np.isfinite(heights) & (heights > 0 if figure.scale == "log" else True)]
    low, high = (float(usable.min()), float(usable.max())) if len(usable) else (1.0, 1.0)
    if figure.base is not None:
        base = figure.base
    elif figure.scale == "log":
        base = high * 1.5 if figure.falling else low / 1.5
    else:
        base = high + 0.05 * (high - low or 1) if figure.falling else low - 0.05 * (high - low or 1)
    heights = np.clip(np.nan_to_num(heights, nan=base), min(low, base), max(high, base))
    top = low if figure.falling else high
    return heights, base, top if top != base else base + (-1 if figure.falling else 1)


def _clusters(figure: Dendrogram) -> Ints:
    if figure.clusters is not None:
        return figure.clusters
    if figure.n_merges is None:
        return np.ones(figure.tree.n_leaves, np.int64)
    return number_by_first(figure.tree.tops(figure.n_merges)) + 1


def _most_tips(figure: Dendrogram) -> int:
    if figure.leaves is not None:
        return check_count("leaves", figure.leaves, 2, 2000)
    n, count = figure.tree.n_leaves, figure.tree.n_leaves - (figure.n_merges or 0)
    if n <= MOST_LABELS:
        return n
    return max(_TOP, count) if count <= MOST_LABELS else _TOP


def _open_from_the_top(figure: Dendrogram, roots: Ints, most: int) -> tuple[list[int], list[int]]:
    """Undo the latest merges until there are `most` tips."""
    n, latest, forks = figure.tree.n_leaves, sorted((-roots).tolist()), []
    while len(latest) < most and -latest[0] >= n:
        forks.append(-heapq.heappop(latest))
        for child in figure.tree.children[forks[-1] - n].tolist():
            heapq.heappush(latest, -child)
    return [-node for node in latest], forks[::-1]


def _tip(figure: Dendrogram, leaves: Ints, clusters: Ints, is_marked: np.ndarray, place: int, height: float) -> Branch:
    found, named = np.flatnonzero(np.bincount(clusters[leaves])), leaves[is_marked[leaves]]
    label = counted(len(leaves), figure.noun)
    if len(found) > 1:
        label += f" in {counted(int(np.count_nonzero(found)), 'cluster')}"
        return Branch(place, height, MIXED, (), label, len(leaves))
    if len(leaves) == 1 or len(named):
        leaf = named[:1] if len(named) else leaves
        label = clipped(figure.names(leaf)[0] if callable(figure.names) else figure.names[leaf[0]])
        label += f" and {len(leaves) - 1:,} more" * (len(leaves) > 1)
    return Branch(place, height, int(found[0]), (), label, len(leaves), bool(len(named)))


def _cut_height(figure: Dendrogram, heights: Floats, base: float) -> float | None:
    if figure.n_merges is None or figure.n_merges == len(heights):
        return None
    sign = -1 if figure.falling else 1
    made = sign * (sign * heights[: figure.n_merges]).max(initial=sign * base)
    waiting = sign * (sign * heights[figure.n_merges :]).min()
    return float(made + waiting) / 2 if sign * made < sign * waiting else None
