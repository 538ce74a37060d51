"""The commands that cluster variables."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Group, Parameter

import kinfold as kf
from kinfold.cli.options import Input, NameList, Output, Reading
from kinfold.core.errors import check_choice, check_unused

if TYPE_CHECKING:
    from kinfold.cli.run import Job, Outcome


@Parameter(name="*", group=Group("Variables", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Variables:
    correlation: str = "pearson"
    """pearson or spearman."""
    weight: str | None = None
    """The column of row weights."""
    freq: str | None = None
    """The column that says how often each row occurs."""
    missing: str = "pairwise"
    """What a gap means: pairwise, drop (the row), mean or error."""
    matrix: bool = False
    """The file is a matrix of correlations or covariances."""
    rows: int | None = None
    """With --matrix: the number of observations behind it."""
    representatives: str | None = None
    """How to choose the variable to keep: ratio (the default), own, complete or target."""
    target: str | None = None
    """An outcome. It is not clustered, and each cluster keeps the variable most associated with it."""
    prefer: NameList = None
    """Variables to keep if at all possible."""


def agglomerate(
    file: Path,
    /,
    *,
    clusters: int | None = None,
    threshold: float | None = None,
    proportion: float | None = None,
    criterion: str = "correlation",
    variables: Variables | None = None,
    source: Input | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
) -> None:
    """Cluster variables by merging the closest two, again and again.

    Args:
        file: The table.
        clusters: The number of clusters. By default, merging stops before a cluster would mix two things.
        threshold: Stop before the first merge whose r² is under this.
        proportion: Stop before the first merge that keeps less than this share of the variance.
        criterion: What "closest" means: correlation.
    """

    def cut(data: Any, **options: Any) -> "kf.VariableCut":
        tree = kf.agglomerate(data, criterion=criterion, **options)
        return tree.cut(clusters, threshold=threshold, proportion=proportion)

    _run(file, cut, variables or Variables(), source or Input(), reading or Reading(), output or Output())


def _run(
    file: Path,
    cut_of: Callable[..., "kf.VariableCut"],
    flags: Variables,
    source: Input,
    reading: Reading,
    output: Output,
) -> None:
    from kinfold.cli.run import Outcome, run, split_names
    from kinfold.data.frames import check_present
    from kinfold.variables.representatives import RULES

    rule = flags.representatives or ("target" if flags.target else "ratio")
    check_choice("by", rule, RULES)
    if flags.matrix:
        check_unused("a matrix", out=output.out, target=flags.target)
    else:
        check_unused("rows of data", n=flags.rows)

    def analyse(job: "Job") -> "Outcome":
        check_present(job.frame.columns, flags.target, "target")
        data, exclude = job.frame, job.exclude + ([flags.target] if flags.target else [])
        if flags.matrix:
            groups = split_names(source.by, data)
            data = kf.Moments.from_matrix(data.drop(columns=groups).reset_index(drop=True), flags.rows)
            exclude = [name for name in exclude if name in data.names or name not in job.frame]
        options = {name: getattr(flags, name) for name in ("correlation", "weight", "freq", "missing")}
        cut = cut_of(data, columns=job.columns, exclude=exclude, **options)
        outcome = {"data": job.frame, "target": flags.target} if rule == "target" else {}
        kept = cut.representatives(rule, prefer=split_names(flags.prefer, job.frame), **outcome)
        return Outcome(cut.sections(kept, rule), lambda: cut.transform(job.frame))

    run(file, source, reading, output, analyse)
