"""What a fit remembers of its columns, so that new rows are put on the same scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats, Ints
from kinfold.core.errors import InputError, did_you_mean
from kinfold.core.phrases import listing
from kinfold.data.frames import check_unique, select
from kinfold.data.survey import numbers_of
from kinfold.engines.ranks import Quantiles


@dataclass(frozen=True, eq=False)
class Coding:
    """A value's standard score is (value − mean) / scale, after ranking where there are quantiles."""

    names: pd.Index
    means: Floats  # NaN where only a matrix was given
    scales: Floats
    quantiles: tuple[Quantiles, ...] | None = None

    def take(self, variables: Ints) -> "Coding":
        quantiles = self.quantiles and tuple(self.quantiles[variable] for variable in variables)
        return Coding(self.names[variables], self.means[variables], self.scales[variables], quantiles)

    def encode(self, frame: pd.DataFrame) -> Floats:
        """The frame's values or ranks, ready to be standardised."""
        if np.isnan(self.means).any() or np.isnan(self.scales).any():
            raise InputError(
                "A matrix alone does not say how to standardise new rows. To score them, cluster the data "
                "itself, or give Moments.from_matrix the `means` and `scales`."
            )
        values = numbers_of(fitted_columns(frame, self.names))
        if self.quantiles is None:
            return values
        return np.array([known.rank(column) for known, column in zip(self.quantiles, values.T, strict=True)]).T


def fitted_columns(frame: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """The columns of new data that a fit used, matched by name. A file's `0` is a frame's 0."""
    if not names.isin(frame.columns).all():
        frame, names = frame.set_axis(frame.columns.map(str), axis=1), names.map(str)
    if absent := names[~names.isin(frame.columns)].tolist():
        others = frame.columns[~frame.columns.isin(names)]
        raise InputError(f"The data lack {listing(absent)}, which the fit used." + did_you_mean(absent[0], others))
    check_unique(frame.columns, names)
    return select(frame, names)
