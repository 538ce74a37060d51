"""Hierarchical clustering by the book: a full matrix, searched in full at every merge."""

import numpy as np


def coefficients(method, n_j, n_k, n_l, beta=-0.25):
    """Lance and Williams's a_K, a_L, b and g."""
    n_m = n_k + n_l
    return {
        "single": (0.5, 0.5, 0, -0.5),
        "complete": (0.5, 0.5, 0, 0.5),
        "average": (n_k / n_m, n_l / n_m, 0, 0),
        "centroid": (n_k / n_m, n_l / n_m, -n_k * n_l / n_m**2, 0),
        "ward": ((n_j + n_k) / (n_j + n_m), (n_j + n_l) / (n_j + n_m), -n_j / (n_j + n_m), 0),
        "median": (0.5, 0.5, -0.25, 0),
        "mcquitty": (0.5, 0.5, 0, 0),
        "flexible": ((1 - beta) / 2, (1 - beta) / 2, beta, 0),
        "flexible_average": ((1 - beta) * n_k / n_m, (1 - beta) * n_l / n_m, beta, 0),
    }[method]


class Matrix:
    """A cluster sits in the row of its first point."""

    def __init__(self, distances, method, squared, sizes=None):
        self.method, self.costs = method, np.array(distances, float) ** (2 if squared else 1)
        self.sizes = np.ones(len(distances)) if sizes is None else np.array(sizes, float)
        if method == "ward":
            self.costs /= 1 / self.sizes + 1 / self.sizes[:, None]
        np.fill_diagonal(self.costs, np.inf)

    def merge(self, k, m):
        others = np.flatnonzero(np.isfinite(self.costs[k]) & np.isfinite(self.costs[m]))
        to_k, to_m = self.costs[k, others], self.costs[m, others]
        a_k, a_m, b, g = coefficients(self.method, self.sizes[others], self.sizes[k], self.sizes[m])
        self.costs[k, others] = self.costs[others, k] = (
            a_k * to_k + a_m * to_m + b * self.costs[k, m] + g * abs(to_k - to_m)
        )
        self.costs[m] = self.costs[:, m] = np.inf
        self.sizes[k] += self.sizes[m]


def replay(tree, distances, method, squared, sizes=None):
    """Check that every merge was a least pair, at its height. Return whether each was tied."""
    matrix, rows, ties = Matrix(distances, method, squared, sizes), list(range(len(distances))), []
    slack = 1e-13 * matrix.costs[np.isfinite(matrix.costs)].max()
    assert tree.n_merges == len(distances) - 1
    for (left, right), height in zip(tree.children, tree.heights, strict=True):
        k, m, least = rows[left], rows[right], matrix.costs.min()
        assert k < m
        assert abs(matrix.costs[k, m] - least) <= 1e-10 * least + slack
        assert abs(height - least) <= 1e-10 * least + slack
        ties.append((matrix.costs <= least * (1 + 1e-9) + slack).sum() > 2)
        matrix.merge(k, m)
        rows.append(k)
    return ties


def by_the_tie_rule(distances, method):
    """The children of each merge: the first minimum in a row-wise scan of the lower triangle."""
    matrix, nodes, children = Matrix(distances, method, False), list(range(len(distances))), []
    for merge in range(len(distances) - 1):
        lower = np.where(np.tri(len(distances), dtype=bool), matrix.costs, np.inf)
        m, k = np.unravel_index(lower.argmin(), lower.shape)
        children.append([nodes[k], nodes[m]])
        matrix.merge(k, m)
        nodes[k] = len(distances) + merge
    return children


def members_of(tree):
    members = [[leaf] for leaf in range(tree.n_leaves)]
    for left, right in tree.children:
        members.append(members[left] + members[right])
    return members


def density_links(distances, dim, neighbors=None, radius=None):
    """d* for every pair, in true units. Unlinked pairs are infinitely far apart."""
    from scipy.special import gamma

    radii = np.full(len(distances), radius) if radius else np.sort(distances)[:, neighbors - 1]
    radii = np.where(radii > 0, radii, np.where(distances > 0, distances, np.inf).min(axis=1))
    volumes = radii**dim * np.pi ** (dim / 2) / gamma(dim / 2 + 1)
    inverse = len(distances) * volumes / (distances <= radii[:, None]).sum(axis=1)
    return np.where(distances <= np.maximum(radii, radii[:, None]), (inverse + inverse[:, None]) / 2, np.inf)


def replay_density(tree, heights, links, mode=None):
    """Check that every merge was the densest that was allowed. `mode` asks for two stages."""
    links, counts, rows = links.copy(), np.ones(len(links)), list(range(len(links)))
    np.fill_diagonal(links, np.inf)
    for (left, right), height in zip(tree.children, heights, strict=True):
        allowed = np.where(np.minimum(counts, counts[:, None]) >= (mode or np.inf), np.inf, links)
        if not np.isfinite(allowed).any():
            allowed, mode = links, None
        k, m = rows[left], rows[right]
        np.testing.assert_allclose([allowed[k, m], 1 / height], allowed.min(), rtol=1e-10)
        links[k] = links[:, k] = np.minimum(links[k], links[m])
        links[m] = links[:, m] = links[k, k] = np.inf
        counts[k] += counts[m]
        rows.append(k)
    assert not np.isfinite(links).any()
