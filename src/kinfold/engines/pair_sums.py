"""Centred sums for every pair of columns in a block of rows, and the merging of two blocks' sums."""

from typing import NamedTuple

import numpy as np

from kinfold.core.arrays import Bools, Floats, Ints, as_floats
from kinfold.core.compile import kernel

# A sum of squares under this share of the terms it came from has lost too many digits.
_CANCELLED = 1e-4


class PairSums(NamedTuple):
    """For each left column against each right column: sums over the rows where both are present.

    `cross` has the full shape. Without gaps the others do not vary from pair to pair, so they keep one
    row or one column and broadcast. Where a pair shares no row, all its entries are 0.
    """

    count: Floats  # type: ignore[assignment]  # observations: the total frequency
    weight: Floats
    left_mean: Floats
    right_mean: Floats
    left_squares: Floats
    right_squares: Floats
    cross: Floats


class RowWeights(NamedTuple):
    """Each row's frequency, and its frequency times its weight. None stands for all ones."""

    frequency: Floats | None = None
    weight: Floats | None = None

    def take(self, rows: slice | Bools | Ints) -> "RowWeights":
        return RowWeights(*(None if part is None else part[rows] for part in self))

    def observations(self, n_rows: int) -> float:
        return n_rows if self.frequency is None else float(self.frequency.sum())

    def spelled_out(self, n_rows: int) -> Floats:
        return np.ones(n_rows) if self.weight is None else as_floats(self.weight)


def pair_sums(left: Floats, right: Floats, weights: RowWeights) -> PairSums:
    """The sums of one block. NaN is a gap. Pass one array as both sides to halve the work."""
    weight = weights.spelled_out(len(left))
    left_centred, left_mean = _centre(left, weight)
    right_centred, right_mean = (left_centred, left_mean) if right is left else _centre(right, weight)
    if np.isnan(left_mean).any() or np.isnan(right_mean).any():
        return _sums_with_gaps(left, right, weights)
    cross = _product(left_centred, right_centred, weights.weight)
    if right is left:
        left_squares = right_squares = cross.diagonal().copy()
    else:
        left_squares, right_squares = _squares(left_centred, weights.weight), _squares(right_centred, weights.weight)
    count, total = np.full((1, 1), float(weights.observations(len(left)))), np.full((1, 1), weight.sum())
    return PairSums(
        count, total, left_mean[:, None], right_mean[None], left_squares[:, None], right_squares[None], cross
    )


def merge_sums(first: PairSums, second: PairSums) -> PairSums:
    """The sums over the rows of both (Chan, Golub and LeVeque, 1979)."""
    weight = first.weight + second.weight
    share = _ratio(second.weight, weight)
    left_gap, right_gap = second.left_mean - first.left_mean, second.right_mean - first.right_mean
    pull = first.weight * share
    return PairSums(
        first.count + second.count,
        weight,
        first.left_mean + left_gap * share,
        first.right_mean + right_gap * share,
        first.left_squares + second.left_squares + pull * left_gap * left_gap,
        first.right_squares + second.right_squares + pull * right_gap * right_gap,
        first.cross + second.cross + pull * left_gap * right_gap,
    )


def _centre(block: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Subtracting a row first leaves a constant column exactly 0, and keeps a large offset out of the sum."""
    centred = block - block[0]
    rest = weight @ centred / weight.sum()
    centred -= rest
    return centred, block[0] + rest


def _product(left: Floats, right: Floats, weight: Floats | None) -> Floats:
    """leftᵀ·diag(weight)·right. BLAS does half the work when both sides are one array."""
    if weight is None:
        return left.T @ right
    if right is left:
        rooted = left * np.sqrt(weight)[:, None]
        return rooted.T @ rooted
    return (left * weight[:, None]).T @ right


def _squares(block: Floats, weight: Floats | None) -> Floats:
    return np.einsum("ij,ij->j", block, block) if weight is None else weight @ np.square(block)


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, 1.0)


def _sums_with_gaps(left: Floats, right: Floats, weights: RowWeights) -> PairSums:
    """Products with the masks give each pair's sums about a fixed origin, which then moves to its mean."""
    frequency, weight = weights
    left_origin, x, x_mask = _shift_and_mask(left)
    right_origin, y, y_mask = (left_origin, x, x_mask) if right is left else _shift_and_mask(right)
    total = _product(x_mask, y_mask, weight)
    count = total if weight is None else _product(x_mask, y_mask, frequency)
    x_sum, x_raw = _product(x, y_mask, weight), _product(x * x, y_mask, weight)
    if right is left:
        y_sum, y_raw = x_sum.T, x_raw.T
    else:
        y_sum, y_raw = _product(x_mask, y, weight), _product(x_mask, y * y, weight)
    x_mean, y_mean = _ratio(x_sum, total), _ratio(y_sum, total)
    sums = PairSums(
        count,
        total,
        as_floats(np.where(total > 0, left_origin[:, None] + x_mean, 0.0)),
        as_floats(np.where(total > 0, right_origin + y_mean, 0.0)),
        as_floats(x_raw - x_sum * x_mean),
        as_floats(y_raw - y_sum * y_mean),
        _product(x, y, weight) - x_sum * y_mean,
    )
    cancelled = (sums.left_squares < _CANCELLED * x_raw) | (sums.right_squares < _CANCELLED * y_raw)
    if cancelled.any():
        by_column = as_floats(left.T), as_floats(right.T)
        _sum_directly(*by_column, weights.spelled_out(len(left)), np.ascontiguousarray(cancelled), sums)
    return sums


def _shift_and_mask(block: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's first value, the column less that value with 0 in its gaps, and 1 where it is present."""
    gaps = np.isnan(block)
    origin = np.nan_to_num(block[gaps.argmin(axis=0), np.arange(block.shape[1])])
    shifted = block - origin
    np.copyto(shifted, 0.0, where=gaps)
    return origin, shifted, (~gaps).astype(np.float64)


@kernel
def _sum_directly(left: Floats, right: Floats, weight: Floats, chosen: Bools, sums: PairSums) -> None:
    """Redo the chosen pairs in two passes over their own rows. Here a column is a row of the array."""
    present = np.empty(len(weight), np.int64)
    shared = np.empty(len(weight), np.int64)
    for i in range(len(left)):
        n_present = 0
        for row in range(len(weight)):
            present[n_present] = row
            n_present += not np.isnan(left[i, row])
        for j in range(len(right)):
            if not chosen[i, j]:
                continue
            n_shared = 0
            for row in present[:n_present]:
                shared[n_shared] = row
                n_shared += not np.isnan(right[j, row])
            x_origin, y_origin = left[i, shared[0]], right[j, shared[0]]
            x_mean = y_mean = xx = yy = xy = 0.0
            for row in shared[:n_shared]:
                x_mean += weight[row] * (left[i, row] - x_origin)
                y_mean += weight[row] * (right[j, row] - y_origin)
            x_mean, y_mean = x_mean / sums.weight[i, j], y_mean / sums.weight[i, j]
            for row in shared[:n_shared]:
                x, y = left[i, row] - x_origin - x_mean, right[j, row] - y_origin - y_mean
                xx, yy, xy = xx + weight[row] * x * x, yy + weight[row] * y * y, xy + weight[row] * x * y
            sums.left_mean[i, j], sums.right_mean[i, j] = x_origin + x_mean, y_origin + y_mean
            sums.left_squares[i, j], sums.right_squares[i, j], sums.cross[i, j] = xx, yy, xy
