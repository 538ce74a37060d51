"""SAS's data sets of statistics: VARCLUS's OUTSTAT= and OUTTREE=, and those of TYPE=CORR or TYPE=COV."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinfold.core.errors import InputError, check_count
from kinfold.core.phrases import option, quote
from kinfold.core.progress import note
from kinfold.data.coding import fitted_columns
from kinfold.data.frames import Data, Names, as_frame, as_list, check_present
from kinfold.data.moments import Moments
from kinfold.data.survey import numbers_of

if TYPE_CHECKING:
    from kinfold.variables.splits import VariableSplits

_KEYS = ("_NCL_", "_TYPE_", "_NAME_")
_TREE_STATISTICS = {
    "_VAREXP_": "explained",
    "_PROPOR_": "proportion",
    "_MINPRO_": "min_proportion",
    "_MAXEIG_": "max_second_eigenvalue",
}
#: The observations that SAS assumes behind a matrix without an N row.
_ASSUMED = 10_000


def outstat(fit: "VariableSplits") -> pd.DataFrame:
    """The moments, and then every level. A figure of cluster c stands in the c-th variable's column."""
    moments, p = fit.moments, len(fit.moments.names)
    if taken := [name for name in moments.names if str(name).upper() in _KEYS]:
        raise InputError(f"OUTSTAT has a column {quote(taken[0])} of its own. Leave the input's out, or rename it.")
    keys: list[tuple[float, str, Any]] = []
    blocks = []

    def add(count: float, kind: str, values: Any, names: Any = (None,)) -> None:
        values = np.atleast_2d(np.asarray(values, float))
        keys.extend((count, kind, name) for name in names)
        blocks.append(np.pad(values, ((0, 0), (0, p - values.shape[1])), constant_values=np.nan))

    for kind, values in ("MEAN", moments.means), ("STD", moments.scales), ("N", np.full(p, moments.n or np.nan)):
        add(np.nan, kind, values)
    add(np.nan, "CORR", moments.matrix, moments.names.astype(str))
    for count in fit.counts:
        cut = fit.cut(count)
        summary, own = cut.summary, cut.rsquare.own[moments.names]
        rows = {"MEMBERS": summary.members, "VAREXP": summary.explained, "PROPOR": summary.proportion}
        for kind, values in (rows | {"GROUP": cut.labels, "RSQUARED": own}).items():
            add(count, kind, values)
        for kind, matrix in ("SCORE", cut.scoring), ("STRUCTUR", cut.structure), ("CCORR", cut.correlations):
            add(count, kind, matrix.T, matrix.columns)
    figures = pd.DataFrame(np.vstack(blocks), columns=list(moments.names))
    return pd.concat([pd.DataFrame(keys, columns=list(_KEYS)), figures], axis=1)


def outtree(fit: "VariableSplits") -> pd.DataFrame:
    """The variables, and then the clusters of two or more, each with the last level at which it stands."""
    if not fit.rules.hierarchy:
        raise InputError(f"The levels form a tree only under {option('hierarchy', True)}.")
    standing = {cluster: cluster for cluster in range(fit.counts[0])}  # each cluster's node
    parents: list[int | None] = [None] * len(standing)
    lasts = dict[int, int]()
    for count, level in zip(fit.counts[:-1], fit.levels, strict=False):
        lasts[split := standing[level.split]] = count
        standing[level.split], standing[count] = len(parents), len(parents) + 1
        parents += [split, split]
    labels, final = fit.levels[-1].labels, fit.counts[-1]
    alone = {standing[cluster] for cluster in np.flatnonzero(np.bincount(labels) == 1).tolist()}
    names = {node: f"CLUS{n}" for n, node in enumerate((n for n in range(len(parents)) if n not in alone), 1)}
    homes = [parents[standing[label]] if standing[label] in alone else standing[label] for label in labels.tolist()]
    nodes = [(str(name), home, final) for name, home in zip(fit.moments.names, homes, strict=True)]
    nodes += [(name, parents[node], lasts.get(node, final)) for node, name in reversed(names.items())]
    table = pd.DataFrame(nodes, columns=["_NAME_", "_PARENT_", "_NCL_"])
    table["_PARENT_"] = table["_PARENT_"].map(names).astype("string")
    table.insert(2, "_LABEL_", pd.Series(dtype="string"))
    levels = fit.history.loc[table["_NCL_"]]
    return table.assign(**{name: levels[column].to_numpy() for name, column in _TREE_STATISTICS.items()})


class Statistics:
    """A table whose rows are told apart by `_TYPE_` and `_NAME_`, in any letter case."""

    def __init__(self, data: Data, columns: Names = None, kind: str = "corr") -> None:
        """`kind` is that of every row, where there is no `_TYPE_`."""
        self.table = as_frame(data).reset_index(drop=True)
        self.keys = {str(name).upper(): name for name in self.table.columns if str(name).upper() in _KEYS}
        numeric = self.table.drop(columns=list(self.keys.values())).select_dtypes("number").columns
        check_present(self.table.columns, columns, "columns")
        self.numeric, self.columns = numeric, pd.Index(as_list(columns)) if columns is not None else numeric
        self.kinds = self._text("_TYPE_", kind).str.lower()
        self.names = self._text("_NAME_", "")

    def rows(self, kind: str, n_clusters: int | None = None) -> pd.DataFrame:
        """Those of one level, where there are several: by default the last."""
        chosen = (self.kinds == kind.lower()).to_numpy(bool)
        counts = self.table[self.keys["_NCL_"]][chosen] if "_NCL_" in self.keys else pd.Series(dtype=float)
        if counts.notna().any():
            low, high = int(counts.min()), int(counts.max())
            if n_clusters is None and low < high:
                note(f"The data set holds solutions of {low} to {high} clusters. The last is used.")
            count = high if n_clusters is None else check_count("n_clusters", n_clusters, low, high)
            chosen = chosen & (self.table[self.keys["_NCL_"]] == count).to_numpy(bool)
        return pd.DataFrame(numbers_of(self.table.loc[chosen, self.columns]), self.names[chosen], self.columns)

    def row(self, kind: str) -> pd.Series | None:
        rows = self.rows(kind).dropna(how="all")
        return rows.iloc[0] if len(rows) else None

    def _text(self, key: str, absent: str) -> pd.Series:
        if key not in self.keys:
            return pd.Series(absent, self.table.index, "string")
        return self.table[self.keys[key]].astype("string").fillna("").str.strip()


def moments_of(data: Data, kind: str = "corr", *, columns: Names = None) -> Moments:
    """The moments in a data set of TYPE=CORR or, with `kind="cov"`, TYPE=COV."""
    found = Statistics(data, columns, kind)
    matrix = found.rows(kind)
    named = matrix.index.str.lower()
    if named.isin([""]).all() and len(matrix) in (len(found.numeric), len(found.columns)):
        named = (found.columns if len(matrix) != len(found.numeric) else found.numeric).str.lower()
    if named.has_duplicates:
        raise InputError(f"Each {kind.upper()} row needs a _NAME_ of its own, or there must be one for each variable.")
    if ((places := named.get_indexer(found.columns.str.lower())) < 0).any():
        raise InputError(f"The data set has no {kind.upper()} row for {quote(found.columns[places.argmin()])}.")
    counts, scales = found.row("n"), found.row("std") if kind == "corr" else None
    n = _ASSUMED if counts is None else int(counts.min())
    return Moments.from_matrix(matrix.iloc[places].set_axis(found.columns), n, means=found.row("mean"), scales=scales)


def score_by(
    statistics: Data,
    data: Data,
    *,
    n_clusters: int | None = None,
    columns: Names = None,
    kind: str = "score",
    standardize: bool = True,
) -> pd.DataFrame:
    """Score rows by an OUTSTAT data set, as PROC SCORE does. A row with a gap gets no scores.

    Args:
        n_clusters: The level to use. By default, the last.
        kind: The `_TYPE_` of the rows that hold the coefficients.
        standardize: Use the MEAN and STD rows, where there are any.
    """
    found, frame = Statistics(statistics, columns, kind), as_frame(data)
    if (coefficients := found.rows(kind, n_clusters)).empty:
        raise InputError(f"The data set of coefficients has no {kind.upper()} rows.")
    values = numbers_of(fitted_columns(frame, found.columns))
    means, scales = (found.row(row) if standardize else None for row in ("mean", "std"))
    values = (values - (0 if means is None else means.to_numpy())) / (
        1 if scales is None else scales.replace(0, np.inf).to_numpy()
    )
    names = [name or f"Score{number}" for number, name in enumerate(coefficients.index, 1)]
    return pd.DataFrame(values @ coefficients.fillna(0).to_numpy().T, frame.index, names)
