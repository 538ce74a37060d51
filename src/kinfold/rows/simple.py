"""What PROC CLUSTER's SIMPLE and NOEIGEN ask of the columns, one at a time."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats
from kinfold.rows.squares import Squares
from kinfold.rows.tree import RowTree


def simple_statistics(fit: RowTree) -> pd.DataFrame:
    """By column, in the data's units: `mean`, `std`, `skewness`, excess `kurtosis` (both corrected for bias), and
    `bimodality`, which is over 0.555 where a column may have several modes."""
    sample, n = fit.sample, fit.sample.n
    assert sample.space is not None
    assert sample.values is not None
    means, deviations = _means_and_deviations(sample.values, sample.frequencies)
    scores = (sample.values - means) / np.where(deviations > 0, deviations, np.nan)
    third, fourth = (sample.frequencies @ scores**power for power in (3, 4))
    skewness = third * n / ((n - 1) * (n - 2) or np.nan)
    few = (n - 2) * (n - 3) or np.nan
    uncorrected = fourth * n * (n + 1) / ((n - 1) * few)
    table = {"mean": means, "std": deviations, "skewness": skewness, "kurtosis": uncorrected - 3 * (n - 1) ** 2 / few}
    return pd.DataFrame(table | {"bimodality": (skewness**2 + 1) / uncorrected}, sample.space.names)


def as_uncorrelated(fit: RowTree) -> RowTree:
    """The same tree, whose CCC takes the columns' variances in place of the eigenvalues."""
    return _UncorrelatedTree(**_fields_of(fit))


class _UncorrelatedSquares(Squares):
    @cached_property
    def eigenvalues(self) -> Floats | None:
        if (points := self.sample.euclidean_points) is None:
            return None
        return np.sort(_means_and_deviations(points, self.sample.frequencies)[1] ** 2)[::-1]


class _UncorrelatedTree(RowTree):
    @cached_property
    def squares(self) -> Squares | None:
        found = RowTree(**_fields_of(self)).squares
        return found and _UncorrelatedSquares(**_fields_of(found))


def _fields_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _means_and_deviations(values: Floats, frequencies: Floats) -> tuple[Floats, Floats]:
    means = values[0] + np.average(values - values[0], axis=0, weights=frequencies)
    return means, np.sqrt(frequencies @ (values - means) ** 2 / (frequencies.sum() - 1))
