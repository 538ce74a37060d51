"""A partition of the variables, with one component for each cluster."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats, Ints, as_floats, groups_of, spans
from kinfold.core.phrases import counted
from kinfold.core.progress import task
from kinfold.core.threads import parallel_map, threaded
from kinfold.data.frames import Data, Names
from kinfold.data.moments import Moments
from kinfold.engines.blend import blend_by_cluster
from kinfold.engines.components import centroid_totals, second_eigenvalue
from kinfold.engines.divide import r2_ratios, whole_r2
from kinfold.show.figures import Dendrogram
from kinfold.show.sections import Result, Section, skipped_section, tree_section
from kinfold.variables.figures import (
    correlation_figure,
    slider_section,
    stability_figure,
    stability_sections,
    variance_figure,
)
from kinfold.variables.model import VariableModel
from kinfold.variables.partial import Partial
from kinfold.variables.representatives import RULES, Chooser, chooser
from kinfold.variables.scorer import Scorer


class Fit(Protocol):
    """What a cut needs of the result that it was cut from."""

    @property
    def moments(self) -> Moments: ...
    @property
    def threads(self) -> int | None: ...
    @property
    def weighted_by(self) -> tuple[Hashable, Hashable]: ...
    @property
    def title(self) -> str: ...
    @property
    def counts(self) -> range: ...
    @property
    def has_tree(self) -> bool: ...
    @property
    def history(self) -> pd.DataFrame: ...
    def cut(self, n_clusters: int) -> "VariableCut": ...
    def tree_sections(self) -> list[Section]: ...
    def dendrogram(self) -> Dendrogram: ...
    def order(self, codes: Ints, own: Floats) -> Ints: ...


@dataclass(frozen=True, eq=False, repr=False)
class VariableCut(Result):
    """Clusters of variables. They are numbered from 1, and cluster c's component is `Clus{c}`.

    Attributes:
        reason: In words, why the cut has this many clusters, where the user did not say.
    """

    fit: Fit
    codes: Ints  # each variable's cluster, from 0
    weights: Floats  # each standardised column's weight in its cluster's component
    reason: str = ""
    covariance: bool = False
    centroid: bool = False
    partial: Partial | None = None
    shown_with = ("by", "data", "target", "prefer", "stability")

    @property
    def n_clusters(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def n_rows(self) -> int | None:
        return self.fit.moments.n_rows

    @property
    def skipped(self) -> pd.DataFrame:
        return self.fit.moments.skipped

    @property
    def labels(self) -> pd.Series:
        """Each variable's cluster."""
        return pd.Series(self.codes + 1, self.fit.moments.names, name="cluster")

    @property
    def proportion(self) -> float:
        """The share of the variables' variance that their components explain."""
        sizes = self._sizes
        return float(sizes.explained.sum() / sizes.variation.sum())

    @property
    def summary(self) -> pd.DataFrame:
        """By cluster: `members`, their `variation`, what the component has `explained` of it, that
        `proportion`, and the `second_eigenvalue`, which is large when a cluster holds more than one thing."""
        return self._sizes.assign(second_eigenvalue=self._second_eigenvalues)

    @property
    def rsquare(self) -> pd.DataFrame:
        """By variable: its `cluster`, its r² with its `own` component and with the `next` closest, and the
        `ratio` (1 − own) / (1 − next), which is small for a variable that stands for its cluster alone.
        For a category, r² is the correlation ratio η²."""
        return self._rsquare().sort_values("cluster", kind="stable")

    @property
    def scoring(self) -> pd.DataFrame:
        """The weights that turn standardised variables into components of variance 1. A category has one
        for each level's standardised indicator."""
        scoring = np.zeros((len(self.weights), self.n_clusters))
        scoring[np.arange(len(self.weights)), self._column_codes] = self.weights
        return pd.DataFrame(scoring, self.fit.moments.column_names, self._score_names, copy=False)

    @property
    def structure(self) -> pd.DataFrame:
        """Each variable's correlation with each component. For a category that is η, which has no sign."""
        structure = self._structure(slice(0, len(self.codes)))
        return pd.DataFrame(structure, self.fit.moments.names, self._score_names, copy=False)

    @property
    def correlations(self) -> pd.DataFrame:
        """The correlations between the components."""
        between = self._blend(self._blend(self.fit.moments.matrix).T)
        between = (between + between.T) / 2
        np.fill_diagonal(between, 1.0)
        return pd.DataFrame(between, pd.Index(self._score_names, name="component"), self._score_names, copy=False)

    def representatives(
        self, by: str = "ratio", *, data: Data = None, target: Hashable = None, prefer: Names = ()
    ) -> pd.Series:
        """The variable to keep from each cluster.

        Args:
            by: `ratio` takes the lowest ratio, as SAS's users do; `own` the highest r² with the cluster's
                component; `complete` the fewest gaps; `target` the highest r² with an outcome. Ties go to
                the lower ratio, then to the earlier column.
            data: For `target`: a table with the variables, the outcome, and the fit's weights and frequencies.
            target: The outcome's column, of numbers or of two values. It must not have been clustered.
            prefer: Variables to keep if at all possible. Of several in one cluster, `by` chooses.
        """
        with threaded(self.fit.threads):
            chosen = chooser(self.fit.moments, by, data, target, prefer, self.fit.weighted_by)(self._rsquare())
        return pd.Series(self.fit.moments.names[chosen], self._clusters, name="variable")

    def transform(self, data: Data) -> pd.DataFrame:
        """Each row's component scores. Columns are matched by name, and a gap counts as the training mean."""
        return self.scorer.transform(data, self.fit.threads)

    def model(self, by: str = "ratio", **choice: Any) -> VariableModel:
        """What `transform` needs, without the correlations. The options are those of `representatives`."""
        moments = self.fit.moments
        kept = moments.names.get_indexer_for(self.representatives(by, **choice))
        figures = self.codes, self._own_and_next, moments.observed, kept, moments.reasons
        return VariableModel(self.fit.title, self.scorer, *figures, self.fit.weighted_by)

    def save(self, path: str | os.PathLike[str], by: str = "ratio", **choice: Any) -> None:
        """Write the model, for `kf.load` and `kinfold score`. The options are those of `representatives`."""
        self.model(by, **choice).save(path)

    def to_sql(self, table: str | Sequence[str], *, dialect: str | None = None, keep: Names = ()) -> str:
        """A SELECT that gives `transform`'s scores for a `table`, after the columns in `keep`."""
        return self.model().to_sql(table, dialect=dialect, keep=keep)

    @property
    def scorer(self) -> Scorer:
        columns = np.arange(len(self.weights))
        scorer = Scorer(self.fit.moments.coding, self._score_names, self._column_codes, columns, self.weights)
        return self.partial.on_raw_columns(scorer) if self.partial else scorer

    def sections(self, by: str = "ratio", *, stability: pd.Series | None = None, **choice: Any) -> list[Section]:
        """`by` and the `choice` are those of `representatives`, and `stability` is a result of `kf.stability`."""
        with threaded(self.fit.threads):
            choose = chooser(self.fit.moments, by, weighted_by=self.fit.weighted_by, **choice)
        kept = pd.Series(self.fit.moments.names[choose(self._rsquare())], self._clusters)

        def at(count: int) -> tuple[Ints, float]:
            cut = self.fit.cut(count)
            return choose(cut._rsquare()), cut.proportion

        names, sizes = self.fit.moments.names.to_numpy(object), self._sizes
        others = [
            [name for name in names[members].tolist() if name != keep]
            for members, keep in zip(groups_of(self.codes), kept, strict=True)
        ]
        clusters = pd.DataFrame({"keep": kept, "members": sizes.members, "proportion": sizes.proportion})
        clusters["others"] = pd.Series(others, clusters.index)
        answer = (
            f"{self.fit.moments.describe()}. The components of {counted(self.n_clusters, 'cluster')} keep "
            f"{self.proportion:.1%} of the variance.\n{self.reason}"
        )
        facts = {
            "n_rows": self.n_rows,
            "n_variables": len(names),
            "n_clusters": self.n_clusters,
            "proportion": self.proportion,
        }
        return [
            Section("answer", self.fit.title, answer, facts=facts),
            slider_section(self.fit.moments.names, self.fit.counts, self.n_clusters, at),
            *self._figures(choose, stability),
            Section(
                "clusters",
                "Clusters, largest first",
                f"The variable to keep is the one {RULES[by]}.",
                clusters.sort_values("members", ascending=False, kind="stable"),
                formats={"proportion": ".1%"},
                preview=100,  # the variables to keep are the answer
            ),
            skipped_section(self.skipped),
            Section("rsquare", "R² with own and next closest cluster", table=self.rsquare, preview=0),
            *self.fit.tree_sections(),
            *([] if stability is None else stability_sections(stability, self.n_clusters)),
        ]

    def figures(self, *, stability: pd.Series | None = None, **choice: Any) -> list[Section]:
        with threaded(self.fit.threads):
            return self._figures(chooser(self.fit.moments, weighted_by=self.fit.weighted_by, **choice), stability)

    def __repr__(self) -> str:
        return f"<{counted(self.n_clusters, 'cluster')} of {counted(len(self.codes), 'variable')}>"

    def _figures(self, choose: Chooser, stability: pd.Series | None) -> list[Section]:
        fit, p, count = self.fit, len(self.codes), self.n_clusters

        def kept() -> Ints:
            return choose(self._rsquare())

        def dendrogram() -> Dendrogram:
            cut = {"n_merges": p - count, "clusters": self.codes + 1, "marked": kept().tolist(), "noun": "variable"}
            return replace(fit.dendrogram(), **cut)

        def proportions() -> pd.Series:
            return fit.history.proportion.reindex(fit.counts, fill_value=1.0)

        caption = "Colours and numbers are the clusters. The variable kept from each is in bold."
        figures = [tree_section(p, dendrogram, caption)] * fit.has_tree
        figures += [
            correlation_figure(fit.moments, self.codes, lambda: fit.order(self.codes, self._own_and_next[0]), kept)
        ]
        figures += [variance_figure(proportions, count)] * (len(fit.counts) > 1)
        return figures if stability is None or stability.empty else [*figures, stability_figure(stability, count)]

    @property
    def _clusters(self) -> pd.Index:
        return pd.RangeIndex(1, self.n_clusters + 1, name="cluster")

    @property
    def _score_names(self) -> list[str]:
        return [f"Clus{cluster}" for cluster in self._clusters]

    @cached_property
    def _column_codes(self) -> Ints:
        return self.codes[self.fit.moments.coding.owners]

    def _blend(self, rows: Floats) -> Floats:
        return blend_by_cluster(as_floats(rows), self._column_codes, self.weights, self.n_clusters)

    def _structure(self, variables: slice) -> Floats:
        """A category's η² is the sum over its levels of (1 − π)·r²."""
        moments = self.fit.moments
        bounds = moments.coding.bounds[variables.start : variables.stop + 1]
        columns, starts = slice(bounds[0], bounds[-1]), bounds[:-1] - bounds[0]
        structure = self._blend(moments.matrix[columns])
        if not moments.coding.levels:
            return structure
        ratios = np.add.reduceat(structure**2 * moments.variances()[columns, None], starts)
        return np.where(np.diff(bounds)[:, None] > 1, np.sqrt(np.minimum(ratios, 1)), structure[starts])

    @cached_property
    def _sizes(self) -> pd.DataFrame:
        moments, members = self.fit.moments, np.bincount(self.codes)
        variances = moments.variances(covariance=True) if self.covariance else np.ones(len(self.codes))
        if self.centroid:
            explained = centroid_totals(moments.analysed(self.covariance), self.codes) / members
        else:
            explained = as_floats(np.bincount(self.codes, variances * self._own_and_next[0]))
        variation = np.bincount(self.codes, variances)
        sizes = {"members": members, "variation": variation, "explained": explained}
        return pd.DataFrame({**sizes, "proportion": explained / variation}, self._clusters)

    def _rsquare(self) -> pd.DataFrame:
        own, closest = self._own_and_next
        table = {"cluster": self.codes + 1, "own": own, "next": closest, "ratio": r2_ratios(own, closest)}
        return pd.DataFrame(table, self.fit.moments.names)

    @cached_property
    def _own_and_next(self) -> Floats:
        """A few variables at a time, since the whole structure can be as large as the correlation matrix."""

        def of(rows: slice) -> Floats:
            squares = np.square(self._structure(rows))
            at_home = np.arange(len(squares)), self.codes[rows]
            own = squares[at_home]
            squares[at_home] = np.nan
            return np.array([own, np.fmax.reduce(squares, axis=1)])

        with threaded(self.fit.threads):
            both = np.hstack(list(parallel_map(of, spans(len(self.codes), 2**19 // len(self.codes)))))
        return whole_r2(both)

    @cached_property
    def _second_eigenvalues(self) -> Floats:
        if self.centroid:
            return np.full(self.n_clusters, np.nan)
        matrix, owners = self.fit.moments.analysed(self.covariance), self.fit.moments.coding.owners
        with threaded(self.fit.threads), task("Finding second eigenvalues"):
            return np.array(
                [second_eigenvalue(matrix, columns, owners[columns]) for columns in groups_of(self._column_codes)]
            )
