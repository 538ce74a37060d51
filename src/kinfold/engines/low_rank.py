"""A table with far more columns than rows has S = F·Fᵀ, with few columns in F.

A large cluster's block then has the eigenvalues of the small matrix FᵀF over its members.
"""

import numpy as np

from kinfold.core.arrays import Floats, Ints
from kinfold.core.compile import step
from kinfold.engines.lanczos import gather, leading, normalise


def low_rank_factor(matrix: Floats, rank: int | None) -> Floats:
    """F, by Cholesky's method with pivots. It has no column unless `rank` is low and F gives the matrix back.

    Pairwise correlations have a higher rank than their table has rows.
    """
    p = len(matrix)
    if rank is None or 4 * rank > p:
        return np.empty((p, 0))
    columns, variances = np.zeros((rank, p)), matrix.diagonal()
    left, count = variances.copy(), 0
    while count < rank and left[pivot := (left / variances).argmax()] > 1e-13 * variances[pivot]:
        columns[count] = (matrix[pivot] - columns[:count, pivot] @ columns[:count]) / np.sqrt(left[pivot])
        left -= columns[count] ** 2
        count += 1
    deviations = np.sqrt(variances)
    probe = np.random.default_rng(0).standard_normal(p) / deviations
    exact = (np.abs(matrix @ probe - columns @ probe @ columns) <= 1e-12 * np.sqrt(p) * deviations).all()
    return columns[: count if exact else 0].T


@step
def reduced(matrix: Floats, factor: Floats, members: Ints, room: Floats) -> tuple[Floats, Floats]:
    """FᵀF and the members' rows of F, where that is much smaller. Otherwise their block, and no rows."""
    rank = factor.shape[1]
    if rank < 2 or len(members) < 2 * rank:
        return gather(matrix, members, room), np.empty((0, rank))
    rows = room[: len(members) * rank].reshape(len(members), rank)
    for i in range(len(members)):
        source, target = factor[members[i]], rows[i]
        for j in range(rank):
            target[j] = source[j]
    return np.dot(rows.T, rows), rows


@step
def leading_of_reduced(block: Floats, rows: Floats, vector: Floats, known: Floats, tolerance: float) -> float:
    """`leading`, for what `reduced` gave. The vectors are those of the members either way."""
    if len(rows) == 0:
        return leading(block, vector, known, tolerance)
    small, small_known = np.dot(vector, rows), np.dot(known, rows) if len(known) else known
    if len(known):
        normalise(small_known)
    value = leading(block, small, small_known, tolerance)
    np.dot(rows, small, vector)
    normalise(vector)
    return value
