"""Means, scales and correlations: all that the clustering of variables needs of a table."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats, Ints
from kinfold.core.errors import InputError, check_choice, check_count, check_unused
from kinfold.core.phrases import counted, option
from kinfold.core.threads import threaded
from kinfold.data.coding import Coding
from kinfold.data.frames import Data, Names, as_frame, chosen_columns
from kinfold.data.matrix import read_matrix
from kinfold.data.measure import Plan, measure
from kinfold.data.screen import skipped_frame


@dataclass(frozen=True, eq=False, repr=False)
class Moments:
    """The means, standard deviations and correlations of a table's usable columns.

    Pass one as the `data` of a method that clusters variables. That is how a published matrix is
    clustered, and how several analyses share one pass over a large table.

    Attributes:
        n: The number of observations, which is the total frequency. None for a matrix given without it.
        n_rows: The number of rows used.

    Examples:
        >>> import kinfold as kf
        >>> moments = kf.Moments.from_data({"a": [1, 2, 3, 4], "b": [2, 1, 4, 3], "c": [7, 7, 7, 7]})
        >>> moments.correlations
             a    b
        a  1.0  0.6
        b  0.6  1.0
        >>> moments.skipped.reason.to_dict()
        {'c': 'constant'}
    """

    coding: Coding
    matrix: Floats
    observed: Floats  # by variable: the observations that have a value
    n: float | None
    n_rows: int | None
    reasons: Mapping[Hashable, str] = field(default_factory=dict)

    @classmethod
    def from_data(
        cls,
        data: Data,
        *,
        columns: Names = None,
        exclude: Names = None,
        correlation: str = "pearson",
        weight: Hashable = None,
        freq: Hashable = None,
        missing: str = "pairwise",
        threads: int | None = None,
    ) -> "Moments":
        """Screen a table's columns and correlate them.

        Args:
            data: A pandas frame, any frame with the Arrow interface, a 2-D array or a file's path.
            columns: The columns to use. By default, all that can be used.
            exclude: Columns to leave out.
            correlation: `pearson` or `spearman`.
            weight: The column of row weights. A row whose weight is not above 0 is left out.
            freq: The column that says how often each row occurs. Its whole part counts.
            missing: `pairwise` correlates each pair on the rows that have both; `drop` leaves out every
                row with a gap, as SAS does; `mean` fills gaps with the column's mean; `error` refuses them.
            threads: How many threads to use. By default, one for each core.
        """
        check_choice("correlation", correlation, ("pearson", "spearman"))
        check_choice("missing", missing, ("pairwise", "drop", "mean", "error"))
        if isinstance(data, Moments):
            changed = {"correlation": correlation != "pearson", "missing": missing != "pairwise"}
            check_unused("a matrix or ready Moments", weight=weight, freq=freq, **changed)
            return data.take(data.names.get_indexer(chosen_columns(data.names, columns, exclude)))
        with threaded(threads):
            return cls(*measure(data, Plan(columns, exclude, correlation, weight, freq, missing)))

    @classmethod
    def from_matrix(cls, matrix: Data, n: int | None = None, *, means: Any = None, scales: Any = None) -> "Moments":
        """Take a matrix of correlations or covariances, square or triangular.

        Args:
            matrix: The variables' names are its column names. Rows are named by the index or by a first
                column of text, and are paired with the columns by name where the names are the same.
            n: The number of observations behind it. It tells the default cut what chance could give.
            means: Each variable's mean, in the matrix's order or by name. Only scoring needs them.
            scales: The standard deviations, likewise. Covariances bring their own.
        """
        n = None if n is None else check_count("n", n, 2)
        given = read_matrix(as_frame(matrix))
        values, names = given.values, given.columns if given.columns.dtype.kind not in "iu" else given.names
        variances = np.nan_to_num(values.diagonal(), nan=1.0)
        given.refuse(np.diag(variances < 0), "A variance cannot be negative")
        if not variances.any():
            raise InputError("The matrix has zeros on its diagonal: it holds distances, not correlations.")
        deviations = np.sqrt(np.where(variances > 0, variances, 1.0))
        correlations = values / deviations[:, None] / deviations
        correlations = (correlations + correlations.T) / 2
        given.refuse(np.abs(correlations) > 1 + 1e-6, "A correlation must lie between -1 and 1")
        np.fill_diagonal(np.clip(correlations, -1, 1, out=correlations), 1.0)

        if scales is not None or np.allclose(variances, 1):
            deviations = _by_variable("scales", scales, names, positive=True)
        coding = Coding(names, _by_variable("means", means, names), deviations)
        constants = dict.fromkeys(names[variances == 0], "constant")
        moments = cls(coding, correlations, np.full(len(names), float(n or 0)), n, n, constants)
        return moments.take(np.flatnonzero(variances))

    @property
    def names(self) -> pd.Index:
        return self.coding.names.rename("variable")

    @property
    def means(self) -> pd.Series:
        return pd.Series(self.coding.means, self.names, name="mean", copy=True)

    @property
    def scales(self) -> pd.Series:
        """The standard deviations. As in SAS, the divisor is the number of observations less one."""
        return pd.Series(self.coding.scales, self.names, name="scale", copy=True)

    @property
    def counts(self) -> pd.Series:
        """How many observations each variable has."""
        return pd.Series(self.observed.astype(np.int64), self.names, name="count")

    @property
    def correlations(self) -> pd.DataFrame:
        names = self.names.rename(None)
        return pd.DataFrame(self.matrix, names, names, copy=True)

    @property
    def covariances(self) -> pd.DataFrame:
        return self.correlations * np.outer(self.coding.scales, self.coding.scales)

    @property
    def skipped(self) -> pd.DataFrame:
        """The columns that were set aside, each with its `reason`."""
        return skipped_frame(self.reasons)

    def take(self, variables: Ints) -> "Moments":
        """The moments of the variables at these positions."""
        if len(variables) == 0:
            raise InputError("No column is left to cluster.")
        if np.array_equal(variables, np.arange(len(self.names))):
            return self
        matrix = self.matrix[np.ix_(variables, variables)]
        return replace(self, coding=self.coding.take(variables), matrix=matrix, observed=self.observed[variables])

    def describe(self) -> str:
        rows = "" if self.n_rows is None else f" and {counted(self.n_rows, 'row')}"
        return counted(len(self.names), "variable") + rows

    def __repr__(self) -> str:
        return f"<Moments of {self.describe()}>"


def _by_variable(name: str, given: Any, names: pd.Index, *, positive: bool = False) -> Floats:
    if given is None:
        return np.full(len(names), np.nan)
    if isinstance(given, Mapping | pd.Series):
        given = pd.Series(given).reindex(names)
    values = np.asarray(pd.to_numeric(np.ravel(given), errors="coerce"), float)
    if values.shape != names.shape or not (np.isfinite(values) & (values > 0 if positive else True)).all():
        kind = "a positive number" if positive else "a number"
        raise InputError(f"{option(name)} must hold {kind} for each of the {len(names):,} variables.")
    return values
