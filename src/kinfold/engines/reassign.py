"""VARCLUS's clusters, and its two ways of moving variables between them.

A cluster's component is a unit vector u over its members: the first eigenvector, or equal weights for a
centroid. It explains uᵀSu. Each cluster keeps every variable's covariance with it, and every variable's
squared norm against its members. Those bound the gain of a move in O(1), so few moves need solving.

Clusters are kept in the order of their last change. A variable that had no better place need only look
at those that have changed since.
"""

from typing import NamedTuple

import numpy as np

from kinfold.core.arrays import EQUAL, Bools, Floats, Ints, as_floats
from kinfold.core.compile import kernel, step
from kinfold.engines.gains import LEAST_GAIN, centroid_change, could_gain, least_loss, resolvent_is_under
from kinfold.engines.lanczos import FOR_VALUE, FOR_VECTOR, gather, leading, pick, put, top_of_two
from kinfold.engines.low_rank import LowRank, add_outer, is_quicker

#: A call returns to Python after about this much work, counted in the cells of the blocks that it solves.
_BUDGET = 4e6
_LARGE = 24


class Clusters(NamedTuple):
    matrix: Floats
    low: LowRank
    centroid: bool
    room: Floats  # for one cluster's block
    clock: Ints  # one entry: the number of changes so far
    # By variable.
    variances: Floats
    labels: Ints  # -1 for one that has no cluster yet
    first: Floats  # its entry in its cluster's component
    second: Floats  # and in the second eigenvector
    own: Floats  # its r² with its cluster's component
    closest: Floats  # its highest r² with another
    rival: Ints  # that other cluster, or -1 where it is not known
    compared_at: Ints
    searched_at: Ints
    # By cluster.
    sizes: Ints
    explained: Floats
    ceiling: Floats  # the second eigenvalue or, where that is not `exact`, an upper bound on it
    exact: Bools
    stale: Bools  # its members have changed, and nothing else is up to date
    changed_at: Ints
    recent: Ints  # the clusters, last changed first
    # By cluster and variable.
    covariances: Floats
    norms: Floats


def new_clusters(matrix: Floats, low: LowRank, most: int, *, centroid: bool) -> Clusters:
    """Room for `most` clusters, which no variable has joined yet."""
    p = len(matrix)
    return Clusters(
        matrix=as_floats(matrix),
        low=low,
        centroid=centroid,
        room=np.empty(p * p),
        clock=np.zeros(1, np.int64),
        variances=matrix.diagonal().copy(),
        labels=np.full(p, -1),
        first=np.zeros(p),
        second=np.zeros(p),
        own=np.zeros(p),
        closest=np.zeros(p),
        rival=np.full(p, -1),
        compared_at=np.zeros(p, np.int64),
        searched_at=np.zeros(p, np.int64),
        sizes=np.zeros(most, np.int64),
        explained=np.zeros(most),
        ceiling=np.full(most, np.inf),
        exact=np.zeros(most, np.bool_),
        stale=np.ones(most, np.bool_),
        changed_at=np.zeros(most, np.int64),
        recent=np.arange(most),
        covariances=np.empty((most, p)),
        norms=np.zeros((most, p)),
    )


@kernel
def refresh(state: Clusters, cluster: int, with_second: bool) -> None:
    """Bring a cluster up to date: its component if it is stale, and its second eigenpair if asked."""
    members, low, covariances = _members(state.labels, cluster, -1), state.low, state.covariances[cluster]
    size = len(members)
    reduced = is_quicker(low, cluster, size)
    if reduced:
        block, first, second = low.grams[cluster], low.directions[cluster, 0], low.directions[cluster, 1]
    else:
        block = gather(state.matrix, members, state.room)
        first, second = pick(state.first, members), pick(state.second, members)

    if state.stale[cluster]:
        if state.centroid:
            for i in range(size):
                first[i] = 1 / np.sqrt(size)
            explained = np.dot(first, np.dot(block, first))
            explained = 0.0 if abs(explained) <= EQUAL * block[0, 0] else explained  # the members cancel
        else:
            explained = leading(block, first, first[:0], FOR_VECTOR)
        state.explained[cluster] = explained
        if reduced:
            along, length = np.dot(low.factor, first), np.sqrt(explained)
            for variable in range(len(along)):
                covariances[variable] = along[variable] * length
            for variable in members:
                state.first[variable] = along[variable] / length
        else:
            put(state.first, members, first)
            _project(state.matrix, members, first, covariances, state.norms[cluster])
        state.sizes[cluster], state.stale[cluster], state.exact[cluster] = size, False, False
        state.clock[0] += 1
        state.changed_at[cluster] = state.clock[0]
        place, carried = 0, cluster
        while True:
            state.recent[place], carried = carried, state.recent[place]
            place += 1
            if carried == cluster:
                break
    if with_second and not state.centroid:
        value = leading(block, second, first, FOR_VECTOR) if size > 1 else 0.0
        state.ceiling[cluster], state.exact[cluster] = value, True
        for i, variable in enumerate(members):
            if reduced:
                state.second[variable] = np.dot(low.factor[variable], second) / np.sqrt(value) if value > 0 else 0.0
            else:
                state.second[variable] = second[i]


@kernel
def compare(state: Clusters, count: int) -> None:
    """Find each variable's r² with its own component, and the closest other one."""
    covariances, explained, changed_at, recent = state.covariances, state.explained, state.changed_at, state.recent
    for variable in range(len(state.labels)):
        home, rival, since = state.labels[variable], state.rival[variable], state.compared_at[variable]
        closest, variance = state.closest[variable], state.variances[variable]
        if rival < 0 or rival == home or changed_at[rival] > since:
            rival, closest, since = -1, -1.0, -1
        for place in range(count):
            cluster = recent[place]
            if changed_at[cluster] <= since:
                break
            spread = explained[cluster]
            r2 = covariances[cluster, variable] ** 2 / (spread * variance) if spread > 0 else 0.0
            if cluster == home:
                state.own[variable] = r2
            elif r2 > closest + LEAST_GAIN or (r2 >= closest - LEAST_GAIN and cluster < rival):
                rival, closest = cluster, r2
        state.rival[variable], state.closest[variable], state.compared_at[variable] = rival, closest, state.clock[0]


@kernel
def next_move(state: Clusters, count: int, start: int, allowed: Bools) -> tuple[int, int]:
    """The first variable from `start` on that gains by moving between allowed clusters, and its best target.

    The target is -1 where the search has only got as far as this variable, or to the end.
    """
    labels, sizes, explained, ceiling, recent = state.labels, state.sizes, state.explained, state.ceiling, state.recent
    covariances, norms, changed_at, work = state.covariances, state.norms, state.changed_at, 0.0
    hopeful = np.empty(count, np.int64)
    for variable in range(start, len(labels)):
        home, since, variance = labels[variable], state.searched_at[variable], state.variances[variable]
        if work > _BUDGET:
            return variable, -1
        if sizes[home] == 1 or not allowed[home]:
            continue
        since = -1 if changed_at[home] > since else since
        state.searched_at[variable] = state.clock[0]
        if state.centroid:
            loss = -centroid_change(explained[home], sizes[home], covariances[home, variable], variance, -1.0)
        else:
            share = state.first[variable] ** 2
            loss = least_loss(explained[home], ceiling[home], share, variance, norms[home, variable])

        n_hopeful = 0
        for place in range(count):
            cluster = recent[place]
            if changed_at[cluster] <= since:
                break
            if cluster != home and allowed[cluster]:
                bounds = explained[cluster], ceiling[cluster], covariances[cluster, variable], norms[cluster, variable]
                if state.centroid or could_gain(loss + LEAST_GAIN, variance, bounds):
                    hopeful[n_hopeful] = cluster
                    n_hopeful += 1
        if n_hopeful == 0:
            continue
        if not state.centroid:
            target = _sure_target(state, variable, hopeful[:n_hopeful])
            if target >= 0:
                return variable, target
            while n_hopeful and _falls_short(state, hopeful[n_hopeful - 1], variable, loss + LEAST_GAIN):
                n_hopeful -= 1
                work += sizes[hopeful[n_hopeful]] ** 2 / 8
            if n_hopeful == 0:
                continue
            loss = explained[home] - _explained_after(state, home, variable)
            work += sizes[home] ** 2

        target, best = -1, 0.0
        for cluster in hopeful[:n_hopeful]:
            top, covariance = explained[cluster], covariances[cluster, variable]
            needed = max(best + (-LEAST_GAIN if cluster < target else LEAST_GAIN), LEAST_GAIN)
            if state.centroid:
                gain = centroid_change(top, sizes[cluster], covariance, variance, 1.0)
            elif could_gain(loss + needed, variance, (top, ceiling[cluster], covariance, norms[cluster, variable])):
                work += sizes[cluster] ** 2
                if _falls_short(state, cluster, variable, loss + needed):
                    continue
                gain = _explained_after(state, cluster, variable) - top
            else:
                continue
            if gain - loss > needed:
                target, best = cluster, gain - loss
        if target >= 0:
            return variable, target
    return len(labels), -1


def ceiling_after_joining(state: Clusters, cluster: int, variable: int) -> float:
    """By Courant and Fischer, the new λ₂ is at most the top eigenvalue at right angles to the old component."""
    rest = max(state.norms[cluster, variable] - state.covariances[cluster, variable] ** 2, 0.0)
    return top_of_two.py_func(state.ceiling[cluster], state.variances[variable], rest)  # type: ignore[attr-defined]


@step
def _members(labels: Ints, cluster: int, toggled: int) -> Ints:
    """A cluster's variables, with one taken out or put in."""
    members, count = np.empty(len(labels), np.int64), 0
    for variable in range(len(labels)):
        members[count] = variable
        count += (labels[variable] == cluster) != (variable == toggled)
    return members[:count]


@step
def _project(matrix: Floats, members: Ints, weights: Floats, covariances: Floats, norms: Floats) -> None:
    for variable in range(len(matrix)):
        covariances[variable] = norms[variable] = 0.0
    for i in range(len(members)):
        row, weight = matrix[members[i]], weights[i]
        for variable in range(len(row)):
            covariances[variable] += weight * row[variable]
            norms[variable] += row[variable] * row[variable]


@step
def _sure_target(state: Clusters, variable: int, hopeful: Ints) -> int:
    """The best move, where the bounds alone prove it; else -1.

    A cluster gains at least what the variable adds to its present component, and the variable's home loses
    at most what it would by keeping the others' present weights.
    """
    explained, covariances, variance = state.explained, state.covariances, state.variances[variable]
    target, gain = -1, 0.0
    for cluster in hopeful:
        least = top_of_two(explained[cluster], variance, covariances[cluster, variable] ** 2) - explained[cluster]
        if least > gain:
            target, gain = cluster, least
    share = state.first[variable] ** 2
    if share > 0.9 or gain <= share * (explained[state.labels[variable]] - variance) / (1 - share) + 2 * LEAST_GAIN:
        return -1
    for cluster in hopeful:
        bounds = (
            explained[cluster],
            state.ceiling[cluster],
            covariances[cluster, variable],
            state.norms[cluster, variable],
        )
        if cluster != target and could_gain(gain - LEAST_GAIN, variance, bounds):
            return -1
    return target


@step
def _falls_short(state: Clusters, cluster: int, variable: int, gain: float) -> bool:
    """A closer look than `could_gain`, for a large cluster: a few products, where solving takes dozens."""
    top, covariance = state.explained[cluster], state.covariances[cluster, variable]
    if state.sizes[cluster] < _LARGE or is_quicker(state.low, cluster, state.sizes[cluster]):
        return False
    members, root = _members(state.labels, cluster, -1), top + gain - LEAST_GAIN / 2
    rest = pick(state.matrix[variable], members)
    for i in range(len(members)):
        rest[i] -= covariance * state.first[members[i]]
    limit = root - state.variances[variable] - covariance * covariance / (root - top)
    gap = root - min(state.ceiling[cluster], top)
    return limit > 0 and resolvent_is_under(gather(state.matrix, members, state.room), rest, root, gap, limit)


@step
def _explained_after(state: Clusters, cluster: int, toggled: int) -> float:
    if is_quicker(state.low, cluster, state.sizes[cluster]):
        gram, guess = state.low.grams[cluster].copy(), state.low.directions[cluster, 0].copy()
        add_outer(gram, -1.0 if state.labels[toggled] == cluster else 1.0, state.low.factor[toggled])
        return leading(gram, guess, guess[:0], FOR_VALUE)
    members = _members(state.labels, cluster, toggled)
    guess = pick(state.first, members)
    for i in range(len(members)):
        if members[i] == toggled:
            guess[i] = state.covariances[cluster, toggled] / state.explained[cluster]
    return leading(gather(state.matrix, members, state.room), guess, guess[:0], FOR_VALUE)
