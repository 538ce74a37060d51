"""Distances by any of SciPy's metrics, on all cores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kinfold.core.arrays import Floats, spans
from kinfold.core.errors import InputError
from kinfold.core.progress import task
from kinfold.core.threads import parallel_do

#: The distances from each of some points to each of some others.
Measure = Callable[[Floats, Floats], Floats]

_SQUARABLE = 1e140


def check_magnitude(low: float, high: float) -> None:
    """Sums of squares must neither overflow nor vanish."""
    if (largest := max(abs(low), abs(high))) and not 1 / _SQUARABLE < largest < _SQUARABLE:
        size = "large" if largest > 1 else "small"
        raise InputError(f"Values near {largest:.0e} are too {size} to square. Rescale or standardize them.")


def fitted_parameters(points: Floats, metric: Any) -> dict[str, Floats]:
    """What `pdist` would estimate from all the points, and `cdist` from each block alone."""
    name = metric.lower() if isinstance(metric, str) else None
    if name in ("seuclidean", "se", "s"):
        return {"V": points.var(axis=0, ddof=1)}
    if name in ("mahalanobis", "mahal", "mah"):
        if len(points) <= points.shape[1]:
            raise InputError("Mahalanobis distances need more points than columns.")
        return {"VI": np.linalg.inv(np.atleast_2d(np.cov(points.T))).T.copy()}
    return {}


def all_pairs(points: Floats, metric: Any, parameters: dict[str, Any]) -> Floats:
    """The condensed matrix, as `pdist` gives it."""
    from scipy.spatial.distance import cdist, pdist

    if callable(metric):  # Python holds one thread, and may count on being asked for each pair once
        return pdist(points, metric)
    return measure_pairs(points, lambda some, others: cdist(some, others, metric, **parameters))


def measure_pairs(points: Floats, measure: Measure) -> Floats:
    n, v = points.shape
    condensed = np.empty(n * (n - 1) // 2)
    with task("Measuring distances", len(condensed)) as advance:

        def fill(rows: slice) -> None:
            for row, distances in enumerate(measure(points[rows], points[rows.start :]), rows.start):
                start = row * (2 * n - row - 1) // 2
                condensed[start : start + n - row - 1] = distances[row - rows.start + 1 :]
                advance(n - row - 1)

        parallel_do(fill, spans(n, int(np.clip(2**24 // (n * (v + 8)), 1, 64))))
    return condensed
