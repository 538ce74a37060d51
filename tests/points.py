"""Seeded points for the tests."""

import numpy as np


def scattered(seed, n=60, v=3):
    return np.random.default_rng(seed).normal(size=(n, v))


def blobs(seed, n=60, v=3, k=4, apart=8):
    """Row i is in blob i mod k. The centres are on the axes, so any two are at least `apart` apart."""
    centres = np.array([np.eye(v)[blob % v] * (1 + blob // v) for blob in range(k)]) * apart
    return centres[np.arange(n) % k] + scattered(seed, n, v)


def gridded(seed, n=60, v=3):
    return np.random.default_rng(seed).integers(0, 7 if v < 5 else 2, (n, v)).astype(float)


def duplicated(seed, n=60, v=3):
    return scattered(seed, n // 3, v)[np.random.default_rng(seed).integers(0, n // 3, n)]


def growing_gaps(seed, n=60, v=3):
    return np.arange(n)[:, None] ** 2.0 * np.random.default_rng(seed).normal(size=v)


def heavy_tailed(seed, n=60, v=3):
    return np.random.default_rng(seed).standard_t(1.5, (n, v))


KINDS = [scattered, blobs, gridded, duplicated, growing_gaps, heavy_tailed]
