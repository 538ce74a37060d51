"""The eleven methods, by name."""

from typing import NamedTuple

from kinfold.core.errors import check_number, check_unused
from kinfold.core.phrases import option
from kinfold.engines.linkage.formulas import Method, Rule


class Linkage(NamedTuple):
    title: str
    formula: Method | None  # None for a density method
    squares: bool = False  # by default, as SAS has it
    #: A cluster gathers around its mean, so a new row can go to the nearest one.
    compact: bool = True


LINKAGES = {
    "average": Linkage("Average linkage", Method.AVERAGE, squares=True),
    "centroid": Linkage("Centroid linkage", Method.CENTROID, squares=True),
    "complete": Linkage("Complete linkage", Method.COMPLETE),
    "density": Linkage("Density linkage", None, compact=False),
    "flexible": Linkage("Flexible-beta linkage", Method.FLEXIBLE),
    "flexible_average": Linkage("Flexible average linkage", Method.FLEXIBLE_AVERAGE),
    "mcquitty": Linkage("McQuitty's linkage", Method.MCQUITTY),
    "median": Linkage("Median linkage", Method.MEDIAN, squares=True),
    "single": Linkage("Single linkage", Method.SINGLE, compact=False),
    "twostage": Linkage("Two-stage density linkage", None, compact=False),
    "ward": Linkage("Ward's minimum variance linkage", Method.WARD, squares=True),
}

_DEFAULT_BETA = -0.25


def rule_of(method: str, square: bool | None, beta: float | None) -> Rule | None:
    linkage = LINKAGES[method]
    if linkage.formula not in (Method.FLEXIBLE, Method.FLEXIBLE_AVERAGE):
        check_unused(option("method", method), beta=beta)
        beta = 0.0
    beta = _DEFAULT_BETA if beta is None else check_number("beta", beta, float("-inf"), 1, strict=True)
    if linkage.formula is None:
        check_unused(option("method", method), square=square is not None)
        return None
    return Rule(linkage.formula.value, linkage.squares if square is None else bool(square), beta)
