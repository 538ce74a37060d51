"""Advice on the number of clusters.

A count is a candidate when the next merge would cost several times more than any before it, and something
shows that this is more than one cloud being cut up: a CCC above 1, or a gap between the two clusters that
would merge. Rows that lie apart but are too few to be a cluster are outliers, and are not counted.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats, Ints
from kinfold.core.phrases import counted
from kinfold.engines.ccc import cubic_criterion
from kinfold.engines.squares import covariance_eigenvalues
from kinfold.rows.squares import Squares, pseudo_f
from kinfold.show.sections import Section

JUMP = 2.5
CCC = 1.0
GAP = 2.0  # standard errors
_THIN = 13  # with fewer rows than this, any answer is weak
_SAMPLED = 5000  # rows of a cluster that the test for a gap looks at


class Suggestion(NamedTuple):
    n_clusters: int
    n_merges: int
    dock: int = 0
    outliers: int = 0
    jump: float = np.nan
    gap: float = np.nan
    r2: float = np.nan
    ccc: float = np.nan
    pseudo_f: float = np.nan
    pseudo_t2: float = np.nan
    evidence: str = ""
    reason: str = ""


def suggestions(squares: Squares, n_merges: int, *, true: bool = True) -> list[Suggestion]:
    """Best first. `n_merges` of the tree are real, and its sums of squares are `true` or stand in for them."""
    judge = _Judge(squares, n_merges, true)
    kept = list(judge.distinct_counts()) or list(judge.overlapping_counts())
    by_ccc = all(found.ccc > 0 for found in kept)
    kept.sort(key=lambda found: -(found.ccc if by_ccc else found.jump))
    return [judge.explained(found, alone=not kept) for found in [*kept, judge.fewest()]]


def suggestion_table(found: list[Suggestion]) -> pd.DataFrame:
    columns = ["evidence", "jump", "gap", "r2", "ccc", "pseudo_f", "pseudo_t2", "outliers", "dock", "reason"]
    return pd.DataFrame(found).set_index("n_clusters")[columns]


def suggestion_section(found: list[Suggestion]) -> Section:
    table = suggestion_table(found).drop(columns=["dock", "reason"]).dropna(axis=1, how="all")
    formats = {"r2": ".3f", "ccc": "z.2f", "*": "z.1f"}
    return Section(
        "suggestions",
        "Suggested counts, best first",
        "\n".join(one.reason for one in found[:-1][:3] or found),
        table,
        formats=formats,
    )


class _Judge:
    def __init__(self, squares: Squares, n_merges: int, true: bool) -> None:
        self.squares, self.tree, self.sample, self.n_merges, self.true = (
            squares,
            squares.tree,
            squares.sample,
            n_merges,
            true,
        )
        self.points, rows = self.sample.euclidean_points, self.sample.n_rows
        self.most = max(2, min(max(15, min(50, math.isqrt(rows) // 3)), max(rows // 5, min(4, rows // 3))))
        self.dock = 0 if rows < _THIN else max(1, math.isqrt(rows) // 6)
        left, right = squares.sizes[self.tree.children].T
        #: The merges of two real clusters, last first.
        self.splits = np.flatnonzero(np.minimum(left, right) > self.dock)[::-1]
        self._shapes: dict[int, Floats] = {}

    def distinct_counts(self) -> Iterator[Suggestion]:
        for count, merge, jump in self._jumps():
            if jump >= JUMP:
                found = self._measured(count, merge)._replace(jump=jump, gap=self._gap(merge))
                if not found.ccc <= CCC or found.gap >= GAP:
                    yield found

    def overlapping_counts(self) -> Iterator[Suggestion]:
        """Clusters that shade into each other make no merge stand out. If there is a clear gap somewhere, the
        peaks of the CCC are the best guide."""
        jumps = list(self._jumps())
        if any(self._gap(merge) >= 2 * GAP for _, merge, _ in jumps):
            found = [self._measured(count, merge)._replace(jump=jump) for count, merge, jump in jumps]
            for place, one in enumerate(found):
                if one.ccc > 3 * CCC and one.ccc >= max(near.ccc for near in found[max(place - 2, 0) : place + 3]):
                    yield one._replace(gap=self._gap(one.n_merges))

    def _jumps(self) -> Iterator[tuple[int, int, float]]:
        """Each count, the merge that would end it, and that merge's cost over the highest before it."""
        between, splits = self.squares.between, self.splits
        costs = np.zeros(len(between))
        costs[splits] = between[splits]
        highest = np.maximum.accumulate(costs)
        for count, merge in enumerate(splits[: self.most - 1].tolist(), 2):
            earlier = (
                max(highest[merge - 1] or between[:merge].max(), self._cost_of_rounding(count)) if merge else np.nan
            )
            jump = highest[merge] / earlier if earlier else (np.inf if highest[merge] else np.nan)
            if merge <= self.n_merges:
                yield count, merge, jump

    def fewest(self) -> Suggestion:
        """One cluster, or as few as a forest allows."""
        count = 1 + int((self.splits >= self.n_merges).sum())
        apart = self.n_merges < self.tree.n_merges
        if apart and (self.squares.sizes[np.unique(self.tree.tops(self.n_merges))] > self.dock).any():
            return self._measured(count, self.n_merges)
        return Suggestion(
            self.tree.n_leaves - self.n_merges, self.n_merges, r2=0.0 if self.true and not apart else np.nan
        )

    def explained(self, found: Suggestion, *, alone: bool) -> Suggestion:
        thin = self.sample.n < _THIN or self.points is None
        if np.isnan(found.jump):
            evidence = "none"
            reason = "1 cluster: the data show no clusters." if alone else "1 cluster: no grouping at all."
            reason = reason if found.n_clusters == 1 else f"{found.n_clusters:,} clusters: no link joins them."
        else:
            both = found.ccc > 2 and found.gap >= GAP
            evidence = "thin" if thin else "weak" if found.jump < JUMP else "strong" if both else "moderate"
            cost = "far more than" if np.isinf(found.jump) else f"{found.jump:.1f} times as much as"
            signs = [
                f"the next merge would cost {cost} any before it" if found.jump >= JUMP else "no one count stands out"
            ]
            signs += [f"the cubic clustering criterion is {found.ccc:.1f}"] * bool(found.ccc > 0)
            signs += ["a gap parts the two closest clusters"] * bool(found.gap >= GAP)
            explains = f" explain {found.r2:.0%} of the variance" if self.true else ""
            reason = f"{found.n_clusters} clusters{explains}: {'; '.join(signs)}."
        if found.outliers:
            reason += f" {counted(found.outliers, 'outlier')} set apart."
        if thin:
            cause = "there are few rows" if self.sample.n < _THIN else "distances alone give no CCC"
            reason += f" The evidence is thin: {cause}."
        return found._replace(evidence=evidence, reason=reason)

    def _measured(self, count: int, merge: int) -> Suggestion:
        """The statistics of the clusters before a merge, without the outliers."""
        squares, n_leaves = self.squares, self.tree.n_leaves
        later = self.tree.children[merge:].ravel()
        nodes = later[later < n_leaves + merge]
        real, apart = nodes[squares.sizes[nodes] > self.dock], nodes[squares.sizes[nodes] <= self.dock]
        found = Suggestion(count, merge, int(squares.sizes[apart].max(initial=0)), int(squares.sizes[apart].sum()))
        if not self.true:
            return found
        n, within, total, ccc = squares.sizes[real].sum(), squares.within[real].sum(), squares.total, np.nan
        if self.points is not None:
            shape = self._shape(real, found.outliers)
            total = shape.sum() * (n - 1)
            # A score of 3 stands for anything from 2.5 to 3.5. Without that spread, every scale would be clusters.
            rounding = self._steps**2 / 12
            r2 = 1 - (within + n * rounding.sum()) / (total + n * rounding.sum() or np.nan)
            ccc = cubic_criterion(shape + rounding.mean(), n, np.array([count]), np.array([r2]))[1][0]
        before = squares.within[self.tree.children[merge]].sum()
        return found._replace(
            r2=1 - within / (total or np.nan),
            ccc=ccc,
            pseudo_f=pseudo_f(total, np.array([within]), n, np.array([count]))[0],
            pseudo_t2=squares.between[merge] * (squares.sizes[n_leaves + merge] - 2) / (before or np.nan),
        )

    def _shape(self, nodes: Ints, outliers: int) -> Floats:
        """The covariance eigenvalues of the observations under these nodes."""
        assert self.points is not None
        assert self.squares.eigenvalues is not None
        if outliers not in self._shapes:
            rows = np.concatenate([self._members(node) for node in nodes]) if outliers else slice(None)
            weights = self.sample.frequencies[rows]
            shape = covariance_eigenvalues(self.points[rows], weights) if outliers else self.squares.eigenvalues
            self._shapes[outliers] = shape + self.sample.within[rows].sum() / (len(shape) * (weights.sum() - 1))
        return self._shapes[outliers]

    def _gap(self, merge: int) -> float:
        """Along the line between two clusters' centres: by how many standard errors the emptiest stretch
        between them holds fewer rows than the stretch around either centre."""
        if self.points is None or self.sample.rms_stds is not None:
            return np.nan
        stride = 1 + int(self.tree.sizes[self.tree.n_leaves + merge]) // (2 * _SAMPLED)
        sides = [self._members(node)[::stride] for node in self.tree.children[merge]]
        start, end = (np.average(self.points[rows], axis=0, weights=self.sample.frequencies[rows]) for rows in sides)
        if not (length := np.square(end - start).sum()):
            return np.nan
        rows = np.concatenate(sides)
        along, weights = (self.points[rows] - start) @ (end - start) / length, self.sample.frequencies[rows]
        blur = max(np.sqrt(np.square(self._steps * (end - start)).sum()) / length, 1e-9)

        def count(centre: float) -> float:
            overlap = np.minimum(along + blur / 2, centre + 1 / 6) - np.maximum(along - blur / 2, centre - 1 / 6)
            return float(weights @ np.maximum(overlap, 0) / blur)

        peak, valley = min(count(0), count(1)), min(map(count, (0.4, 0.5, 0.6)))
        errors = (0.9 * peak - valley) / math.sqrt(peak + valley or 1)
        return errors if valley <= 0.7 * peak else min(errors, 0.0)  # the clusters' outlines alone make shallow dips

    def _members(self, node: int) -> Ints:
        order, starts = self._layout
        return order[starts[node] : starts[node] + self.tree.sizes[node]]

    def _cost_of_rounding(self, count: int) -> float:
        """What it costs to halve a cluster that fills one step of a scale evenly."""
        return float(self.sample.n / count * self._steps.max(initial=0) ** 2 / 16)

    @cached_property
    def _layout(self) -> tuple[Ints, Ints]:
        return self.tree.leaf_order(), self.tree.starts()

    @cached_property
    def _steps(self) -> Floats:
        """By column: the step of a scale of three or more evenly spaced scores, else 0."""
        if self.points is None:
            return np.zeros(1)

        def step(column: Floats) -> float:
            gaps = np.diff(np.unique(column))
            return float(gaps[0]) if 2 <= len(gaps) <= len(column) / 3 and np.ptp(gaps) < 1e-6 * gaps[0] else 0.0

        return np.array([step(column) for column in self.points[:: 1 + len(self.points) // _SAMPLED].T])
