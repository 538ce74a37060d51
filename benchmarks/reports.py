"""The cases that draw and report. Each starts from a copy of the fit that has nothing cached."""

from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import kinfold as kf
from benchmarks.inputs import blobs, variables
from benchmarks.measure import Case, Peer

LARGEST_REPORT = 5e6  # bytes


def fitted(method, make, *arguments):
    data = make(*arguments)
    return method, data, method(data)


def written(name, given):
    fit = replace(given[2])
    vars(fit)["origin"] = given[2].origin
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        fit.cut(20).plot(path=path) if name.endswith(".png") else fit.report(path)
        return path.read_bytes()


def small(_, ours, __):
    assert 0 < len(ours) < LARGEST_REPORT
    return f"{len(ours) / 1e6:.2f} MB"


def scipys_dendrogram(given):
    from matplotlib.figure import Figure
    from scipy.cluster.hierarchy import dendrogram

    figure = Figure((7.5, 7.4), layout="constrained")
    dendrogram(given[2].to_linkage(), 40, "lastp", orientation="right", ax=figure.subplots())
    figure.savefig(BytesIO(), dpi=150)


def cases():
    the_fit = Peer("our own fit", lambda given: given[0](given[1]))
    million = partial(fitted, kf.cluster, blobs, 1_000_000, 3)
    peer = Peer("SciPy's `dendrogram`, truncated", scipys_dendrogram)
    yield Case("cut and plot a tree, 1,000,000 × 3", million, partial(written, "tree.png"), peer, small)
    fits = {"Ward, 1,000,000 × 3": million}
    for method in kf.agglomerate, kf.varclus:
        fits[f"{method.__name__}, 2,000 × 2,000"] = partial(fitted, method, variables, 2000, 2000)
    for name, make in fits.items():
        for kind in "html", "xlsx":
            yield Case(f"report as {kind}, {name}", make, partial(written, f"report.{kind}"), the_fit, small)
