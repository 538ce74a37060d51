"""A table with far more columns than rows has S = F·Fᵀ, with few columns in F.

A large cluster's block then has the eigenvalues of the small matrix FᵀF over its members, which a move
changes by one row's outer product.
"""

from typing import NamedTuple

import numpy as np

from kinfold.core.arrays import Floats, Ints, as_floats
from kinfold.core.compile import kernel, step


class LowRank(NamedTuple):
    """Only the first clusters have a place here, so that it is never larger than S. Often none has."""

    factor: Floats
    grams: Floats  # by cluster: FᵀF
    directions: Floats  # by cluster: the first two eigenvectors of that


def new_low_rank(matrix: Floats, rank: int | None, n_clusters: int) -> LowRank:
    """For clusters that have no members yet."""
    factor = as_floats(_factor(matrix, rank))
    p, rank = factor.shape
    places = min(n_clusters, (p // rank) ** 2) if rank > 1 else 0
    return LowRank(factor, np.zeros((places, rank, rank)), np.zeros((places, 2, rank)))


def _factor(matrix: Floats, rank: int | None) -> Floats:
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


@kernel
def transfer(low: LowRank, matrix: Floats, norms: Floats, variables: Ints, clusters: Ints, way: float) -> None:
    """Count variables into (+1) or out of (−1) their clusters' matrices and squared norms."""
    for i in range(len(variables)):
        if 0 <= clusters[i] < len(low.grams):
            add_outer(low.grams[clusters[i]], way, low.factor[variables[i]])
            row, norm = matrix[variables[i]], norms[clusters[i]]
            for j in range(len(row)):
                norm[j] += way * row[j] * row[j]


@step
def is_quicker(low: LowRank, cluster: int, size: int) -> bool:
    return cluster < len(low.grams) and 3 * size > 2 * low.factor.shape[1]


@step
def add_outer(gram: Floats, way: float, row: Floats) -> None:
    for i in range(len(row)):
        target, weight = gram[i], way * row[i]
        for j in range(len(row)):
            target[j] += weight * row[j]
