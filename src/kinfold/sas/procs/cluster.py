"""PROC CLUSTER."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import kinfold as kf
from kinfold.core.arrays import Floats
from kinfold.core.errors import InputError
from kinfold.core.phrases import counted, listing, quote
from kinfold.data.matrix import looks_like_matrix
from kinfold.rows.density import DensityOptions
from kinfold.rows.methods import rule_of
from kinfold.rows.names import RowNames
from kinfold.rows.simple import as_uncorrelated
from kinfold.sas.datasets import UNKNOWN, DataSet
from kinfold.sas.groups import Outcome, analysed, listed, one, run_by_group
from kinfold.sas.names import Term, find
from kinfold.sas.options import Options, choice, count, data_set, number
from kinfold.sas.procs.cluster_listing import TITLES, cluster_blocks, height_label, shown_columns
from kinfold.sas.script import call, literal, show
from kinfold.sas.session import Session
from kinfold.sas.step import Procedure, Step

_SQUARING = ("average", "centroid", "median", "ward")
_DENSITY = {"k": "neighbors", "r": "radius", "hybrid": "hybrid", "mode": "mode", "dim": "dim", "trim": "trim"}


def _method(term: Term) -> str:
    """SAS goes by the first three letters."""
    remedy = "No listing pins that method down; WARD is nearest to it." if term.word == "eml" else ""
    return choice(" ".join(TITLES), remedy)(term._replace(text=term.text[:3]))


def _method_options(step: Step) -> dict[str, Any]:
    """As in SAS, an option that the method has no use for is passed over."""
    options, method = step.options, step.options["method"]
    by_density = method in ("density", "twostage")
    used = _DENSITY if by_density else ("k", "r", "dim", "trim") if options.get("trim") else ()
    chosen = {_DENSITY[name]: options[name] for name in used if name in options}
    chosen["square"] = False if "nosquare" in options and method in _SQUARING else None
    chosen["beta"] = options.get("beta") if method == "flexible" else None
    return {name: value for name, value in chosen.items() if value is not None}


def _check(step: Step) -> None:
    if "method" not in step.options:
        raise InputError(f"METHOD= is needed: one of {', '.join(TITLES).upper()}.")
    method, options = step.options["method"], _method_options(step)
    rule = rule_of(method, options.get("square"), options.get("beta"))
    DensityOptions._make(map(options.get, DensityOptions._fields)).check(method, linking=rule is None)


def _run(step: Step, session: Session) -> None:
    data = session.input()
    if data.type not in ("data", "distance", "tree", UNKNOWN):
        raise InputError(f"A data set of TYPE={data.type.upper()} holds neither coordinates nor distances.")
    run_by_group(step, session, data, partial(_analyse, step, session))


def _analyse(step: Step, session: Session, data: DataSet) -> Outcome:
    freq, rms_std = (one(step, data, role) or find(data.frame, f"_{role}_") for role in ("freq", "rmsstd"))
    columns, name = analysed(step, data, [freq, rms_std]), one(step, data, "id", numeric=False)
    options: dict[str, Any] = {
        "freq": freq,
        "rms_std": rms_std,
        "normalize": None if "nonorm" in step.options else True,
    }
    options = {key: value for key, value in options.items() if value} | _method_options(step)
    rows = data.frame.set_axis(_names(data, name))
    code = [f"rows = {data.code}.rename(index=lambda n: f'OB{{n + 1}}')"] * (
        name is None and _renumbered(step, data, columns)
    )
    source = "rows" if code else data.code
    if data.type == "distance":
        options["metric"] = "precomputed"
        table, table_code = _lower_triangle(step, rows, source, columns, [*filter(None, (name, freq, rms_std))])
        used = list(table.columns[: len(table)]) if table_code != source else columns
    else:
        _check_not_a_matrix(step, data, columns)
        options |= {"standardize": "std"} if "standard" in step.options else {}
        if gaps := int(rows[columns].isna().any(axis=1).sum()):
            if gaps == len(rows):
                raise InputError("Every observation has a missing value in one of the variables. Name fewer in VAR.")
            step.statement.note(f"Left out for missing values: {counted(gaps, 'observation')}.")
        if gaps or "by" in step.lists:
            code.append(f"rows = {call(f'{source}.dropna', subset=columns)}")
            rows, source = rows.dropna(subset=columns), "rows"
        table, table_code, used = rows, source, columns

    fit = kf.cluster(table, step.options["method"], columns=used, **options)
    named = {"id": name, "columns": None if table_code != source else used}
    code.append(f"fit = {call('kf.cluster', table_code, literal(step.options['method']), **named, **options)}")
    if "noeigen" in step.options and data.type != "distance":
        session.script.imports.add("from kinfold.rows.simple import as_uncorrelated")
        fit = as_uncorrelated(fit)
        code.append("fit = as_uncorrelated(fit)")
    if len(fit.skipped):
        step.statement.note(f"Left out, since they are constant: {listing(list(fit.skipped.index))}.")
    if fit.ties.any() and "notie" not in step.options:
        step.statement.note(f"Ties for minimum distance were detected at {counted(int(fit.ties.sum()), 'level')}.")

    copied = list(dict.fromkeys([*listed(step, data, "id"), *listed(step, data, "copy")]))
    tree_code = "fit.outtree" if len(copied) == bool(name) else f"fit.outtree_with({source}[{literal(copied)}])"
    labels = {**data.labels, "_height_": height_label(fit)}
    tree = DataSet(fit.outtree_with(rows[copied]), tree_code, "tree", labels, data.formats, TITLES[fit.method])
    if "noprint" in step.options:
        return Outcome(code, outputs={"outtree": tree})
    heading = ["The CLUSTER Procedure", TITLES[fit.method]]
    return Outcome(
        [*code, *_printing(step, session, fit)], heading, cluster_blocks(fit, step.options), {"outtree": tree}
    )


def _names(data: DataSet, name: str | None) -> pd.Index:
    """The formatted ID, or OB and the observation's number."""
    numbers = data.frame.index.to_numpy()
    plain = pd.Series(RowNames(None, numbers).of_rows(numbers) if len(numbers) else [], data.frame.index, "string")
    return pd.Index(plain if name is None else data.as_text(name).fillna(plain)).rename(None)


def _renumbered(step: Step, data: DataSet, columns: list[str]) -> bool:
    """Whether the rows that reach the library would lose their numbers."""
    dropped = data.type != "distance" and bool(data.frame[columns].isna().any(axis=None))
    return dropped or "by" in step.lists or not data.frame.index.equals(pd.RangeIndex(len(data.frame)))


def _lower_triangle(
    step: Step, rows: pd.DataFrame, source: str, columns: list[str], roles: list[str]
) -> tuple[pd.DataFrame, str]:
    """SAS pairs columns with rows by position, and reads nothing above the diagonal. The library checks both."""
    square, n = rows[columns].to_numpy(), len(rows)
    if len(columns) < n or not np.isnan(square[:, n:]).all():
        raise InputError(
            f"A TYPE=DISTANCE data set must be square, but this one has {counted(n, 'observation')} and "
            f"{counted(len(columns), 'variable')}. Name the variables in VAR."
        )
    lower = np.tril(square[:, :n], -1)
    _check_filled(lower, square[:, :n], rows.index)
    plain = len(columns) == n and "by" not in step.lists and not np.nan_to_num(square.diagonal()).any()
    plain = plain and np.array_equal(np.where(np.isnan(square.T), lower, np.tril(square.T, -1)), lower)
    if plain and (list(rows.index) == columns or set(rows.index) != set(columns)):
        return rows, source
    table = pd.DataFrame(lower, rows.index).add_prefix("#").assign(**{role: rows[role].array for role in roles})
    code = f"pd.DataFrame(np.tril({source}[{literal(columns)}], -1)[:, : len({source})], {source}.index)"
    # Zeros above the diagonal would fill a gap below it, if the script were run on other data.
    code += f".where(np.tri(len({source}), dtype=bool)).add_prefix('#')"
    return table, code + f".join({source}[{literal(roles)}])" * bool(roles)


def _check_filled(lower: Floats, square: Floats, names: pd.Index) -> None:
    if not np.nan_to_num(lower).any() and np.nan_to_num(np.triu(square, 1)).any():
        raise InputError(
            "Only the upper triangle holds distances, but a TYPE=DISTANCE data set is read below its diagonal. "
            "Give the lower triangle, or the whole matrix."
        )
    if (gaps := np.isnan(lower)).any():
        row, column = divmod(int(gaps.argmax()), len(lower))
        raise InputError(
            f"The distance between {quote(names[column])} and {quote(names[row])} is missing. "
            "Every distance below the diagonal is needed."
        )


def _check_not_a_matrix(step: Step, data: DataSet, columns: list[str]) -> None:
    if len(columns) == len(data.frame) and looks_like_matrix(data.frame[columns].to_numpy()):
        advice = "The data set looks like a matrix. If it holds distances, put (TYPE=DISTANCE) after its name"
        if data.type == UNKNOWN:
            raise InputError(f"{advice}, since its file does not say; if coordinates, (TYPE=DATA).")
        step.statement.note(f"{advice}. As in SAS, it is now taken as coordinates.")


def _printing(step: Step, session: Session, fit: "kf.RowTree") -> list[str]:
    code = []
    if fit.sample.space:
        if "simple" in step.options:
            session.script.imports.add("from kinfold.rows.simple import simple_statistics")
            code.append(show("simple_statistics(fit)"))
        code += [show("fit.eigenvalues")] * ("noeigen" not in step.options)
    last = f".tail({step.options['print']})" if "print" in step.options else ""
    return [*code, show(f"fit.history[{literal(shown_columns(fit, step.options))}]{last}")]


CLUSTER = Procedure(
    _run,
    Options(
        flags="ccc hybrid noeigen nonorm noprint nosquare notie pseudo rmsstd rsquare|rsq simple|s standard|std",
        values={
            "data": data_set,
            "outtree|out": data_set,
            "method|m": _method,
            "print|p": count,
            **dict.fromkeys(("k", "mode"), count),
            **dict.fromkeys(("beta", "dim", "r", "trim"), number),
        },
        styling="plots|plot noid",
        refused={"penalty": "It belongs to METHOD=EML."},
    ),
    lists="var id copy freq rmsstd by",
    check=_check,
)
