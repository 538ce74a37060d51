"""Every linkage on every awkward kind of data, against the faster of fastcluster's two routines.

Usage: python -m benchmarks.awkward [ROWS [COLUMNS…]]. Each cell is a ratio from the better of two runs.
"""

import sys
import timeit
from functools import partial

import fastcluster
import numpy as np
from numpy.testing import assert_allclose

import kinfold as kf
from benchmarks.inputs import AWKWARD
from benchmarks.rows import METHODS

TIED = ("growing gaps", "survey scores", "sparse flags")


def ratio(points, method, tied):
    routines = [fastcluster.linkage] + [fastcluster.linkage_vector] * (
        method in ("single", "ward", "centroid", "median")
    )
    ours, theirs = kf.linkage(points, method)[:, 2], fastcluster.linkage(points, method)[:, 2]
    if method == "single" or not tied:
        assert_allclose(ours, theirs, rtol=1e-8, atol=1e-7 * np.median(theirs))
    elif method == "ward":  # ties allow other trees, but these heights add up to the same total in all
        assert_allclose(ours @ ours, theirs @ theirs, rtol=1e-8)
    ours, *theirs = (
        min(timeit.repeat(partial(run, points, method), number=1, repeat=2)) for run in (kf.linkage, *routines)
    )
    return min(theirs) / ours


def main(n=4000, *widths):
    print(f"| {n:,} rows | Columns | {' | '.join(METHODS)} |\n|---|--:|{'--:|' * len(METHODS)}")
    for v in widths or (2, 5, 20, 200):
        for kind, make in AWKWARD.items():
            points = make(np.random.default_rng(v), n, v)
            cells = (f"{ratio(points, method, kind in TIED):.1f}×" for method in METHODS)
            print(f"| {kind} | {v} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
