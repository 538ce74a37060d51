"""Hierarchical linkage of points or of a distance matrix.

`choice` picks among three engines. `matrix` is general. `centroids` and `spanning` work in linear memory,
over the one neighbour search in `search`.
"""

from kinfold.core.arrays import Floats
from kinfold.core.tree import MergeTree
from kinfold.engines.distances import condense
from kinfold.engines.linkage.choice import link_distances
from kinfold.engines.linkage.formulas import Method, Rule

__all__ = ["Method", "link_matrix"]


def link_matrix(distances: Floats, method: Method) -> MergeTree:
    """The tree of a square or condensed matrix, by a method that works on the distances as they are."""
    return link_distances(
        condense(distances) if distances.ndim == 2 else distances, Rule(method.value, squared=False)
    ).tree
