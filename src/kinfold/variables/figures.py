"""The figures of clusters of variables, and what a report's slider offers."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats, Ints, groups_of, spans
from kinfold.core.progress import task, watched_by
from kinfold.core.tree import MergeTree
from kinfold.data.moments import Moments
from kinfold.engines.divide import Level
from kinfold.show.figures import MOST_LABELS, Choices, Curves, Heatmap
from kinfold.show.sections import Section, figure_section

_PRINTED, _PIXELS = 12, 500  # the most rows of a matrix that show their numbers, and that show at all
_SLIDER_STOPS = 30, 500
_SLIDER_WORK = 1.5e9  # a cut takes a pass over the matrix, and a slider may visit so many cells in all


def correlation_figure(moments: Moments, codes: Ints, order: Callable[[], Ints], kept: Callable[[], Ints]) -> Section:
    """`order` puts the members of each cluster side by side."""

    def heatmap() -> Heatmap:
        columns, owners = moments.coding.columns_of(order()), moments.coding.owners
        blocks = np.diff(np.flatnonzero(np.diff(codes[owners[columns]], prepend=-1, append=-1))).tolist()
        if len(columns) > _PIXELS:
            values = _strongest(moments.matrix, columns)
            return Heatmap(
                values, "Largest |r| in each cell", (0, 1), axes=(f"{len(codes):,} variables", ""), blocks=blocks
            )
        values = moments.matrix[np.ix_(columns, columns)]
        if len(columns) > MOST_LABELS:
            return Heatmap(values, "Correlation", (-1, 1), axes=(f"{len(codes):,} variables", ""), blocks=blocks)
        names, marked = moments.column_names[columns].tolist(), np.flatnonzero(np.isin(owners[columns], kept()))
        cells = values if len(columns) <= _PRINTED else None
        return Heatmap(values, "Correlation", (-1, 1), names, names, blocks=blocks, cells=cells, marked=marked.tolist())

    caption = "The variables in the order of the tree, with each cluster outlined."
    caption += " Those kept are in bold." * (len(moments.matrix) <= MOST_LABELS)
    return figure_section("correlations", "Correlations", caption, heatmap)


def _strongest(matrix: Floats, columns: Ints) -> Floats:
    """A mean would let signs cancel, and a small cluster fade."""
    pieces = spans(len(columns), -(-len(columns) // _PIXELS))
    starts = [piece.start for piece in pieces]
    return np.array(
        [np.maximum.reduceat(np.abs(matrix[columns[rows]]).max(axis=0)[columns], starts) for rows in pieces]
    )


def variance_figure(proportions: Callable[[], pd.Series], chosen: int) -> Section:
    def curves() -> Curves:
        table = proportions().sort_index().to_frame("Variance kept")
        return Curves(table.rename_axis("Number of clusters, and so of variables kept"), chosen, shares=True)

    caption = "The share of all the variables' variance that the clusters' components explain."
    return figure_section("variance", "Variance kept", caption, curves)


def stability_sections(indices: pd.Series, n_clusters: int) -> list[Section]:
    """The counts around the chosen one in a short view, and all of them in a full one."""
    text = "The mean adjusted Rand index between the clusters of resampled rows and these: 1 is full agreement."
    if indices.empty:
        return [Section("stability", "Stability", "There is no count of clusters to compare.", indices.to_frame())]
    near = indices.loc[n_clusters - 4 : n_clusters + 4]
    if len(near) == len(indices):
        return [Section("stability", "Stability", text, indices.to_frame())]
    text += f" Of all counts, {indices.idxmax():,} holds best, at {indices.max():.4f}."
    return [
        Section("stability_nearby", "Stability", text, near.to_frame()),
        Section("stability", "Stability of every count", table=indices.to_frame(), preview=0),
    ]


def stability_figure(indices: pd.Series, chosen: int) -> Section:
    table = indices.to_frame("Mean adjusted Rand index").rename_axis("Number of clusters")
    caption = "How well the clusters hold when the rows are drawn again: 1 is full agreement."
    return figure_section("stability", "Stability by count", caption, lambda: Curves(table, chosen))


def slider_section(names: pd.Index, counts: range, chosen: int, at: Callable[[int], tuple[Ints, float]]) -> Section:
    """`at` gives the variables kept at a count, and the share of the variance."""
    offered = _offered(counts, chosen, int(np.clip(_SLIDER_WORK / len(names) ** 2, *_SLIDER_STOPS)))

    def choices() -> Choices:
        kept, proportions = {}, {}
        with task("Cutting at each count", len(offered)) as advance, watched_by(None):
            for count in offered:
                kept[count], proportions[count] = at(count)
                advance(1)
        return Choices(names.tolist(), chosen, kept, proportions)

    text = "Move the slider to see those of another number of clusters." * (len(counts) > 1)
    text += f" It offers {len(offered):,} of the {len(counts):,} counts." * (len(offered) < len(counts))
    return Section("slider", "Variables to keep", text, preview=0, slider=choices)


def _offered(counts: range, chosen: int, most: int) -> list[int]:
    """All counts if they are few. Otherwise the small ones, those near the chosen one, and some beyond."""
    if len(counts) <= most:
        return list(counts)
    small, near = counts[: 2 * most // 3], range(chosen - most // 20, chosen + most // 20 + 1)
    beyond = np.geomspace(small[-1], counts[-1], most // 4).round().astype(int).tolist()
    return sorted(count for count in {*small, *near, *beyond} if count in counts)


def order_of_splits(levels: Sequence[Level], codes: Ints, own: Floats) -> Ints:
    """Each cluster stands beside the one that it was split from, with its closest members first."""
    clusters = list(range(int(levels[0].labels.max()) + 1))
    for level in levels[: int(codes.max()) + 1 - len(clusters)]:
        clusters.insert(clusters.index(level.split) + 1, len(clusters))
    return np.lexsort((-own, np.argsort(clusters)[codes]))


def tree_of_splits(levels: Sequence[Level], proportions: Floats) -> MergeTree:
    """Nested levels as merges, at the share of the variance that each leaves. The last clusters are fans."""
    p, last = len(levels[0].labels), groups_of(levels[-1].labels.astype(np.int64))
    children: list[tuple[int, int]] = []

    def merged(left: int, right: int) -> int:
        children.append((left, right))
        return p + len(children) - 1

    nodes = [reduce(merged, members.tolist()) for members in last]
    fans = np.full(len(children), proportions[-1])
    for level in levels[-2::-1]:
        nodes[level.split] = merged(nodes[level.split], nodes.pop())
    return MergeTree(p, np.array(children, np.int64).reshape(-1, 2), np.append(fans, proportions[-2::-1]))
