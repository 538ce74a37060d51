"""First principal components: of the clusters in a partition, and of every cluster along a tree."""

import numpy as np

from kinfold.core.arrays import Floats, Ints, as_floats, as_ints, groups_of
from kinfold.core.compile import kernel
from kinfold.core.progress import task
from kinfold.core.threads import stop_if_abandoned
from kinfold.core.tree import MergeTree
from kinfold.engines.lanczos import FOR_VALUE, FOR_VECTOR, gather, leading


def principal_weights(matrix: Floats, labels: Ints) -> Floats:
    """v₁ / √λ₁ in each cluster. As in SAS the entries have a positive sum or, if that is 0, a positive first."""
    matrix, weights, groups = as_floats(matrix), np.empty(len(labels)), groups_of(labels)
    room = np.empty(max(map(len, groups)) ** 2)
    for members in groups:
        value, vector = first_eigenpair(matrix, members, room)
        total = vector.sum()
        sign = total if abs(total) > 1e-8 else vector[(np.abs(vector) > 1e-8).argmax()]
        weights[members] = vector * np.sign(sign) / np.sqrt(value)
    return weights


def first_eigenpair(matrix: Floats, members: Ints, room: Floats) -> tuple[float, Floats]:
    """Where λ₁ is repeated, as in a category alone, the fixed start picks one vector whatever the rounding."""
    vector = np.zeros(len(members))
    return _solve(matrix, as_ints(members), vector, room, FOR_VECTOR), vector


def first_eigenvalues(matrix: Floats, tree: MergeTree) -> Floats:
    """λ₁ of each merge's cluster. Its children's components are the guess, so a few products settle it."""
    p, order, starts, sizes = tree.n_leaves, tree.leaf_order(), tree.starts(), tree.sizes
    matrix, room, vectors = as_floats(matrix), np.empty(p * p), np.ones(p)
    values = np.ones(p + tree.n_merges)
    with task("Finding components", float(np.square(sizes[p:]).sum())) as advance:
        for node, (left, right) in enumerate(tree.children.tolist(), p):
            stop_if_abandoned()
            start, middle, stop = starts[left], starts[right], starts[node] + sizes[node]
            link = matrix[order[middle], order[start:middle]] @ vectors[start:middle] * vectors[middle]
            vectors[middle:stop] *= np.copysign(np.sqrt(values[right] / values[left]), link)
            values[node] = _solve(matrix, order[start:stop], vectors[start:stop], room, FOR_VALUE)
            advance(sizes[node] ** 2)
    return values[p:]


@kernel
def _solve(matrix: Floats, members: Ints, vector: Floats, room: Floats, tolerance: float) -> float:
    return leading(gather(matrix, members, room), vector, vector[:0], tolerance)
