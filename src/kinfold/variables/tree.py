"""The result of merging variables, two at a time, until one is left."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kinfold.core.arrays import EQUAL, Floats, count_until
from kinfold.core.errors import check_at_most_one, check_count, check_number
from kinfold.core.threads import threaded
from kinfold.core.tree import MergeTree, number_by_first
from kinfold.data.frames import Data
from kinfold.data.moments import Moments
from kinfold.engines.inertia import merges_of_one_dimension
from kinfold.engines.nested import blends, nested_explained, nested_weights
from kinfold.show.sections import Result, Section
from kinfold.variables.cut import VariableCut
from kinfold.variables.scorer import Scorer

_UNKNOWN_N = 10_000  # SAS's guess, for a matrix that comes without its number of observations


@dataclass(frozen=True, eq=False, repr=False)
class VariableTree(Result):
    """Every merge of `agglomerate`. The component made when g clusters are left is called `CL{g}`."""

    moments: Moments
    tree: MergeTree  # its heights are the signed correlations
    threads: int | None = None

    title = "Agglomerative principal components"

    @property
    def n_rows(self) -> int | None:
        return self.moments.n_rows

    @property
    def skipped(self) -> pd.DataFrame:
        """The columns that were set aside, each with its `reason`."""
        return self.moments.skipped

    @property
    def history(self) -> pd.DataFrame:
        """One row for each merge, by the number of clusters that it leaves.

        `left` and `right` were merged, at `r2`, into a cluster of `size` variables. All the clusters'
        components then have `explained` this much variance, which is this `proportion` of the whole.
        """
        p = self.tree.n_leaves
        left, right = self._node_names[self.tree.children.T]
        table = {"left": left, "right": right, "size": self.tree.sizes[p:], "r2": self._r2}
        table |= {"explained": self._explained, "proportion": self._explained / p}
        return pd.DataFrame(table, pd.Index(self.tree.n_clusters, name="n_clusters"))

    @property
    def columns(self) -> pd.DataFrame:
        """Every variable and component: its `kind`, the `left` and `right` that it was made of, its `size`,
        the steps that `created` and `absorbed` it, and its `parent`.

        The columns in use after step s are those with created ≤ s < absorbed. Variables are created at
        step 0, and the last component is never absorbed.
        """
        p, children, names = self.tree.n_leaves, self.tree.children, self._node_names
        steps = np.arange(1, p)
        absorbed = np.zeros(2 * p - 1, np.int64)
        absorbed[children] = steps[:, None]
        left, right = np.concatenate([np.full((p, 2), None), names[children]]).T
        table = {
            "kind": ["variable"] * p + ["component"] * (p - 1),
            "left": left,
            "right": right,
            "size": self.tree.sizes,
            "created": np.concatenate([np.zeros(p, np.int64), steps]),
            "absorbed": pd.arrays.IntegerArray(absorbed, absorbed == 0),
            "parent": [*names[p - 1 + absorbed[:-1]], None],
        }
        return pd.DataFrame(table, pd.Index(names, name="column"))

    def transform(self, data: Data) -> pd.DataFrame:
        """Each row's score on every component, `CL1` to `CL{p-1}`."""
        p, children = self.tree.n_leaves, self.tree.children.ravel()
        place = self.tree.n_clusters - 1
        sources = np.concatenate([np.arange(p), p + place])[children]
        names = self._node_names[p:][::-1].tolist()
        scorer = Scorer(self.moments.coding, names, place.repeat(2), sources, blends(self.tree.heights).ravel())
        return scorer.transform(data, self.threads)

    def cut(
        self, n_clusters: int | None = None, *, threshold: float | None = None, proportion: float | None = None
    ) -> VariableCut:
        """Stop merging at some point, and take the clusters there.

        With no argument, stop before the first merge that gives a cluster a second eigenvalue of 1 or
        more, or whose r² chance could give: under min(0.5, 4·ln p / n).

        Args:
            n_clusters: Exactly this many clusters.
            threshold: Stop before the first merge whose r² is under this.
            proportion: Stop before the first merge that keeps less than this share of the variance.
        """
        check_at_most_one(n_clusters=n_clusters, threshold=threshold, proportion=proportion)
        p, reason = self.tree.n_leaves, ""
        if n_clusters is not None:
            n_merges = p - check_count("n_clusters", n_clusters, 1, p)
        elif threshold is not None:
            n_merges = _merges_above(self._r2, check_number("threshold", threshold, 0, 1))
        elif proportion is not None:
            n_merges = _merges_above(self._explained / p, check_number("proportion", proportion, 0, 1))
        else:
            n_merges, reason = self._default_stop
        codes = number_by_first(self.tree.tops(n_merges))
        return VariableCut(self, codes, nested_weights(self.tree, n_merges), reason)

    def sections(self) -> list[Section]:
        return self.cut().sections()

    def tree_sections(self) -> list[Section]:
        p, shares = self.tree.n_leaves, (0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
        counts = ", ".join(f"{p - _merges_above(self._explained / p, share):,} for {share:.0%}" for share in shares)
        other_cuts = f"The clusters needed to keep a share of the variance: {counts}."
        return [
            Section("other_cuts", "Other cuts", other_cuts),
            Section("history", "Merge history", table=self.history, preview=0),
        ]

    def __repr__(self) -> str:
        return f"<Tree of {self.moments.describe()}>"

    @property
    def _r2(self) -> Floats:
        return self.tree.heights**2

    @cached_property
    def _node_names(self) -> np.ndarray:
        components = np.array([f"CL{count}" for count in self.tree.n_clusters], object)
        return np.concatenate([self.moments.names.to_numpy(object), components])

    @cached_property
    def _explained(self) -> Floats:
        """By all the clusters together, after each merge."""
        p = self.tree.n_leaves
        with threaded(self.threads):
            by_node = np.concatenate([np.ones(p), nested_explained(self.moments.matrix, self.tree)])
        return np.clip(p + np.cumsum(by_node[p:] - by_node[self.tree.children].sum(axis=1)), 0, p)

    @cached_property
    def _default_stop(self) -> tuple[int, str]:
        chance = min(0.5, 4 * math.log(self.tree.n_leaves) / (self.moments.n or _UNKNOWN_N))
        real = _merges_above(self._r2, chance)
        with threaded(self.threads):
            n_merges = merges_of_one_dimension(self.moments.matrix, self.tree, real)
        if n_merges < real:
            return (
                n_merges,
                "One more merge would mix two things: it gives a cluster a second eigenvalue of 1 or more.",
            )
        if real < self.tree.n_merges:
            return (real, f"The next merge has an r² of {self._r2[real]:.2g}, and chance could give {chance:.2g}.")
        return (real, "All the variables measure one thing: their second eigenvalue is under 1." if real else "")


def _merges_above(values: Floats, least: float) -> int:
    return count_until(values < least * (1 - EQUAL))
