"""A cluster's leading eigenpair, from inside a kernel: Lanczos's iteration, started near the answer."""

import numpy as np

from kinfold.core.arrays import Floats, Ints
from kinfold.core.compile import step

#: Residuals, as shares of the eigenvalue. The error of a vector is about the residual, that of a value its square.
FOR_VECTOR = 1e-11
FOR_VALUE = 1e-7

_LONGEST = 256
_JITTER = 1e-3


@step
def gather(matrix: Floats, members: Ints, room: Floats) -> Floats:
    """The members' rows and columns, laid out in `room`."""
    size = len(members)
    block = room[: size * size].reshape(size, size)
    for i in range(size):
        source, target = matrix[members[i]], block[i]
        for j in range(size):
            target[j] = source[np.uint64(members[j])]
    return block


@step
def pick(values: Floats, members: Ints) -> Floats:
    """`values[members]`, which takes Numba far longer to compile."""
    picked = np.empty(len(members))
    for i in range(len(members)):
        picked[i] = values[members[i]]
    return picked


@step
def put(values: Floats, members: Ints, new: Floats) -> None:
    for i in range(len(members)):
        values[members[i]] = new[i]


@step
def top_of_two(first: float, second: float, squared_link: float) -> float:
    """The larger eigenvalue of a 2 × 2 matrix, from its diagonal and the square of its other entry."""
    return (first + second) / 2 + np.sqrt((first - second) * (first - second) / 4 + squared_link)


@step
def leading(block: Floats, vector: Floats, known: Floats, tolerance: float) -> float:
    """The largest eigenvalue. `vector` comes as a guess, or as zeros, and leaves as the unit eigenvector.

    Where `known` is not empty it is the first eigenvector, and the second is found. The guess is shaken a
    little: in a designed table it can be exactly orthogonal to the answer.
    """
    size, trace = len(block), 0.0
    longest = min(size - min(len(known), 1), _LONGEST)
    basis = np.empty((longest + 1, size))  # row 0 is the known vector
    work = np.empty((4, longest))
    diagonal, links, weights = work[0], work[1], work[2]
    normalise(vector)
    noise, shake = 12345 + len(known), _JITTER / np.sqrt(size) / 2**30
    for i in range(size):
        trace += block[i, i]
        noise = (noise * 1103515245 + 12345) % 2**31
        vector[i] += shake * (noise - 2**30)
        basis[0, i] = known[i] if len(known) else 0.0

    value, converged = 0.0, False
    while not converged:
        rest = vector
        _orthogonalise(rest, basis[:1])
        _orthogonalise(rest, basis[:1])
        length, count = normalise(rest), 0
        while count < longest and not converged:
            count += 1
            newest, previous = basis[count], basis[count - 1]
            for i in range(size):
                newest[i] = rest[i]
            rest = np.dot(block, newest)
            diagonal[count - 1] = own = np.dot(rest, newest)
            for i in range(size):
                rest[i] -= own * newest[i] + (length * previous[i] if count > 1 else 0.0)
            _orthogonalise(rest, basis[: count + 1])
            links[count - 1] = length = normalise(rest)
            exhausted = length <= 1e-14 * trace or count + min(len(known), 1) == size
            if exhausted or count == longest or count % 3 == 0:
                value = _top_of_tridiagonal(diagonal[:count], links, weights, work[3], trace)
                converged = exhausted or not length * weights[count - 1] > tolerance * abs(value)
        for i in range(size):
            vector[i] = 0.0
        for row in range(count):
            _add(vector, weights[row], basis[row + 1])
    return value


@step
def _add(target: Floats, weight: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += weight * source[i]


@step
def normalise(vector: Floats) -> float:
    length = np.sqrt(np.dot(vector, vector))
    scale = 1 / length if length > 0 else 0.0
    for i in range(len(vector)):
        vector[i] *= scale
    return length


@step
def _orthogonalise(vector: Floats, basis: Floats) -> None:
    overlaps = np.dot(basis, vector)
    for row in range(len(basis)):
        _add(vector, -overlaps[row], basis[row])


@step
def _top_of_tridiagonal(diagonal: Floats, links: Floats, vector: Floats, inverses: Floats, trace: float) -> float:
    """The largest eigenvalue, with its eigenvector left in `vector`.

    Laguerre's iteration falls to it from above. There value·I − T is positive definite, so its pivots need
    no exchanges, and they also serve for inverse iteration.
    """
    size, value = len(diagonal), 1e-15 * trace + 1e-60
    for i in range(size):
        value = max(value, abs(diagonal[i]) + (links[i - 1] if i else 0.0) + (links[i] if i < size - 1 else 0.0))
    margin, fall = 1e-14 * value, 0.0  # what keeps rounding from taking us below the eigenvalue
    for _ in range(100):
        value += margin - fall * (1 - 1e-7)
        inverse = slope = bend = first = second = 0.0  # the last pivot's inverse, and its derivatives over it
        for i in range(size):
            pull = links[i - 1] * links[i - 1] * inverse if i else 0.0
            inverses[i] = inverse = 1 / (value - diagonal[i] - pull)
            slope, bend = (1 + pull * slope) * inverse, pull * (bend - 2 * slope * slope) * inverse
            first, second = first + slope, second + slope * slope - bend
        fall = size / (first + np.sqrt(max((size - 1) * (size * second - first * first), 0.0)))
        if not fall > 4 * margin:
            break

    for i in range(size):
        vector[i] = 1.0  # the links are positive, and so is the eigenvector
    for _ in range(2):
        for i in range(1, size):
            vector[i] += links[i - 1] * inverses[i - 1] * vector[i - 1]
        vector[size - 1] *= inverses[size - 1]
        for i in range(size - 2, -1, -1):
            vector[i] = (vector[i] + links[i] * vector[i + 1]) * inverses[i]
        normalise(vector[:size])
    return value - fall
