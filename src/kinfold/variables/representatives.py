"""Choose the one variable that stands for each cluster."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
import pandas as pd

from kinfold.core.arrays import Floats, Ints, spans
from kinfold.core.errors import InputError, check_choice, check_unused
from kinfold.core.phrases import option, quote
from kinfold.data.categories import category_codes, find_levels
from kinfold.data.frames import Data, Names, as_frame, as_list, check_present, one_column
from kinfold.data.moments import Moments
from kinfold.data.survey import survey
from kinfold.engines.pair_sums import RowWeights, pair_sums

RULES = {
    "ratio": "closest to its own cluster and furthest from the next",
    "own": "closest to its own cluster",
    "complete": "with the fewest gaps",
    "target": "most associated with the target",
}

# Copies of a column differ by rounding in every figure. That must not decide which one is kept.
_SAME = 1e-9


#: From a cut's `rsquare`, in the variables' order, to the position of each cluster's representative.
Chooser = Callable[[pd.DataFrame], Ints]


def chooser(
    moments: Moments, by: str = "ratio", data: Data = None, target: Hashable = None, prefer: Names = ()
) -> Chooser:
    """What does not depend on the cut is found once."""
    check_choice("by", by, RULES)
    favourites = [name for name in as_list(prefer) if name not in moments.reasons]
    check_present(moments.names, favourites, "prefer")
    costs = [np.where(moments.names.isin(favourites), 0.0, 1.0)]
    if by == "target":
        costs.append(-_association(moments, data, target))
    else:
        check_unused(option("by", by), data=data, target=target)
        costs += [-moments.observed] * (by == "complete")
    return partial(_least_costly, costs, by_own=by == "own")


def _least_costly(costs: list[Floats], rsquare: pd.DataFrame, *, by_own: bool) -> Ints:
    own, ratio = rsquare["own"].to_numpy(), rsquare["ratio"].to_numpy()
    ratio = np.where(np.isnan(ratio), 1 - own, ratio)
    codes = rsquare["cluster"].to_numpy() - 1
    running = np.arange(len(codes))
    for cost in (*costs, *[-own] * by_own, ratio, -own, running.astype(float)):
        least = np.full(codes.max() + 1, np.inf)
        np.minimum.at(least, codes[running], cost[running])
        running = running[cost[running] <= least[codes[running]] + _SAME]
    return running[np.argsort(codes[running])]


def _association(moments: Moments, data: Data, target: Hashable) -> Floats:
    """Each variable's r² or η² with the target, with its gaps at its mean: a few lucky rows must not win."""
    if data is None or target is None:
        raise InputError(f"{option('by', 'target')} needs {option('target')}, and the data that hold it.")
    frame = as_frame(data)
    outcome = _outcome(one_column(frame, target, "target"))
    if target in moments.names:
        raise InputError(
            f"The target {quote(target)} was clustered with the other variables, which lets the outcome "
            f"shape the clusters. Cluster again, with it named in {option('exclude')}."
        )
    known = ~np.isnan(outcome)
    values, coding = moments.coding.encode(frame), moments.coding
    outcome = (outcome[known] / np.abs(outcome[known]).max())[:, None]
    association = np.empty(values.shape[1])
    for columns in spans(values.shape[1], 2**21 // len(outcome)):
        standard = np.nan_to_num((values[known, columns] - coding.means[columns]) / coding.scales[columns])
        sums = pair_sums(standard, outcome, RowWeights())
        spread = sums.left_squares * sums.right_squares
        association[columns] = (sums.cross**2 / np.where(spread > 0, spread, 1.0))[:, 0]
    return np.add.reduceat(association * moments.variances(), coding.bounds[:-1])


def _outcome(column: pd.Series) -> Floats:
    values, found = survey(column.to_frame())
    if found.kinds.get(0) == "categories" or found.is_text(0):
        levels = find_levels(column)
        if len(levels) != 2:
            raise InputError(
                f"The target {quote(column.name)} must hold numbers or two values; it has {len(levels):,}."
            )
        return category_codes(column, levels)
    found.check_numbers([0], "")
    if not found.ranges.low[0] < found.ranges.high[0]:
        raise InputError(f"The target {quote(column.name)} does not vary.")
    return values[:, 0]
