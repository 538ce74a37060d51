"""The textbook's similarities, pair by pair; the closure, by squaring; and c-means, by its two formulas."""

import numpy as np
from scipy.spatial.distance import cdist

DISTANCES = {"euclidean": "euclidean", "absolute": "cityblock", "chebyshev": "chebyshev"}


def _ratio(top, bottom, x, y):
    return top / bottom if bottom else float(np.array_equal(x, y))


def _cosine(x, y):
    return x @ y / np.sqrt((x @ x) * (y @ y))


def _signs(x, y):
    products = np.sign(x - x.mean()) * np.sign(y - y.mean())
    same, opposite = (products > 0).sum(), (products < 0).sum()
    return abs(same - opposite) / max(same + opposite, 1)


def _lattice(x, y):
    return np.exp(-(((x.mean() - y.mean()) / (x.std(ddof=1) + y.std(ddof=1))) ** 2))


def similarities(table, name):
    family, _, form = name.partition("_")
    others = ~np.eye(len(table), dtype=bool)
    if family in DISTANCES and form != "cosine":
        d = cdist(table, table, DISTANCES[family])
        if form == "reciprocal":
            return np.where(d > 0, d[d > 0].min() / np.where(d > 0, d, 1), 1.0)
        return np.exp(-d) if form == "exponential" else 1 - d / d.max()
    of_pair = {
        "dot_product": lambda x, y: x @ y,
        "cosine": _cosine,
        "absolute_cosine": lambda x, y: abs(_cosine(x, y)),
        "correlation": lambda x, y: _cosine(abs(x - x.mean()), abs(y - y.mean())),
        "pearson": lambda x, y: _cosine(x - x.mean(), y - y.mean()),
        "exponential": lambda x, y: np.exp(-0.75 * (x - y) ** 2 / table.var(axis=0)).mean(),
        "max_min": lambda x, y: _ratio(np.minimum(x, y).sum(), np.maximum(x, y).sum(), x, y),
        "arithmetic_min": lambda x, y: _ratio(2 * np.minimum(x, y).sum(), (x + y).sum(), x, y),
        "geometric_min": lambda x, y: _ratio(np.minimum(x, y).sum(), np.sqrt(x * y).sum(), x, y),
        "nonparametric": _signs,
        "lattice": _lattice,
        "lattice_half": lambda x, y: (1 + _lattice(x, y)) / 2,
    }[name]
    r = np.array([[of_pair(x, y) for y in table] for x in table], float)
    if name == "dot_product":
        r /= np.abs(r[others]).max()
    if r[others].min() < -1e-12:
        r = (1 + r) / 2
    return np.where(others, r, 1.0)


def squared_to_closure(r):
    while not np.array_equal(r, squared := np.array([np.minimum(row[:, None], r).max(axis=0) for row in r])):
        r = squared
    return r


def memberships(points, centres, m):
    shares = cdist(points, centres) ** (-2 / (m - 1))
    return shares / shares.sum(axis=1, keepdims=True)


def cmeans(points, centres, m, n_iter, weights):
    """The centres, and the objective at them."""
    for _ in range(n_iter):
        pulls = weights[:, None] * memberships(points, centres, m) ** m
        centres = pulls.T @ points / pulls.sum(axis=0)[:, None]
    return centres, weights @ (memberships(points, centres, m) ** m * cdist(points, centres) ** 2).sum(axis=1)
