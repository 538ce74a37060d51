"""The cases that cluster variables."""

from functools import partial

from numpy.testing import assert_allclose

import kinfold as kf
from benchmarks import peers
from benchmarks.inputs import real, variables
from benchmarks.measure import Case, Peer


def agglomerate(frame):
    tree = kf.agglomerate(frame)
    return tree, tree.history


def same_merges(_, ours, r2s):
    assert_allclose(ours[1].r2, r2s, atol=1e-10)


def same_first_merge(_, ours, linkage):
    assert_allclose(ours[1].r2.iloc[0], 1 - linkage[0, 2], atol=1e-10)


def same_correlations(_, ours, correlations):
    assert_allclose(ours[0].moments.correlations, correlations, atol=1e-10)


def fitted(*arguments):
    frame = variables(*arguments)
    return frame, kf.agglomerate(frame)


def cut_and_score(given):
    frame, tree = given
    cut = type(tree)(tree.moments, tree.tree).cut()  # a copy that has nothing cached
    return cut.rsquare, cut.transform(frame)


def unit_scores(_, ours, __):
    assert_allclose(ours[1].std(), 1)
    return f"{ours[1].shape[1]:,} clusters"


def cases():
    def case(n, p, peer, check, target, kind="factors", gaps=0.0):
        name = (
            f"agglomerate, {n:,} × {p:,}" + (f", {gaps:.0%} gaps" if gaps else "") + f", {kind}" * (kind != "factors")
        )
        return Case(name, partial(variables, n, p, kind, gaps), agglomerate, peer, check, target)

    yield case(2000, 300, peers.LITERAL_RECIPE, same_merges, 100)
    yield case(100_000, 500, peers.CORRELATE_THEN_LINK, same_first_merge, 1)
    yield case(2000, 10_000, peers.CORRELATE_THEN_LINK, same_first_merge, 1)
    yield case(100_000, 200, peers.PANDAS_CORR, same_correlations, 10, gaps=0.05)
    for kind in "noise", "one factor", "copies":
        yield case(2000, 4000, peers.CORRELATE_THEN_LINK, same_first_merge, 1, kind)
    nci60 = partial(real, "ISLR", "NCI60")
    yield Case("agglomerate, NCI60", nci60, agglomerate, peers.CORRELATE_THEN_LINK, same_first_merge, 1)

    the_fit = Peer("our own fit", lambda given: agglomerate(given[0]))
    for n, p in (2000, 300), (100_000, 500), (2000, 10_000):
        for kind in "factors", "one factor":
            name = f"default cut, `rsquare` and `transform`, {n:,} × {p:,}, {kind}"
            yield Case(name, partial(fitted, n, p, kind), cut_and_score, the_fit, unit_scores, 0.5)
